package upstream

import "slices"

// Area is a part of Coline, as the operator's rules and the audit log name it.
type Area string

// The areas.
const (
	AreaWorkspace Area = "workspace"
	AreaMail      Area = "mail"
	AreaTasks     Area = "tasks"
	AreaCalendar  Area = "calendar"
	AreaMessages  Area = "messages"
	AreaDocs      Area = "docs"
	AreaNotes     Area = "notes"
	AreaSheets    Area = "sheets"
	AreaDrive     Area = "drive"
	AreaCode      Area = "code"
	AreaUpstream  Area = "upstream"
)

// Areas lists every area.
var Areas = []Area{AreaWorkspace, AreaMail, AreaTasks, AreaCalendar, AreaDocs, AreaNotes, AreaSheets, AreaMessages, AreaDrive, AreaCode, AreaUpstream}

// Action is what a route does to its area, as the operator's rules and the audit log name it.
type Action string

// The actions.
const (
	ActionRead   Action = "read"
	ActionWrite  Action = "write"
	ActionDelete Action = "delete"
	ActionSend   Action = "send"
)

// Actions lists every action.
var Actions = []Action{ActionRead, ActionWrite, ActionDelete, ActionSend}

// Verb is finer than [Action]: it tells listing from opening, and creating from changing.
type Verb string

// The verbs.
const (
	List   Verb = "list"
	Get    Verb = "get"
	Create Verb = "create"
	Update Verb = "update"
	Delete Verb = "delete"
	Send   Verb = "send"
)

// Verbs lists every verb.
var Verbs = []Verb{List, Get, Create, Update, Delete, Send}

// Action returns the action that a verb falls under.
func (v Verb) Action() Action {
	switch v {
	case List, Get:
		return ActionRead
	case Delete:
		return ActionDelete
	case Send:
		return ActionSend
	}
	return ActionWrite
}

// Kind is a kind of item in Coline.
type Kind string

// The kinds.
const (
	KindSignIn       Kind = "sign_in"
	KindProfile      Kind = "profile"
	KindWorkspace    Kind = "workspace"
	KindMember       Kind = "member"
	KindSearchHit    Kind = "search_hit"
	KindMailbox      Kind = "mailbox"
	KindMail         Kind = "mail"
	KindMailSend     Kind = "mail_send"
	KindBoard        Kind = "board"
	KindTask         Kind = "task"
	KindTaskRelation Kind = "task_relation"
	KindEvent        Kind = "event"
	KindResponse     Kind = "event_response"
	KindChannel      Kind = "channel"
	KindDM           Kind = "dm"
	KindMessage      Kind = "message"
	KindPin          Kind = "pin"
	KindReaction     Kind = "reaction"
	KindDoc          Kind = "doc"
	KindNote         Kind = "note"
	KindSheet        Kind = "sheet"
	KindSheetRow     Kind = "sheet_row"
	KindDrive        Kind = "drive"
	KindFile         Kind = "file"
	KindCodeSession  Kind = "code_session"
	KindRepository   Kind = "repository"
	KindSourceCode   Kind = "source_code"
	KindAppTool      Kind = "app_tool"
)

type kindFacts struct {
	area Area
	// collection is the path segment that comes before an item's id.
	collection string
	// field holds a new item in Coline's reply.
	field string
	// partOf is the kind of item that changes when one of this kind does.
	partOf Kind
}

var kinds = map[Kind]kindFacts{
	KindSignIn:       {area: AreaWorkspace},
	KindProfile:      {area: AreaWorkspace},
	KindWorkspace:    {area: AreaWorkspace, collection: "workspaces"},
	KindMember:       {area: AreaWorkspace, collection: "members"},
	KindSearchHit:    {area: AreaWorkspace, collection: "search"},
	KindMailbox:      {area: AreaMail, collection: "accounts"},
	KindMail:         {area: AreaMail, collection: "threads", field: "send"},
	KindMailSend:     {area: AreaMail, collection: "sends"},
	KindBoard:        {area: AreaTasks, collection: "taskboards", field: "taskboard"},
	KindTask:         {area: AreaTasks, collection: "tasks", field: "task"},
	KindTaskRelation: {area: AreaTasks, collection: "relations", partOf: KindTask},
	KindEvent:        {area: AreaCalendar, collection: "events", field: "event"},
	KindResponse:     {area: AreaCalendar, collection: "response", partOf: KindEvent},
	KindChannel:      {area: AreaMessages, collection: "channels", field: "channel"},
	KindDM:           {area: AreaMessages, collection: "dms", field: "dm"},
	KindMessage:      {area: AreaMessages, collection: "messages", field: "message"},
	KindPin:          {area: AreaMessages, collection: "pin", partOf: KindMessage},
	KindReaction:     {area: AreaMessages, collection: "reactions", partOf: KindMessage},
	KindDoc:          {area: AreaDocs, collection: "docs", field: "doc"},
	KindNote:         {area: AreaNotes, collection: "notes", field: "note"},
	KindSheet:        {area: AreaSheets, collection: "sheets", field: "sheet"},
	KindSheetRow:     {area: AreaSheets, collection: "rows", partOf: KindSheet},
	KindDrive:        {area: AreaDrive, collection: "drives"},
	KindFile:         {area: AreaDrive, collection: "files", field: "file"},
	KindCodeSession:  {area: AreaCode, collection: "sessions", field: "session"},
	KindRepository:   {area: AreaUpstream, collection: "repositories"},
	KindSourceCode:   {area: AreaUpstream},
	KindAppTool:      {collection: "app-tools"}, // an app may work in any area, or in none
}

