package upstream

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// contract is what the typed calls read from one route and send to it.
type contract struct {
	// reply is a struct whose first field is the payload. It is nil if the reply's form is not relied on.
	reply reflect.Type
	body  reflect.Type
	// absent names the fields that the types have for the sake of other routes.
	absent []string
	// gives is the parameter that the ids of the listed items fill in other routes.
	gives string
}

func member[T any](name string) reflect.StructField {
	return reflect.StructField{Name: "X" + name, Type: reflect.TypeFor[T](), Tag: reflect.StructTag(`json:"` + name + `"`)}
}

func objectOf(members ...reflect.StructField) reflect.Type { return reflect.StructOf(members) }

func answers[Data any]() contract       { return contract{reply: reflect.TypeFor[Data]()} }
func holds[T any](name string) contract { return contract{reply: objectOf(member[T](name))} }

func pages[Item any](name string) contract {
	return contract{reply: objectOf(member[[]Item](name), member[Page]("page"))}
}

func (c contract) taking(body reflect.Type) contract {
	c.body = body
	return c
}

func (c contract) without(fields ...string) contract {
	c.absent = fields
	return c
}

func (c contract) giving(parameter string) contract {
	c.gives = parameter
	return c
}

type docWithContent struct {
	Doc
	Content jsontext.Value `json:"content"`
}

type newDoc struct {
	NewFile
	Content editorNode `json:"content"`
}

type newNote struct {
	NewFile
	Body string `json:"body"`
}

var (
	acknowledged = answers[acknowledgement]()
	aMessage     = holds[Message]("message")
	aCodeSession = holds[CodeSession]("session")
	aMailSend    = holds[MailSend]("send")
	aDoc         = answers[docReply]().without("plainText")
	justContent  = objectOf(member[[]Part]("content"))
)

// contracts has every route but those of sign-in.
var contracts = map[*Route]contract{
	routeUserInfo:   answers[Profile](),
	routeWorkspaces: holds[[]Workspace]("workspaces"),
	routeMembers:    holds[[]Person]("members"),

	routeBoards:     holds[[]Board]("taskboards").giving("taskboardId"),
	routeTasks:      holds[[]TaskRecord]("tasks").giving("taskId"),
	routeTask:       holds[TaskRecord]("task"),
	routeCreateTask: holds[identified]("task").taking(reflect.TypeFor[TaskInput]()),
	routeUpdateTask: acknowledged.taking(reflect.TypeFor[TaskInput]()),
	routeDeleteTask: acknowledged,

	routeTaskRelations:      holds[[]TaskRelation]("relations"),
	routeAddTaskRelation:    holds[TaskRelation]("relation").taking(reflect.TypeFor[NewTaskRelation]()),
	routeRemoveTaskRelation: acknowledged,

	routeSearch: answers[SearchPage]().taking(reflect.TypeFor[SearchQuery]()),

	routeEvents:         holds[[]Occurrence]("items").giving("eventId"),
	routeEvent:          holds[Event]("event"),
	routeCreateEvent:    answers[EventReply]().taking(reflect.TypeFor[EventInput]()),
	routeUpdateEvent:    answers[EventReply]().taking(reflect.TypeFor[EventInput]()),
	routeDeleteEvent:    acknowledged,
	routeRespondToEvent: {body: objectOf(member[string]("responseStatus"))},

	routeDrives:     holds[[]Drive]("drives").giving("driveId"),
	routeDriveFiles: pages[File]("files").without("isTrashed").giving("fileId"),
	routeFile:       holds[File]("file"),
	routeUpdateFile: holds[File]("file").without("isTrashed").taking(reflect.TypeFor[FileInput]()),
	routeTrashFile:  acknowledged,

	routeDocs:      pages[DocSummary]("docs").without("plainText").giving("docId"),
	routeDoc:       holds[docWithContent]("doc"),
	routeCreateDoc: aDoc.taking(reflect.TypeFor[newDoc]()),
	routeUpdateDoc: aDoc.taking(objectOf(member[string]("title"), member[editorNode]("content"))),
	routeDeleteDoc: acknowledged,

	routeNotes:      pages[Note]("notes").giving("noteId"),
	routeNote:       answers[noteReply](),
	routeCreateNote: answers[noteReply]().taking(reflect.TypeFor[newNote]()),
	routeUpdateNote: answers[noteReply]().taking(reflect.TypeFor[NoteText]()),
	routeDeleteNote: acknowledged,

	routeSheets:       holds[[]Sheet]("sheets").without("tables").giving("sheetId"),
	routeExportSheet:  {},
	routeSheet:        holds[Sheet]("sheet"),
	routeSheetRows:    pages[SheetRow]("rows"),
	routeAddSheetRows: holds[[]SheetRow]("rows").taking(objectOf(member[[]newSheetRow]("rows"))),

	routeChannels:        holds[[]Conversation]("channels").without("isGroup", "members").giving("channelId"),
	routeDMs:             holds[[]Conversation]("dms").without("slug", "type", "topic", "isMember").giving("dmId"),
	routeChannelMessages: answers[MessagePage]().giving("messageId"),
	routeDMMessages:      answers[MessagePage]().giving("messageId"),
	routeMessage:         holds[PlacedMessage]("message"),
	routeThread:          answers[Thread](),
	routePostToChannel:   aMessage.taking(reflect.TypeFor[Post]()),
	routePostToDM:        aMessage.taking(reflect.TypeFor[Post]()),
	routePostToThread:    aMessage.taking(justContent),

	routeEditMessage:    aMessage.taking(justContent),
	routeDeleteMessage:  acknowledged,
	routePin:            holds[bool]("pinned"),
	routeUnpin:          holds[bool]("pinned"),
	routeAddReaction:    {reply: objectOf(member[string]("emoji"), member[int]("count"))},
	routeRemoveReaction: acknowledged,

	routeMailAccounts: answers[Mailboxes]().giving("accountId"),
	routeMailThreads:  answers[MailPage]().giving("threadId"),
	routeMailThread:   holds[MailThreadDetail]("thread"),
	routeMailSend:     aMailSend,
	routeOrganizeMail: holds[MailThread]("thread").taking(reflect.TypeFor[MailChange]()),
	routeSendMail:     aMailSend.taking(reflect.TypeFor[MailDraft]()),
	routeReplyToMail:  aMailSend.taking(reflect.TypeFor[MailDraft]()),

	routeCodeSessions:     pages[CodeSession]("sessions").giving("sessionId"),
	routeCodeSession:      aCodeSession,
	routeStartCodeSession: aCodeSession.taking(objectOf(member[string]("repositoryId"), member[string]("task"))),
	routeStopCodeSession:  aCodeSession,

	routeRepositories: pages[Repository]("repositories"),
	routeSearchCode:   pages[CodeMatch]("results"),

	routeAppTools:   holds[[]AppTool]("tools").giving("toolName"),
	routeRunAppTool: holds[string]("status").taking(reflect.TypeFor[AppCall]()),
}

