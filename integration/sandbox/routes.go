package sandbox

import (
	"net/http"
	"slices"
	"strings"
)

const (
	workspacePath = "/workspaces/{workspace}"
	tasksPath     = workspacePath + "/taskboards/{board}/tasks"
	eventsPath    = workspacePath + "/calendar/events"
	accountPath   = workspacePath + "/mail/accounts/{account}"
	outboxPath    = "/{workspace}/outbox/{send}"
)

// route is one REST operation.
type route struct {
	method, path string
	scope        string
	query        string // the parameters it accepts, separated by spaces
	handle       func(*call) (any, error)
}

var publishedRoutes = []route{
	{"GET", "/me/workspaces", "workspace.read", "", (*call).listWorkspaces},
	{"GET", workspacePath + "/members", "workspace.read", "", (*call).listMembers},

	{"GET", workspacePath + "/taskboards", "taskboards.read", "", (*call).listBoards},
	{"GET", tasksPath, "taskboards.read", "q statusId assigneeUserId limit", (*call).listTasks},
	{"POST", tasksPath, "taskboards.write", "", (*call).createTask},
	{"GET", tasksPath + "/{task}", "taskboards.read", "", (*call).getTask},
	{"PATCH", tasksPath + "/{task}", "taskboards.write", "", (*call).updateTask},
	{"DELETE", tasksPath + "/{task}", "taskboards.write", "", (*call).deleteTask},
	{"POST", tasksPath + "/batch-create", "taskboards.write", "", (*call).createTasks},
	{"POST", tasksPath + "/batch-delete", "taskboards.write", "", (*call).deleteTasks},

	{"POST", workspacePath + "/search", "workspace.read", "", (*call).search},

	{"GET", eventsPath, "calendar.read", "start end", (*call).listAgenda},
	{"GET", workspacePath + "/calendar/my-schedule", "calendar.read", "start end", (*call).mySchedule},
	{"POST", eventsPath, "calendar.write", "", (*call).createEvent},
	{"GET", eventsPath + "/{event}", "calendar.read", "", (*call).getEvent},
	{"PATCH", eventsPath + "/{event}", "calendar.write", "", (*call).updateEvent},
	{"DELETE", eventsPath + "/{event}", "calendar.write", "", (*call).deleteEvent},
	{"PATCH", eventsPath + "/{event}/response", "calendar.write", "", (*call).respondToEvent},

	{"GET", workspacePath + "/files/{file}", "files.read", "", (*call).getFile},
	{"PATCH", workspacePath + "/files/{file}", "files.write", "", (*call).updateFile},
	{"DELETE", workspacePath + "/files/{file}", "files.write", "", (*call).deleteFile},
	{"POST", workspacePath + "/uploads/initiate", "files.write", "", (*call).beginUpload},
	{"POST", workspacePath + "/uploads/part", "files.write", "uploadId partNumber", (*call).storeUploadPart},
	{"POST", workspacePath + "/uploads/complete", "files.write", "", (*call).completeUpload},
	{"GET", workspacePath + "/drives", "files.read", "", (*call).listDrives},
	{"GET", workspacePath + "/drives/{drive}/files", "files.read", "parentId fileType trashed limit cursor", (*call).listDriveFiles},
	{"GET", workspacePath + "/sheets", "files.read", "limit", (*call).listSheets},
	{"GET", workspacePath + "/sheets/{file}/export", "files.read", "format", (*call).exportSheet},
	{"GET", workspacePath + "/docs", "files.read", "q limit cursor", (*call).listDocs},
	{"POST", workspacePath + "/docs", "files.write", "", (*call).createDoc},
	{"GET", workspacePath + "/docs/{file}", "files.read", "", (*call).getDoc},
	{"PATCH", workspacePath + "/docs/{file}", "files.write", "", (*call).updateDoc},
	{"DELETE", workspacePath + "/docs/{file}", "files.write", "", (*call).deleteDoc},
	{"GET", workspacePath + "/notes", "files.read", "q limit cursor", (*call).listNotes},
	{"POST", workspacePath + "/notes", "files.write", "", (*call).createNote},
	{"GET", workspacePath + "/notes/{file}", "files.read", "", (*call).getNote},
	{"PUT", workspacePath + "/notes/{file}", "files.write", "", (*call).replaceNote},
	{"DELETE", workspacePath + "/notes/{file}", "files.write", "", (*call).deleteNote},

	{"GET", workspacePath + "/channels", "workspace.read", "", (*call).listChannels},
	{"GET", workspacePath + "/channels/{channel}/messages", "workspace.read", "limit cursor", (*call).listMessages},
	{"POST", workspacePath + "/channels/{channel}/messages", "messages.write", "", (*call).postMessage},
	{"GET", workspacePath + "/dms", "workspace.read", "", (*call).listDMs},
	{"GET", workspacePath + "/dms/{dm}/messages", "workspace.read", "limit cursor", (*call).listMessages},
	{"POST", workspacePath + "/dms/{dm}/messages", "messages.write", "", (*call).postMessage},
	{"GET", workspacePath + "/messages/{message}", "workspace.read", "", (*call).getMessage},
	{"GET", workspacePath + "/messages/{message}/thread", "workspace.read", "", (*call).getThread},
	{"POST", workspacePath + "/messages/{message}/thread", "messages.write", "", (*call).postToThread},
	{"PATCH", workspacePath + "/messages/{message}", "messages.write", "", (*call).editMessage},
	{"DELETE", workspacePath + "/messages/{message}", "messages.write", "", (*call).deleteMessage},
	{"PUT", workspacePath + "/messages/{message}/pin", "messages.write", "", (*call).setPin},
	{"DELETE", workspacePath + "/messages/{message}/pin", "messages.write", "", (*call).setPin},
	{"PUT", workspacePath + "/messages/{message}/reactions/{emoji}", "messages.write", "", (*call).addReaction},
	{"DELETE", workspacePath + "/messages/{message}/reactions/{emoji}", "messages.write", "", (*call).removeReaction},
}