// Kinds lists the kinds of item in an area.
func (a Area) Kinds() (in []Kind) {
	for kind, facts := range kinds {
		if facts.area == a {
			in = append(in, kind)
		}
	}
	slices.Sort(in)
	return in
}

// Whole is the kind of item that this kind is a part of, such as the message of a reaction, or else itself.
func (k Kind) Whole() Kind {
	if whole := kinds[k].partOf; whole != "" {
		return whole
	}
	return k
}

// Operation is one thing that can be done to one kind of item. Each route declares its own. That of an
// imported route lacks what its path does not show.
type Operation struct {
	Area Area
	Kind Kind
	Verb Verb
}

// Action is what the operation does to its area.
func (o Operation) Action() Action {
	return o.Verb.Action()
}

// On returns the operation that does this to a kind of item, as in Update.On(KindTask).
func (v Verb) On(kind Kind) Operation {
	return Operation{kinds[kind].area, kind, v}
}

// Docs, notes and sheets are files too, so a change to a file may be a change to one of them.
var fileOperations = map[Operation][]Operation{
	Update.On(KindFile): {Update.On(KindDoc), Update.On(KindNote), Update.On(KindSheet)},
	Delete.On(KindFile): {Delete.On(KindDoc), Delete.On(KindNote), Delete.On(KindSheet)},
}

// Includes lists the operations of other areas that this one can amount to.
func (o Operation) Includes() []Operation {
	if o.Kind != KindFile {
		return nil
	}
	return fileOperations[o]
}

// Serves reports whether this operation can be a step on the way to another: a read in the same area, or
// the same thing done to a doc's, note's or sheet's file. Events are listed only to be shown, as clashes are.
func (o Operation) Serves(goal Operation) bool {
	if o == List.On(KindEvent) {
		return false
	}
	if o.Action() != ActionRead {
		return slices.Contains(o.Includes(), goal)
	}
	return o.Area == goal.Area || o.Kind == KindFile && o.Verb == Get && slices.Contains(fileAreas, goal.Area)
}

var fileAreas = []Area{AreaDocs, AreaNotes, AreaSheets}

// HoldsContent is false for the kinds that only say where things are, or what became of a request.
func (k Kind) HoldsContent() bool {
	return !slices.Contains([]Kind{KindBoard, KindChannel, KindDM, KindMailbox, KindMailSend, KindDrive, KindFile, KindRepository}, k)
}

// OperationOfRoute returns the operation of the table's route with this name.
func OperationOfRoute(name string) (op Operation, ok bool) {
	for _, route := range routeTable {
		if route.Name == name {
			return route.Operation, true
		}
	}
	return op, false
}

// IsAssumed reports whether the table has only assumed routes for the operation.
func (o Operation) IsAssumed() bool {
	has := func(evidence Evidence) bool {
		return slices.ContainsFunc(routeTable, func(r *Route) bool { return r.Operation == o && r.Evidence == evidence })
	}
	return has(Assumed) && !has(Published)
}

// Possible lists everything that an imported route with this operation could do. Only a change that the
// table has too is taken at its word. A read could give anything in its area, and any other change could
// reach anything there, as deleting a board deletes its tasks.
func (o Operation) Possible(mutates bool) (possible []Operation) {
	if mutates && slices.ContainsFunc(routeTable, func(r *Route) bool { return r.Operation == o && r.Mutates }) {
		return []Operation{o}
	}
	kinds := o.Area.Kinds()
	if o.Area == AreaDrive {
		kinds = append(kinds, KindDoc, KindNote, KindSheet)
	}
	if o.Verb != "" && mutates == (o.Action() != ActionRead) {
		possible = append(possible, o) // first, since the audit log names the first
	}
	for _, verb := range Verbs {
		for _, kind := range kinds {
			if op := verb.On(kind); mutates == (verb.Action() != ActionRead) && op != o && (verb != Send || kind == KindMail || kind == KindMessage) {
				possible = append(possible, op)
			}
		}
	}
	return possible
}
