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
	filePath    = inWorkspace + "/files/{fileId}"
	docPath     = inWorkspace + "/docs/{docId}"
	notePath    = inWorkspace + "/notes/{noteId}"
	sheetPath   = inWorkspace + "/sheets/{sheetId}"
	codePath    = inWorkspace + "/code/sessions"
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

	routeTaskRelations      = reads("list_task_relations", Assumed, http.MethodGet, tasksPath+"/{taskId}/relations")
	routeAddTaskRelation    = changes("add_task_relation", Assumed, http.MethodPost, tasksPath+"/{taskId}/relations")
	routeRemoveTaskRelation = changes("remove_task_relation", Assumed, http.MethodDelete, tasksPath+"/{taskId}/relations")

	routeSearch = reads("search", Published, http.MethodPost, inWorkspace+"/search")

	routeEvents         = reads("list_events", Published, http.MethodGet, eventsPath)
	routeEvent          = reads("get_event", Published, http.MethodGet, eventsPath+"/{eventId}")
	routeCreateEvent    = changes("create_event", Published, http.MethodPost, eventsPath)
	routeUpdateEvent    = changes("update_event", Published, http.MethodPatch, eventsPath+"/{eventId}")
	routeDeleteEvent    = changes("delete_event", Published, http.MethodDelete, eventsPath+"/{eventId}")
	routeRespondToEvent = changes("respond_to_event", Assumed, http.MethodPatch, eventsPath+"/{eventId}/response")

	routeDrives     = reads("list_drives", Published, http.MethodGet, inWorkspace+"/drives")
	routeDriveFiles = reads("list_files", Published, http.MethodGet, inWorkspace+"/drives/{driveId}/files")
	routeFile       = reads("get_file", Published, http.MethodGet, filePath)
	routeUpdateFile = changes("update_file", Published, http.MethodPatch, filePath)
	routeTrashFile  = changes("trash_file", Published, http.MethodDelete, filePath)

	routeDocs      = reads("list_docs", Published, http.MethodGet, inWorkspace+"/docs")
	routeDoc       = reads("get_doc", Published, http.MethodGet, docPath)
	routeCreateDoc = changes("create_doc", Published, http.MethodPost, inWorkspace+"/docs")
	routeUpdateDoc = changes("update_doc", Published, http.MethodPatch, docPath)
	routeDeleteDoc = changes("delete_doc", Published, http.MethodDelete, docPath)

	routeNotes      = reads("list_notes", Published, http.MethodGet, inWorkspace+"/notes")
	routeNote       = reads("get_note", Published, http.MethodGet, notePath)
	routeCreateNote = changes("create_note", Published, http.MethodPost, inWorkspace+"/notes")
	routeUpdateNote = changes("update_note", Published, http.MethodPut, notePath)
	routeDeleteNote = changes("delete_note", Published, http.MethodDelete, notePath)

	routeSheets       = reads("list_sheets", Published, http.MethodGet, inWorkspace+"/sheets")
	routeExportSheet  = reads("export_sheet", Published, http.MethodGet, sheetPath+"/export")
	routeSheet        = reads("get_sheet", Assumed, http.MethodGet, sheetPath)
	routeSheetRows    = reads("list_sheet_rows", Assumed, http.MethodGet, sheetPath+"/rows")
	routeAddSheetRows = changes("add_sheet_rows", Assumed, http.MethodPost, sheetPath+"/rows")

	routeChannels        = reads("list_channels", Published, http.MethodGet, inWorkspace+"/channels")
	routeDMs             = reads("list_dms", Published, http.MethodGet, inWorkspace+"/dms")
	routeChannelMessages = reads("list_channel_messages", Published, http.MethodGet, channelPath)
	routeDMMessages      = reads("list_dm_messages", Published, http.MethodGet, dmPath)
	routeMessage         = reads("get_message", Published, http.MethodGet, messagePath)
	routeThread          = reads("get_thread", Published, http.MethodGet, messagePath+"/thread")
	routePostToChannel   = changes("post_to_channel", Published, http.MethodPost, channelPath)
	routePostToDM        = changes("post_to_dm", Published, http.MethodPost, dmPath)
	routePostToThread    = changes("post_to_thread", Published, http.MethodPost, messagePath+"/thread")

	routeEditMessage    = changes("edit_message", Published, http.MethodPatch, messagePath)
	routeDeleteMessage  = changes("delete_message", Published, http.MethodDelete, messagePath)
	routePin            = changes("pin_message", Published, http.MethodPut, messagePath+"/pin")
	routeUnpin          = changes("unpin_message", Published, http.MethodDelete, messagePath+"/pin")
	routeAddReaction    = changes("add_reaction", Published, http.MethodPut, messagePath+"/reactions/{emoji}")
	routeRemoveReaction = changes("remove_reaction", Published, http.MethodDelete, messagePath+"/reactions/{emoji}")

	routeMailAccounts = reads("list_mail_accounts", Assumed, http.MethodGet, inWorkspace+"/mail/accounts")
	routeMailThreads  = reads("list_mail_threads", Assumed, http.MethodGet, inWorkspace+"/mail/threads")
	routeMailThread   = reads("get_mail_thread", Assumed, http.MethodGet, mailboxPath+"/threads/{threadId}")
	routeMailSend     = reads("get_mail_send", Assumed, http.MethodGet, inWorkspace+"/mail/sends/{sendId}")
	routeOrganizeMail = changes("organize_mail_thread", Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/organize")
	routeSendMail     = changes("send_mail", Assumed, http.MethodPost, mailboxPath+"/send")
	routeReplyToMail  = changes("reply_to_mail", Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/reply")

	routeCodeSessions     = reads("list_code_sessions", Assumed, http.MethodGet, codePath)
	routeCodeSession      = reads("get_code_session", Assumed, http.MethodGet, codePath+"/{sessionId}")
	routeStartCodeSession = changes("start_code_session", Assumed, http.MethodPost, codePath)
	routeStopCodeSession  = changes("stop_code_session", Assumed, http.MethodPost, codePath+"/{sessionId}/stop")

	routeRepositories = reads("list_repositories", Assumed, http.MethodGet, inWorkspace+"/upstream/repositories")
	routeSearchCode   = reads("search_code", Assumed, http.MethodGet, inWorkspace+"/upstream/search")

	routeAppTools   = reads("list_app_tools", Assumed, http.MethodGet, inWorkspace+"/app-tools")
	routeRunAppTool = changes("run_app_tool", Assumed, http.MethodPost, inWorkspace+"/app-tools/{toolName}/run")
)
