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
// audit go by. Paths follow the API prefix. A list comes before the routes that take its ids, which is the
// order that a [Sampler] needs.
var (
	routeAuthorize = reads[none]("authorize", Get.On(KindSignIn), Published, "/oauth/authorize")
	routeToken     = changes[none, tokenReply]("token", Create.On(KindSignIn), Published, http.MethodPost, "/oauth/token")
	routeRevoke    = changes[none, none]("revoke", Delete.On(KindSignIn), Published, http.MethodPost, "/oauth/revoke")
	routeUserInfo  = reads[Profile]("get_user_info", Get.On(KindProfile), Published, "/oauth/userinfo").unwrapped()

	routeWorkspaces = reads[workspacesReply]("list_workspaces", List.On(KindWorkspace), Published, "/me/workspaces")
	routeMembers    = reads[membersReply]("list_members", List.On(KindMember), Published, inWorkspace+"/members")

	routeBoards     = reads[boardsReply]("list_boards", List.On(KindBoard), Published, inWorkspace+"/taskboards").giving("taskboardId")
	routeTasks      = reads[tasksReply[TaskDetail]]("list_tasks", List.On(KindTask), Published, tasksPath).giving("taskId")
	routeBriefTasks = narrowed[tasksReply[Task]](routeTasks)
	routeTask       = reads[taskReply]("get_task", Get.On(KindTask), Published, tasksPath+"/{taskId}")
	routeCreateTask = changes[TaskInput, taskReply]("create_task", Create.On(KindTask), Published, http.MethodPost, tasksPath).without("taskNumber", "identifier", "status", "isCompleted")
	routeUpdateTask = changes[TaskInput, acknowledgement]("update_task", Update.On(KindTask), Published, http.MethodPatch, tasksPath+"/{taskId}")
	routeDeleteTask = changes[none, acknowledgement]("delete_task", Delete.On(KindTask), Published, http.MethodDelete, tasksPath+"/{taskId}")

	routeResolveTasks = readsByPost[resolveBody, resolveReply]("resolve_tasks", List.On(KindTask), Assumed, inWorkspace+"/tasks/resolve")

	routeTaskRelations      = reads[relationsReply]("list_task_relations", List.On(KindTaskRelation), Assumed, tasksPath+"/{taskId}/relations")
	routeAddTaskRelation    = changes[NewTaskRelation, relationReply]("add_task_relation", Create.On(KindTaskRelation), Assumed, http.MethodPost, tasksPath+"/{taskId}/relations")
	routeRemoveTaskRelation = changes[none, acknowledgement]("remove_task_relation", Delete.On(KindTaskRelation), Assumed, http.MethodDelete, tasksPath+"/{taskId}/relations")

	routeSearch = readsByPost[SearchQuery, SearchPage]("search", List.On(KindSearchHit), Published, inWorkspace+"/search")

	routeEvents         = reads[occurrencesReply]("list_events", List.On(KindEvent), Published, eventsPath).giving("eventId")
	routeMySchedule     = reads[scheduleReply]("my_schedule", List.On(KindEvent), Published, inWorkspace+"/calendar/my-schedule").withAnyReply()
	routeEvent          = reads[EventReply]("get_event", Get.On(KindEvent), Published, eventsPath+"/{eventId}").without("externalEmails", "workspaceMemberId")
	routeCreateEvent    = changes[EventInput, EventReply]("create_event", Create.On(KindEvent), Published, http.MethodPost, eventsPath).without("workspaceMemberId")
	routeUpdateEvent    = changes[EventInput, EventReply]("update_event", Update.On(KindEvent), Published, http.MethodPatch, eventsPath+"/{eventId}").without("workspaceMemberId")
	routeDeleteEvent    = changes[none, acknowledgement]("delete_event", Delete.On(KindEvent), Published, http.MethodDelete, eventsPath+"/{eventId}")
	routeRespondToEvent = changes[responseBody, EventReply]("respond_to_event", Update.On(KindResponse), Assumed, http.MethodPatch, eventsPath+"/{eventId}/response").withAnyReply()

	routeDrives     = reads[drivesReply]("list_drives", List.On(KindDrive), Published, inWorkspace+"/drives").giving("driveId")
	routeDriveFiles = reads[filesReply]("list_files", List.On(KindFile), Published, inWorkspace+"/drives/{driveId}/files").without("isTrashed").giving("fileId")
	routeFile       = reads[fileReply]("get_file", Get.On(KindFile), Published, filePath)
	routeUpdateFile = changes[FileInput, fileReply]("update_file", Update.On(KindFile), Published, http.MethodPatch, filePath).without("isTrashed")
	routeTrashFile  = changes[none, acknowledgement]("trash_file", Delete.On(KindFile), Published, http.MethodDelete, filePath)

	routeBeginUpload    = changes[newUploadBody, newUploadReply]("begin_upload", Create.On(KindFile), Published, http.MethodPost, inWorkspace+"/uploads/initiate")
	routeUploadPart     = changes[none, uploadedPart]("upload_part", Create.On(KindFile), Published, http.MethodPost, inWorkspace+"/uploads/part")
	routeCompleteUpload = changes[finishedUploadBody, fileReply]("complete_upload", Create.On(KindFile), Published, http.MethodPost, inWorkspace+"/uploads/complete").without("isTrashed")

	routeDocs      = reads[docsReply]("list_docs", List.On(KindDoc), Published, inWorkspace+"/docs").without("plainText", "content").giving("docId")
	routeDoc       = reads[wholeDocReply]("get_doc", Get.On(KindDoc), Published, docPath)
	routeCreateDoc = changes[newDocBody, docReply]("create_doc", Create.On(KindDoc), Published, http.MethodPost, inWorkspace+"/docs").without("plainText", "content")
	routeUpdateDoc = changes[docChangeBody, docReply]("update_doc", Update.On(KindDoc), Published, http.MethodPatch, docPath).without("plainText", "content")
	routeDeleteDoc = changes[none, acknowledgement]("delete_doc", Delete.On(KindDoc), Published, http.MethodDelete, docPath)

	routeNotes      = reads[notesReply]("list_notes", List.On(KindNote), Published, inWorkspace+"/notes").giving("noteId")
	routeNote       = reads[wholeNoteReply]("get_note", Get.On(KindNote), Published, notePath)
	routeCreateNote = changes[newNoteBody, noteReply]("create_note", Create.On(KindNote), Published, http.MethodPost, inWorkspace+"/notes")
	routeUpdateNote = changes[NoteText, noteReply]("update_note", Update.On(KindNote), Published, http.MethodPut, notePath)
	routeDeleteNote = changes[none, acknowledgement]("delete_note", Delete.On(KindNote), Published, http.MethodDelete, notePath)

	routeSheets       = reads[sheetsReply]("list_sheets", List.On(KindSheet), Published, inWorkspace+"/sheets").without("tables").giving("sheetId").withGuessedFields()
	routeExportSheet  = reads[none]("export_sheet", Get.On(KindSheet), Published, sheetPath+"/export")
	routeSheet        = reads[sheetReply]("get_sheet", Get.On(KindSheet), Assumed, sheetPath)
	routeSheetRows    = reads[rowsReply]("list_sheet_rows", Get.On(KindSheet), Assumed, sheetPath+"/rows")
	routeAddSheetRows = changes[newRowsBody, rowsReply]("add_sheet_rows", Create.On(KindSheetRow), Assumed, http.MethodPost, sheetPath+"/rows").without("page")

	routeChannels        = reads[channelsReply]("list_channels", List.On(KindChannel), Published, inWorkspace+"/channels").without("isGroup", "members").giving("channelId")
	routeDMs             = reads[dmsReply]("list_dms", List.On(KindDM), Published, inWorkspace+"/dms").without("slug", "type", "topic", "isMember").giving("dmId")
	routeChannelMessages = reads[messagesReply]("list_channel_messages", Get.On(KindMessage), Published, channelPath).giving("messageId")
	routeDMMessages      = reads[messagesReply]("list_dm_messages", Get.On(KindMessage), Published, dmPath).giving("messageId")
	routeMessage         = reads[messageReply[PlacedMessage]]("get_message", Get.On(KindMessage), Published, messagePath)
	routeThread          = reads[Thread]("get_thread", Get.On(KindMessage), Published, messagePath+"/thread")
	routePostToChannel   = changes[Post, messageReply[Message]]("post_to_channel", Send.On(KindMessage), Published, http.MethodPost, channelPath)
	routePostToDM        = changes[Post, messageReply[Message]]("post_to_dm", Send.On(KindMessage), Published, http.MethodPost, dmPath)
	routePostToThread    = changes[contentBody, messageReply[Message]]("post_to_thread", Send.On(KindMessage), Published, http.MethodPost, messagePath+"/thread")

	routeEditMessage    = changes[contentBody, messageReply[Message]]("edit_message", Update.On(KindMessage), Published, http.MethodPatch, messagePath)
	routeDeleteMessage  = changes[none, acknowledgement]("delete_message", Delete.On(KindMessage), Published, http.MethodDelete, messagePath)
	routePin            = changes[none, pinReply]("pin_message", Create.On(KindPin), Published, http.MethodPut, messagePath+"/pin")
	routeUnpin          = changes[none, pinReply]("unpin_message", Delete.On(KindPin), Published, http.MethodDelete, messagePath+"/pin")
	routeAddReaction    = changes[none, reactionReply]("add_reaction", Create.On(KindReaction), Published, http.MethodPut, messagePath+"/reactions/{emoji}")
	routeRemoveReaction = changes[none, acknowledgement]("remove_reaction", Delete.On(KindReaction), Published, http.MethodDelete, messagePath+"/reactions/{emoji}")

	routeMailAccounts = reads[Mailboxes]("list_mail_accounts", List.On(KindMailbox), Assumed, inWorkspace+"/mail/accounts").giving("accountId")
	routeMailThreads  = reads[mailThreadsReply]("list_mail_threads", List.On(KindMail), Assumed, inWorkspace+"/mail/threads").giving("threadId")
	routeMailThread   = reads[mailThreadReply[MailThreadDetail]]("get_mail_thread", Get.On(KindMail), Assumed, mailboxPath+"/threads/{threadId}")
	routeMailSend     = reads[mailSendReply]("get_mail_send", Get.On(KindMailSend), Assumed, inWorkspace+"/mail/sends/{sendId}")
	routeOrganizeMail = changes[MailChange, mailThreadReply[MailThread]]("organize_mail_thread", Update.On(KindMail), Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/organize")
	routeSendMail     = changes[MailDraft, mailSendReply]("send_mail", Send.On(KindMail), Assumed, http.MethodPost, mailboxPath+"/send")
	routeReplyToMail  = changes[MailDraft, mailSendReply]("reply_to_mail", Send.On(KindMail), Assumed, http.MethodPost, mailboxPath+"/threads/{threadId}/reply")

	routeCodeSessions     = reads[codeSessionsReply]("list_code_sessions", List.On(KindCodeSession), Assumed, codePath).giving("sessionId")
	routeCodeSession      = reads[codeSessionReply]("get_code_session", Get.On(KindCodeSession), Assumed, codePath+"/{sessionId}")
	routeStartCodeSession = changes[newCodeSessionBody, codeSessionReply]("start_code_session", Create.On(KindCodeSession), Assumed, http.MethodPost, codePath)
	routeStopCodeSession  = changes[none, codeSessionReply]("stop_code_session", Update.On(KindCodeSession), Assumed, http.MethodPost, codePath+"/{sessionId}/stop")

	routeRepositories = reads[repositoriesReply]("list_repositories", List.On(KindRepository), Assumed, inWorkspace+"/upstream/repositories")
	routeSearchCode   = reads[codeMatchesReply]("search_code", List.On(KindSourceCode), Assumed, inWorkspace+"/upstream/search")

	routeAppTools   = reads[appToolsReply]("list_app_tools", List.On(KindAppTool), Assumed, inWorkspace+"/app-tools").giving("toolName")
	routeRunAppTool = changes[AppCall, appRunReply]("run_app_tool", Update.On(KindAppTool), Assumed, http.MethodPost, inWorkspace+"/app-tools/{toolName}/run")
)
