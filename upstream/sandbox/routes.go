package sandbox

import (
	"net/http"
	"strings"
)

const (
	workspacePath = "/workspaces/{workspace}"
	tasksPath     = workspacePath + "/taskboards/{board}/tasks"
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
}

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for _, rt := range publishedRoutes {
		mux.Handle(rt.method+" "+apiPrefix+rt.path, s.locked(s.rest(rt)))
	}
	for pattern, h := range map[string]handler{
		"GET /.well-known/oauth-authorization-server": s.metadata,

		"GET " + authorizePath:  s.showSignIn,
		"POST " + authorizePath: s.finishSignIn,
		"POST " + tokenPath:     s.token,
		"POST " + revokePath:    s.revoke,
		"GET " + userinfoPath:   s.userinfo,
		"POST " + userinfoPath:  s.userinfo,

		"GET /{$}":         s.home,
		"GET /{workspace}": s.home,
		"/":                func(*request) reply { return pageNotFound() },
	} {
		mux.Handle(pattern, s.locked(h))
	}
	return mux
}

func (rt route) accepts(parameter string) bool {
	return hasWord(rt.query, parameter)
}

func (rt route) inWorkspace() bool {
	return strings.HasPrefix(rt.path, workspacePath)
}