type identified struct {
	ID string `json:"id"`
}

type newSheetRow struct {
	Cells map[string]string `json:"cells"`
}

// optionalFields are those that a sound Coline may leave out, by the type that declares them. Any
// other field must be there, if only as null.
var optionalFields = map[reflect.Type][]string{
	reflect.TypeFor[Recurrence]():   {"byDay", "count", "until"},
	reflect.TypeFor[Attendee]():     {"guestEmail", "guestName", "guestTimeZone"},
	reflect.TypeFor[EventInput]():   {"guestAttendees", "status"},
	reflect.TypeFor[EventReply]():   {"externalEmails"},
	reflect.TypeFor[SearchHit]():    {"accountId"},
	reflect.TypeFor[Conversation](): {"isMember", "unreadCount"},
	reflect.TypeFor[Profile]():      {"given_name", "family_name", "picture", "preferred_username"},
	reflect.TypeFor[SheetTable]():   {"rowCount"},
}

// inForm is for the types that come in several forms. It returns the objects that the gateway reads
// as t, and the fields that their form does not have.
func inForm(t reflect.Type, objects []object) (read []object, absent []string) {
	has := func(name string) bool { return len(valuesOf(objects, name)) > 0 }
	either := func(condition bool, then, otherwise string) {
		if !condition {
			then = otherwise
		}
		absent = append(absent, strings.Fields(then)...)
	}
	switch t {
	case reflect.TypeFor[TaskRecord]():
		either(has("statusName") && !has("status"), "status taskNumber identifier createdByUserId", "statusId statusName")
		either(has("assigneeUserIds") && !has("assignees"), "assignees", "assigneeUserIds")
	case reflect.TypeFor[Recurrence]():
		objects = slices.DeleteFunc(objects, func(rule object) bool { return len(rule) == 0 })
	case reflect.TypeFor[Occurrence]():
		objects = slices.DeleteFunc(objects, isTaskInCalendar)
		// Events need not say their kind, but a task that does not would pass for one.
		either(slices.ContainsFunc(objects, func(item object) bool { return item["taskboardId"] != nil }), "", "kind")
	case reflect.TypeFor[Part]():
		objects = slices.DeleteFunc(objects, func(part object) bool {
			kind, named := part["type"].(string)
			return named && kind != TextPart && kind != MentionPart
		})
		kinds := valuesOf(objects, "type")
		either(slices.Contains(kinds, any(TextPart)), "", "text")
		either(slices.Contains(kinds, any(MentionPart)), "", "userId displayName")
	}
	return objects, absent
}

func isTaskInCalendar(item object) bool {
	return item["kind"] == "task"
}

// ExtraScopes returns the scopes, outside the published ones, that a route is assumed to need.
func (r *Route) ExtraScopes() []string {
	switch area, _, _ := strings.Cut(strings.TrimPrefix(r.Path, inWorkspace+"/"), "/"); area {
	case "mail":
		return []string{"mail.read", "mail.write"}
	case "code", "upstream", "app-tools":
		return []string{"tools.read", "tools.write"}
	}
	return nil
}