// assumedRoutes exist only in docs/assumed-routes.openapi.json.
var assumedRoutes = []route{
	{"GET", workspacePath + "/mail/accounts", "mail.read", "", (*call).listMailAccounts},
	{"GET", workspacePath + "/mail/threads", "mail.read", "filter accountId q limit cursor", (*call).listMailThreads},
	{"GET", accountPath + "/threads/{thread}", "mail.read", "", (*call).getMailThread},
	{"POST", accountPath + "/threads/{thread}/organize", "mail.write", "", (*call).organizeMailThread},
	{"POST", accountPath + "/threads/{thread}/reply", "mail.write", "", (*call).replyToMail},
	{"POST", accountPath + "/send", "mail.write", "", (*call).sendMail},
	{"GET", workspacePath + "/mail/sends/{send}", "mail.read", "", (*call).getMailSend},

	{"GET", workspacePath + "/sheets/{file}", "files.read", "", (*call).getSheet},
	{"GET", workspacePath + "/sheets/{file}/rows", "files.read", "tableId limit cursor", (*call).listRows},
	{"POST", workspacePath + "/sheets/{file}/rows", "files.write", "tableId", (*call).addRows},

	{"POST", workspacePath + "/tasks/resolve", "taskboards.read", "", (*call).resolveTasks},
	{"GET", tasksPath + "/{task}/relations", "taskboards.read", "", (*call).listRelations},
	{"POST", tasksPath + "/{task}/relations", "taskboards.write", "", (*call).addRelation},
	{"DELETE", tasksPath + "/{task}/relations", "taskboards.write", "relationId", (*call).removeRelation},

	{"GET", workspacePath + "/code/sessions", "tools.read", "limit cursor", (*call).listCodeSessions},
	{"POST", workspacePath + "/code/sessions", "tools.write", "", (*call).startCodeSession},
	{"GET", workspacePath + "/code/sessions/{session}", "tools.read", "", (*call).getCodeSession},
	{"POST", workspacePath + "/code/sessions/{session}/stop", "tools.write", "", (*call).stopCodeSession},

	{"GET", workspacePath + "/upstream/repositories", "tools.read", "q limit cursor", (*call).listRepositories},
	{"GET", workspacePath + "/upstream/search", "tools.read", "q mode repositoryId limit cursor", (*call).searchCode},

	{"GET", workspacePath + "/app-tools", "tools.read", "", (*call).listAppTools},
	{"POST", workspacePath + "/app-tools/{tool}/run", "tools.read", "", (*call).runAppTool},
}

