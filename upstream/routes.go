package upstream

import "net/http"

const (
	inWorkspace = "/workspaces/{workspaceSlug}"
	tasksPath   = inWorkspace + "/taskboards/{taskboardId}/tasks"
	eventsPath  = inWorkspace + "/calendar/events"
	channelPath = inWorkspace + "/channels/{channelId}/messages"
	dmPath      = inWorkspace + "/dms/{dmId}/messages"
	messagePath = inWorkspace + "/messages/{messageId}"
	mailboxPath = inWorkspace + "/mail/accounts/{accountId}"
)

// The route table. Paths follow the API prefix.
var (
	routeAuthorize = reads("authorize", Published, http.MethodGet, "/oauth/authorize")
	routeToken     = changes("token", Published, http.MethodPost, "/oauth/token")
	routeRevoke    = changes("revoke", Published, http.MethodPost, "/oauth/revoke")
	routeUserInfo  = reads("get_user_info", Published, http.MethodGet, "/oauth/userinfo")

	routeWorkspaces = reads("list_workspaces", Published, http.MethodGet, "/me/workspaces")
	routeMembers    = reads("list_members", Published, http.MethodGet, inWorkspace+"/members")

	routeBoards     = reads("list_boards", Published, http.MethodGet, inWorkspace+"/taskboards")
	routeTasks      = reads("list_tasks", Published, http.MethodGet, tasksPath)
	routeTask       = reads("get_task", Published, http.MethodGet, tasksPath+"/{taskId}")
	routeCreateTask = changes("create_task", Published, http.MethodPost, tasksPath)
	routeUpdateTask = changes("update_task", Published, http.MethodPatch, tasksPath+"/{taskId}")
	routeDeleteTask = changes("delete_task", Published, http.MethodDelete, tasksPath+"/{taskId}")

	routeSearch = reads("search", Published, http.MethodPost, inWorkspace+"/search")

	routeEvents         = reads("list_events", Published, http.MethodGet, eventsPath)
	routeEvent          = reads("get_event", Published, http.MethodGet, eventsPath+"/{eventId}")
	routeCreateEvent    = changes("create_event", Published, http.MethodPost, eventsPath)
	routeUpdateEvent    = changes("update_event", Published, http.MethodPatch, eventsPath+"/{eventId}")
	routeRespondToEvent = changes("respond_to_event", Assumed, http.MethodPatch, eventsPath+"/{eventId}/response")

	routeFile        = reads("get_file", Published, http.MethodGet, inWorkspace+"/files/{fileId}")
	routeExportSheet = reads("export_sheet", Published, http.MethodGet, inWorkspace+"/sheets/{sheetId}/export")
	routeDoc         = reads("get_doc", Published, http.MethodGet, inWorkspace+"/docs/{docId}")
	routeCreateDoc   = changes("create_doc", Published, http.MethodPost, inWorkspace+"/docs")
	routeNote        = reads("get_note", Published, http.MethodGet, inWorkspace+"/notes/{noteId}")
	routeCreateNote  = changes("create_note", Published, http.MethodPost, inWorkspace+"/notes")
	routeUpdateNote  = changes("update_note", Published, http.MethodPut, inWorkspace+"/notes/{noteId}")

	routeChannels        = reads("list_channels", Published, http.MethodGet, inWorkspace+"/channels")
	routeDMs             = reads("list_dms", Published, http.MethodGet, inWorkspace+"/dms")
	routeChannelMessages = reads("list_channel_messages", Published, http.MethodGet, channelPath)
	routeDMMessages      = reads("list_dm_messages", Published, http.MethodGet, dmPath)
	routeThread          = reads("get_thread", Published, http.MethodGet, messagePath+"/thread")
	routePostToChannel   = changes("post_to_channel", Published, http.MethodPost, channelPath)
	routePostToDM        = changes("post_to_dm", Published, http.MethodPost, dmPath)
	routePostToThread    = changes("post_to_thread", Published, http.MethodPost, messagePath+"/thread")

	routeMailAccounts = reads("list_mail_accounts", Assumed, http.MethodGet, inWorkspace+"/mail/accounts")
	routeMailThreads  = reads("list_mail_threads", Assumed, http.MethodGet, inWorkspace+"/mail/threads")
	routeMailThread   = reads("get_mail_thread", Assumed, http.MethodGet, mailboxPath+"/threads/{threadId}")
	routeMailSend     = reads("get_mail_send", Assumed, http.MethodGet, inWorkspace+"/mail/sends/{sendId}")
	routeOrganizeMail = changes("organize_mail_thread", Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/organize")
	routeSendMail     = changes("send_mail", Assumed, http.MethodPost, mailboxPath+"/send")
	routeReplyToMail  = changes("reply_to_mail", Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/reply")
)
