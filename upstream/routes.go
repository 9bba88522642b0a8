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

// The route table: reads[Reply] and changes[Body, Reply], each with the operation that scope, policy and
// audit go by. Reply is the whole of "data", unless in names one field of it. Paths follow the API prefix.
// A list comes before the routes that take its ids, which is the order that a [Sampler] needs.
var (
	routeAuthorize = reads[none]("authorize", Get.On(KindSignIn), Published, "/oauth/authorize")
	routeToken     = changes[none, tokenReply]("token", Create.On(KindSignIn), Published, http.MethodPost, "/oauth/token")
	routeRevoke    = changes[none, none]("revoke", Delete.On(KindSignIn), Published, http.MethodPost, "/oauth/revoke")
	routeUserInfo  = reads[Profile]("get_user_info", Get.On(KindProfile), Published, "/oauth/userinfo").unwrapped()

	routeWorkspaces = reads[[]Workspace]("list_workspaces", List.On(KindWorkspace), Published, "/me/workspaces").in("workspaces")
	routeMembers    = reads[[]Person]("list_members", List.On(KindMember), Published, inWorkspace+"/members").in("members")

	routeBoards     = reads[[]Board]("list_boards", List.On(KindBoard), Published, inWorkspace+"/taskboards").in("taskboards").giving("taskboardId")
	routeTasks      = reads[tasksReply[TaskDetail]]("list_tasks", List.On(KindTask), Published, tasksPath).giving("taskId")
	routeBriefTasks = narrowed[tasksReply[Task]](routeTasks)
	routeTask       = reads[TaskDetail]("get_task", Get.On(KindTask), Published, tasksPath+"/{taskId}").in("task")
	routeCreateTask = changes[TaskInput, TaskDetail]("create_task", Create.On(KindTask), Published, http.MethodPost, tasksPath).in("task").without("taskNumber", "identifier", "status", "isCompleted")
	routeUpdateTask = changes[TaskInput, acknowledgement]("update_task", Update.On(KindTask), Published, http.MethodPatch, tasksPath+"/{taskId}")
	routeDeleteTask = changes[none, acknowledgement]("delete_task", Delete.On(KindTask), Published, http.MethodDelete, tasksPath+"/{taskId}")

	routeResolveTasks = readsByPost[resolveBody, []resolvedTask]("resolve_tasks", List.On(KindTask), Assumed, inWorkspace+"/tasks/resolve").in("matches")

	routeTaskRelations      = reads[TaskRelations]("list_task_relations", List.On(KindTaskRelation), Assumed, tasksPath+"/{taskId}/relations")
	routeAddTaskRelation    = changes[NewTaskRelation, addedRelation]("add_task_relation", Create.On(KindTaskRelation), Assumed, http.MethodPost, tasksPath+"/{taskId}/relations").in("relation")
	routeRemoveTaskRelation = changes[none, acknowledgement]("remove_task_relation", Delete.On(KindTaskRelation), Assumed, http.MethodDelete, tasksPath+"/{taskId}/relations")

	routeSearch = readsByPost[SearchQuery, SearchPage]("search", List.On(KindSearchHit), Published, inWorkspace+"/search")

	routeEvents         = reads[[]Occurrence]("list_events", List.On(KindEvent), Published, eventsPath).in("items").giving("eventId")
	routeMySchedule     = reads[scheduleReply]("my_schedule", List.On(KindEvent), Published, inWorkspace+"/calendar/my-schedule").withAnyReply()
	routeEvent          = reads[EventReply]("get_event", Get.On(KindEvent), Published, eventsPath+"/{eventId}").without("externalEmails", "workspaceMemberId")
	routeCreateEvent    = changes[EventInput, EventReply]("create_event", Create.On(KindEvent), Published, http.MethodPost, eventsPath).without("workspaceMemberId")
	routeUpdateEvent    = changes[EventInput, EventReply]("update_event", Update.On(KindEvent), Published, http.MethodPatch, eventsPath+"/{eventId}").without("workspaceMemberId")
	routeDeleteEvent    = changes[none, acknowledgement]("delete_event", Delete.On(KindEvent), Published, http.MethodDelete, eventsPath+"/{eventId}")
	routeRespondToEvent = changes[responseBody, EventReply]("respond_to_event", Update.On(KindResponse), Assumed, http.MethodPatch, eventsPath+"/{eventId}/response").withAnyReply()

	routeDrives     = reads[[]Drive]("list_drives", List.On(KindDrive), Published, inWorkspace+"/drives").in("drives").giving("driveId")
	routeDriveFiles = reads[paged[File]]("list_files", List.On(KindFile), Published, inWorkspace+"/drives/{driveId}/files").in("files", withPage).without("isTrashed").giving("fileId")
	routeFile       = reads[File]("get_file", Get.On(KindFile), Published, filePath).in("file")
	routeUpdateFile = changes[FileInput, File]("update_file", Update.On(KindFile), Published, http.MethodPatch, filePath).in("file").without("isTrashed")
	routeTrashFile  = changes[none, acknowledgement]("trash_file", Delete.On(KindFile), Published, http.MethodDelete, filePath)

	routeBeginUpload    = changes[newUploadBody, newUploadReply]("begin_upload", Create.On(KindFile), Published, http.MethodPost, inWorkspace+"/uploads/initiate")
	routeUploadPart     = changes[none, uploadedPart]("upload_part", Create.On(KindFile), Published, http.MethodPost, inWorkspace+"/uploads/part")
	routeCompleteUpload = changes[finishedUploadBody, File]("complete_upload", Create.On(KindFile), Published, http.MethodPost, inWorkspace+"/uploads/complete").in("file").without("isTrashed")

	routeDocs      = reads[paged[DocSummary]]("list_docs", List.On(KindDoc), Published, inWorkspace+"/docs").in("docs", withPage).without("plainText", "content").giving("docId")
	routeDoc       = reads[wholeDoc]("get_doc", Get.On(KindDoc), Published, docPath).in("doc")
	routeCreateDoc = changes[newDocBody, Doc]("create_doc", Create.On(KindDoc), Published, http.MethodPost, inWorkspace+"/docs").in("doc").without("plainText", "content")
	routeUpdateDoc = changes[docChangeBody, Doc]("update_doc", Update.On(KindDoc), Published, http.MethodPatch, docPath).in("doc").without("plainText", "content")
	routeDeleteDoc = changes[none, acknowledgement]("delete_doc", Delete.On(KindDoc), Published, http.MethodDelete, docPath)

	routeNotes      = reads[paged[NoteSummary]]("list_notes", List.On(KindNote), Published, inWorkspace+"/notes").in("notes", withPage).giving("noteId")
	routeNote       = reads[wholeNote]("get_note", Get.On(KindNote), Published, notePath).in("note")
	routeCreateNote = changes[newNoteBody, Note]("create_note", Create.On(KindNote), Published, http.MethodPost, inWorkspace+"/notes").in("note")
	routeUpdateNote = changes[NoteText, Note]("update_note", Update.On(KindNote), Published, http.MethodPut, notePath).in("note")
	routeDeleteNote = changes[none, acknowledgement]("delete_note", Delete.On(KindNote), Published, http.MethodDelete, notePath)

	routeSheets       = reads[[]Sheet]("list_sheets", List.On(KindSheet), Published, inWorkspace+"/sheets").in("sheets").without("tables").giving("sheetId").withGuessedFields()
	routeExportSheet  = reads[none]("export_sheet", Get.On(KindSheet), Published, sheetPath+"/export")
	routeSheet        = reads[Sheet]("get_sheet", Get.On(KindSheet), Assumed, sheetPath).in("sheet")
	routeSheetRows    = reads[paged[SheetRow]]("list_sheet_rows", Get.On(KindSheet), Assumed, sheetPath+"/rows").in("rows", withPage)
	routeAddSheetRows = changes[newRowsBody, []SheetRow]("add_sheet_rows", Create.On(KindSheetRow), Assumed, http.MethodPost, sheetPath+"/rows").in("rows")

	routeChannels        = reads[[]Conversation]("list_channels", List.On(KindChannel), Published, inWorkspace+"/channels").in("channels").without("isGroup", "members").giving("channelId")
	routeDMs             = reads[[]Conversation]("list_dms", List.On(KindDM), Published, inWorkspace+"/dms").in("dms").without("slug", "type", "topic", "isMember").giving("dmId")
	routeChannelMessages = reads[messagesReply]("list_channel_messages", Get.On(KindMessage), Published, channelPath).giving("messageId")
	routeDMMessages      = reads[messagesReply]("list_dm_messages", Get.On(KindMessage), Published, dmPath).giving("messageId")
	routeMessage         = reads[PlacedMessage]("get_message", Get.On(KindMessage), Published, messagePath).in("message")
	routeThread          = reads[Thread]("get_thread", Get.On(KindMessage), Published, messagePath+"/thread")
	routePostToChannel   = changes[Post, Message]("post_to_channel", Send.On(KindMessage), Published, http.MethodPost, channelPath).in("message")
	routePostToDM        = changes[Post, Message]("post_to_dm", Send.On(KindMessage), Published, http.MethodPost, dmPath).in("message")
	routePostToThread    = changes[contentBody, Message]("post_to_thread", Send.On(KindMessage), Published, http.MethodPost, messagePath+"/thread").in("message")

	routeEditMessage    = changes[contentBody, Message]("edit_message", Update.On(KindMessage), Published, http.MethodPatch, messagePath).in("message")
	routeDeleteMessage  = changes[none, acknowledgement]("delete_message", Delete.On(KindMessage), Published, http.MethodDelete, messagePath)
	routePin            = changes[none, *bool]("pin_message", Create.On(KindPin), Published, http.MethodPut, messagePath+"/pin").in("pinned")
	routeUnpin          = changes[none, *bool]("unpin_message", Delete.On(KindPin), Published, http.MethodDelete, messagePath+"/pin").in("pinned")
	routeAddReaction    = changes[none, reactionReply]("add_reaction", Create.On(KindReaction), Published, http.MethodPut, messagePath+"/reactions/{emoji}")
	routeRemoveReaction = changes[none, acknowledgement]("remove_reaction", Delete.On(KindReaction), Published, http.MethodDelete, messagePath+"/reactions/{emoji}")

	routeMailAccounts = reads[Mailboxes]("list_mail_accounts", List.On(KindMailbox), Assumed, inWorkspace+"/mail/accounts").giving("accountId")
	routeMailThreads  = reads[paged[MailThread]]("list_mail_threads", List.On(KindMail), Assumed, inWorkspace+"/mail/threads").in("threads", withPage).giving("threadId")
	routeMailThread   = reads[MailThreadDetail]("get_mail_thread", Get.On(KindMail), Assumed, mailboxPath+"/threads/{threadId}").in("thread")
	routeMailSend     = reads[MailSend]("get_mail_send", Get.On(KindMailSend), Assumed, inWorkspace+"/mail/sends/{sendId}").in("send")
	routeOrganizeMail = changes[MailChange, MailThread]("organize_mail_thread", Update.On(KindMail), Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/organize").in("thread")
	routeSendMail     = changes[MailDraft, MailSend]("send_mail", Send.On(KindMail), Assumed, http.MethodPost, mailboxPath+"/send").in("send")
	routeReplyToMail  = changes[MailDraft, MailSend]("reply_to_mail", Send.On(KindMail), Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/reply").in("send")

	routeCodeSessions     = reads[paged[CodeSession]]("list_code_sessions", List.On(KindCodeSession), Assumed, codePath).in("sessions", withPage).giving("sessionId")
	routeCodeSession      = reads[CodeSession]("get_code_session", Get.On(KindCodeSession), Assumed, codePath+"/{sessionId}").in("session")
	routeStartCodeSession = changes[newCodeSessionBody, CodeSession]("start_code_session", Create.On(KindCodeSession), Assumed, http.MethodPost, codePath).in("session")
	routeStopCodeSession  = changes[none, CodeSession]("stop_code_session", Update.On(KindCodeSession), Assumed, http.MethodPost, codePath+"/{sessionId}/stop").in("session")

	routeRepositories = reads[paged[Repository]]("list_repositories", List.On(KindRepository), Assumed, inWorkspace+"/upstream/repositories").in("repositories", withPage)
	routeSearchCode   = reads[paged[CodeMatch]]("search_code", List.On(KindSourceCode), Assumed, inWorkspace+"/upstream/search").in("results", withPage)

	routeAppTools   = reads[[]AppTool]("list_app_tools", List.On(KindAppTool), Assumed, inWorkspace+"/app-tools").in("tools").giving("toolName")
	routeRunAppTool = changes[AppCall, appRunReply]("run_app_tool", Update.On(KindAppTool), Assumed, http.MethodPost, inWorkspace+"/app-tools/{toolName}/run")
)