// newerRoutes exist only in description.json.
var newerRoutes = []route{
	{"GET", workspacePath + "/time-entries", "taskboards.read", "taskId", (*call).listTimeEntries},
	{"POST", workspacePath + "/time-entries", "taskboards.write", "", (*call).logTimeEntries},
}

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	routes := publishedRoutes
	if !s.opts.PublishedOnly {
		routes = slices.Concat(routes, assumedRoutes, newerRoutes)
	}
	for _, rt := range routes {
		mux.Handle(rt.method+" "+apiPrefix+rt.path, s.locked(s.rest(rt)))
	}
	for _, rt := range agentRoutes {
		mux.Handle(rt.method+" "+apiPrefix+rt.path, s.locked(s.agentREST(rt)))
	}
	for pattern, h := range map[string]handler{
		"GET /.well-known/oauth-authorization-server": s.metadata,

		"GET " + authorizePath:  s.showSignIn,
		"POST " + authorizePath: s.finishSignIn,
		"POST " + tokenPath:     s.token,
		"POST " + revokePath:    s.revoke,
		"POST " + registerPath:  s.register,
		"GET " + userinfoPath:   s.userinfo,
		"POST " + userinfoPath:  s.userinfo,

		"GET " + itemPath:              s.memberPage((*call).showItem),
		"GET /{workspace}/mail/outbox": s.memberPage((*call).showOutbox),
		"GET " + outboxPath:            s.memberPage((*call).showSend),
		"POST " + outboxPath:           s.memberPage((*call).decideSend),

		"GET /approvals/{approval}":  s.memberPage((*call).showApproval),
		"POST /approvals/{approval}": s.memberPage((*call).decideApproval),

		"GET " + DescriptionPath:           s.describeAPI,
		"GET " + apiPrefix + "/tab/models": listTabModels,

		"GET /login":   s.showLogin,
		"POST /login":  s.logIn,
		"POST /logout": s.logOut,

		"GET " + crewPath:               s.memberPage((*call).showCrew),
		"POST " + crewPath:              s.memberPage((*call).connectAgentFromForm),
		"GET " + crewPath + "/{agent}":  s.memberPage((*call).showAgent),
		"POST " + crewPath + "/{agent}": s.memberPage((*call).changeAgent),
		"GET " + channelPagePath:        s.memberPage((*call).showChat),
		"POST " + channelPagePath:       s.memberPage((*call).postFromChat),
		"GET " + dmPagePath:             s.memberPage((*call).showChat),
		"POST " + dmPagePath:            s.memberPage((*call).postFromChat),

		"GET /llms.txt":                s.helpIndex,
		"GET /docs/{page}":             showHelp,
		"GET /pricing":                 showPricing,
		"GET /.well-known/api-catalog": s.apiCatalog,
		"GET " + statusPath:            s.serviceStatus,

		"GET /site.css":    showStyles,
		"GET /{$}":         s.home,
		"GET /{workspace}": s.home,
		"/":                s.unknownRoute,
	} {
		mux.Handle(pattern, s.locked(h))
	}
	return mux
}

func (s *Server) unknownRoute(r *request) reply {
	if s.opts.Unkind && strings.HasPrefix(r.URL.Path, apiPrefix+"/") {
		return missing("Resource").reply()
	}
	return pageNotFound()
}

func (rt route) accepts(parameter string) bool {
	return hasWord(rt.query, parameter)
}

func (rt route) inWorkspace() bool {
	return strings.HasPrefix(rt.path, workspacePath)
}
