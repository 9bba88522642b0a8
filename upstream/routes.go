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

// The route table: reads[Reply] and changes[Body, Reply]. Paths follow the API prefix. A list comes
// before the routes that take its ids, which is the order that a survey needs.
var (
	routeAuthorize = reads[none]("authorize", Published, "/oauth/authorize")
	routeToken     = changes[none, tokenReply]("token", Published, http.MethodPost, "/oauth/token")
	routeRevoke    = changes[none, none]("revoke", Published, http.MethodPost, "/oauth/revoke")
	routeUserInfo  = reads[Profile]("get_user_info", Published, "/oauth/userinfo").unwrapped()

	routeWorkspaces = reads[workspacesReply]("list_workspaces", Published, "/me/workspaces")
	routeMembers    = reads[membersReply]("list_members", Published, inWorkspace+"/members")

	routeBoards     = reads[boardsReply]("list_boards", Published, inWorkspace+"/taskboards").giving("taskboardId")
	routeTasks      = reads[tasksReply[TaskDetail]]("list_tasks", Published, tasksPath).giving("taskId")
	routeBriefTasks = narrowed[tasksReply[Task]](routeTasks)
	routeTask       = reads[taskReply]("get_task", Published, tasksPath+"/{taskId}")
	routeCreateTask = changes[TaskInput, taskReply]("create_task", Published, http.MethodPost, tasksPath).without("taskNumber", "identifier", "status", "isCompleted")
	routeUpdateTask = changes[TaskInput, acknowledgement]("update_task", Published, http.MethodPatch, tasksPath+"/{taskId}")
	routeDeleteTask = changes[none, acknowledgement]("delete_task", Published, http.MethodDelete, tasksPath+"/{taskId}")

	routeTaskRelations      = reads[relationsReply]("list_task_relations", Assumed, tasksPath+"/{taskId}/relations")
	routeAddTaskRelation    = changes[NewTaskRelation, relationReply]("add_task_relation", Assumed, http.MethodPost, tasksPath+"/{taskId}/relations")
	routeRemoveTaskRelation = changes[none, acknowledgement]("remove_task_relation", Assumed, http.MethodDelete, tasksPath+"/{taskId}/relations")

	routeSearch = readsByPost[SearchQuery, SearchPage]("search", Published, inWorkspace+"/search")

	routeEvents         = reads[occurrencesReply]("list_events", Published, eventsPath).giving("eventId")
	routeEvent          = reads[EventReply]("get_event", Published, eventsPath+"/{eventId}").without("externalEmails", "workspaceMemberId")
	routeCreateEvent    = changes[EventInput, EventReply]("create_event", Published, http.MethodPost, eventsPath).without("workspaceMemberId")
	routeUpdateEvent    = changes[EventInput, EventReply]("update_event", Published, http.MethodPatch, eventsPath+"/{eventId}").without("workspaceMemberId")
	routeDeleteEvent    = changes[none, acknowledgement]("delete_event", Published, http.MethodDelete, eventsPath+"/{eventId}")
	routeRespondToEvent = changes[responseBody, EventReply]("respond_to_event", Assumed, http.MethodPatch, eventsPath+"/{eventId}/response").withAnyReply()

	routeDrives     = reads[drivesReply]("list_drives", Published, inWorkspace+"/drives").giving("driveId")
	routeDriveFiles = reads[filesReply]("list_files", Published, inWorkspace+"/drives/{driveId}/files").without("isTrashed").giving("fileId")
	routeFile       = reads[fileReply]("get_file", Published, filePath)
	routeUpdateFile = changes[FileInput, fileReply]("update_file", Published, http.MethodPatch, filePath).without("isTrashed")
	routeTrashFile  = changes[none, acknowledgement]("trash_file", Published, http.MethodDelete, filePath)

	routeDocs      = reads[docsReply]("list_docs", Published, inWorkspace+"/docs").without("plainText", "content").giving("docId")
	routeDoc       = reads[wholeDocReply]("get_doc", Published, docPath)
	routeCreateDoc = changes[newDocBody, docReply]("create_doc", Published, http.MethodPost, inWorkspace+"/docs").without("plainText", "content")
	routeUpdateDoc = changes[docChangeBody, docReply]("update_doc", Published, http.MethodPatch, docPath).without("plainText", "content")
	routeDeleteDoc = changes[none, acknowledgement]("delete_doc", Published, http.MethodDelete, docPath)

	routeNotes      = reads[notesReply]("list_notes", Published, inWorkspace+"/notes").giving("noteId")
	routeNote       = reads[wholeNoteReply]("get_note", Published, notePath)
	routeCreateNote = changes[newNoteBody, noteReply]("create_note", Published, http.MethodPost, inWorkspace+"/notes")
	routeUpdateNote = changes[NoteText, noteReply]("update_note", Published, http.MethodPut, notePath)
	routeDeleteNote = changes[none, acknowledgement]("delete_note", Published, http.MethodDelete, notePath)

	routeSheets       = reads[sheetsReply]("list_sheets", Published, inWorkspace+"/sheets").without("tables").giving("sheetId").withGuessedFields()
	routeExportSheet  = reads[none]("export_sheet", Published, sheetPath+"/export")
	routeSheet        = reads[sheetReply]("get_sheet", Assumed, sheetPath)
	routeSheetRows    = reads[rowsReply]("list_sheet_rows", Assumed, sheetPath+"/rows")
	routeAddSheetRows = changes[newRowsBody, rowsReply]("add_sheet_rows", Assumed, http.MethodPost, sheetPath+"/rows").without("page")

	routeChannels        = reads[channelsReply]("list_channels", Published, inWorkspace+"/channels").without("isGroup", "members").giving("channelId")
	routeDMs             = reads[dmsReply]("list_dms", Published, inWorkspace+"/dms").without("slug", "type", "topic", "isMember").giving("dmId")
	routeChannelMessages = reads[messagesReply]("list_channel_messages", Published, channelPath).giving("messageId")
	routeDMMessages      = reads[messagesReply]("list_dm_messages", Published, dmPath).giving("messageId")
	routeMessage         = reads[messageReply[PlacedMessage]]("get_message", Published, messagePath)
	routeThread          = reads[Thread]("get_thread", Published, messagePath+"/thread")
	routePostToChannel   = changes[Post, messageReply[Message]]("post_to_channel", Published, http.MethodPost, channelPath)
	routePostToDM        = changes[Post, messageReply[Message]]("post_to_dm", Published, http.MethodPost, dmPath)
	routePostToThread    = changes[contentBody, messageReply[Message]]("post_to_thread", Published, http.MethodPost, messagePath+"/thread")

	routeEditMessage    = changes[contentBody, messageReply[Message]]("edit_message", Published, http.MethodPatch, messagePath)
	routeDeleteMessage  = changes[none, acknowledgement]("delete_message", Published, http.MethodDelete, messagePath)
	routePin            = changes[none, pinReply]("pin_message", Published, http.MethodPut, messagePath+"/pin")
	routeUnpin          = changes[none, pinReply]("unpin_message", Published, http.MethodDelete, messagePath+"/pin")
	routeAddReaction    = changes[none, reactionReply]("add_reaction", Published, http.MethodPut, messagePath+"/reactions/{emoji}")
	routeRemoveReaction = changes[none, acknowledgement]("remove_reaction", Published, http.MethodDelete, messagePath+"/reactions/{emoji}")

	routeMailAccounts = reads[Mailboxes]("list_mail_accounts", Assumed, inWorkspace+"/mail/accounts").giving("accountId")
	routeMailThreads  = reads[mailThreadsReply]("list_mail_threads", Assumed, inWorkspace+"/mail/threads").giving("threadId")
	routeMailThread   = reads[mailThreadReply[MailThreadDetail]]("get_mail_thread", Assumed, mailboxPath+"/threads/{threadId}")
	routeMailSend     = reads[mailSendReply]("get_mail_send", Assumed, inWorkspace+"/mail/sends/{sendId}")
	routeOrganizeMail = changes[MailChange, mailThreadReply[MailThread]]("organize_mail_thread", Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/organize")
	routeSendMail     = changes[MailDraft, mailSendReply]("send_mail", Assumed, http.MethodPost, mailboxPath+"/send")
	routeReplyToMail  = changes[MailDraft, mailSendReply]("reply_to_mail", Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/reply")

	routeCodeSessions     = reads[codeSessionsReply]("list_code_sessions", Assumed, codePath).giving("sessionId")
	routeCodeSession      = reads[codeSessionReply]("get_code_session", Assumed, codePath+"/{sessionId}")
	routeStartCodeSession = changes[newCodeSessionBody, codeSessionReply]("start_code_session", Assumed, http.MethodPost, codePath)
	routeStopCodeSession  = changes[none, codeSessionReply]("stop_code_session", Assumed, http.MethodPost, codePath+"/{sessionId}/stop")

	routeRepositories = reads[repositoriesReply]("list_repositories", Assumed, inWorkspace+"/upstream/repositories")
	routeSearchCode   = reads[codeMatchesReply]("search_code", Assumed, inWorkspace+"/upstream/search")

	routeAppTools   = reads[appToolsReply]("list_app_tools", Assumed, inWorkspace+"/app-tools").giving("toolName")
	routeRunAppTool = changes[AppCall, appRunReply]("run_app_tool", Assumed, http.MethodPost, inWorkspace+"/app-tools/{toolName}/run")
)
