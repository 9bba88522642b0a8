package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

// readsToOpenWorkspace covers its members, its boards and one list.
const readsToOpenWorkspace = 3

type listMyTasksInput struct {
	Workspace     string `json:"workspace,omitzero" jsonschema:"Default: all."`
	AssigneeEmail string `json:"assignee_email,omitzero" jsonschema:"Default: me."`
	taskStates
	Limit  int    `json:"limit,omitzero" min:"1" max:"1000"`
	Cursor string `json:"cursor,omitzero" max:"100000"`
}

type myTaskList struct {
	Tasks []myTaskRow `json:"tasks"`
	listEnd
}

type myTaskRow struct {
	boardTaskRow
	Workspace string `json:"workspace"`

	order string
	board *upstream.Board
}

var _ = define(toolkit.Spec{
	Name:        "list_my_tasks",
	Title:       "List my tasks",
	Description: "A person's tasks on all boards, soonest due first; by default the open ones.",
	Does:        toolkit.Does(upstream.List, upstream.KindTask),
	Hints:       toolkit.Reads,
	Listed:      toolkit.AtMCP,
	Calls:       1,
	MoreCalls:   "One for each board. Without workspace: one to list them, and one for each workspace.",
	Examples: []string{
		"my tasks", "what is assigned to me", "what is on my plate", "show my to-do list", "what should I work on next",
		"what do I have due this week", "am I late on anything", "my overdue tickets", "what is a colleague working on",
		"someone's workload across all boards", "my open issues and action items", "upcoming deadlines", "what do I need to do today",
		"what am I responsible for", "what is due today", "pending work I still owe",
	},
}, func(ctx context.Context, call *toolkit.Call, in listMyTasksInput) (myTaskList, error) {
	states, err := in.parse("open")
	if err != nil {
		return myTaskList{}, err
	}
	progress, err := in.progress(ctx, call)
	if err != nil {
		return myTaskList{}, err
	}
	round := myTasksRound{myTasksProgress: progress, in: in, states: states, sets: map[string]boardSets{}}
	if err := round.read(ctx, call); err != nil {
		return myTaskList{}, err
	}
	return round.page()
})

// myTasksProgress is what the cursor holds. A round is the boards that one call can read. Its tasks are given in
// order, over several pages if need be, before the next round begins.
type myTasksProgress struct {
	// Arguments is their fingerprint.
	Arguments string         `json:"a"`
	Places    []myTasksPlace `json:"p"`
	// After is the order of the last task given, while a round has more.
	After string `json:"o,omitzero"`
	// Gap means that an earlier page left something out for good.
	Gap bool `json:"g,omitzero"`
}

// myTasksPlace is where the list stands in one workspace.
type myTasksPlace struct {
	Workspace string `json:"w"`
	Begun     bool   `json:"b,omitzero"`
	// Unread are the boards of later rounds, and More those with more tasks in this one.
	Unread string `json:"u,omitzero"`
	More   string `json:"m,omitzero"`
}

func (in listMyTasksInput) progress(ctx context.Context, call *toolkit.Call) (progress myTasksProgress, err error) {
	slug, err := toolkit.WorkspaceSlug(ctx, call.Coline, in.Workspace)
	if err != nil {
		return progress, err
	}
	arguments := fingerprint(slug, strings.ToLower(cmp.Or(in.AssigneeEmail, "me")), cmp.Or(in.Filter, "open"), in.DueBefore, in.TimeZone)
	if in.Cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(in.Cursor)
		if err != nil || json.Unmarshal(decoded, &progress) != nil || len(progress.Places) == 0 {
			return progress, toolkit.BadCursor(in.Cursor)
		}
		if progress.Arguments != arguments {
			return progress, toolkit.Refuse("cursor: it belongs to another list. Pass the same arguments, or leave cursor out.")
		}
		return progress, nil
	}
	slugs, err := slugsOrAll(ctx, call, slug)
	return myTasksProgress{Arguments: arguments, Places: convert(slugs, func(slug string) myTasksPlace { return myTasksPlace{Workspace: slug} })}, err
}

// myTasksRound is one call's work.
type myTasksRound struct {
	myTasksProgress
	in     listMyTasksInput
	states stateFilter

	rows []myTaskRow
	sets map[string]boardSets
	note toolkit.Note
}

// read fails only if no workspace could be read.
func (r *myTasksRound) read(ctx context.Context, call *toolkit.Call) error {
	var failure, stranger error
	read, waiting := 0, false
	for i := range r.Places {
		at := &r.Places[i]
		if r.After != "" && at.More == "" || i > 0 && r.After == "" && call.ReadsLeft() < readsToOpenWorkspace {
			waiting = true
			continue
		}
		userID, err := r.assignee(ctx, call, at.Workspace)
		if err == nil && userID == "" {
			stranger = cmp.Or(stranger, r.unknownAssignee(ctx, call, at.Workspace))
			*at = myTasksPlace{Begun: true}
			continue
		}
		if err == nil {
			err = r.readWorkspace(ctx, call, at, userID)
		}
		switch failure = cmp.Or(failure, err); {
		case err == nil:
			read++
		case toolkit.Forbidden(err):
			r.note.LeftOut("Tasks in "+at.Workspace, err)
			r.Gap, *at = true, myTasksPlace{Begun: true}
		case isLasting(err):
			r.note.Add("The workspace %s is left out. %s", at.Workspace, toolkit.Explain(err).Message)
			r.Gap, *at = true, myTasksPlace{Begun: true}
		case r.After != "":
			return err // the order of this round depends on every part of it
		default:
			r.note.Add("The workspace %s could not be read; next_cursor tries it again. %s", at.Workspace, toolkit.Explain(err).Message)
		}
	}
	switch {
	case read > 0 || waiting:
		return nil
	case r.in.Cursor != "":
		return failure
	}
	return cmp.Or(failure, stranger)
}

// assignee is empty if they are not a member of the workspace.
func (r *myTasksRound) assignee(ctx context.Context, call *toolkit.Call, workspace string) (string, error) {
	if typed := r.in.AssigneeEmail; typed != "" && !isMe(typed) {
		members, err := rosterWithEmails(ctx, call, workspace, []string{typed})
		return cmp.Or(members.withEmail(typed), &upstream.Person{}).ID, err
	}
	return call.Coline.PersonID(), nil
}

func (r *myTasksRound) unknownAssignee(ctx context.Context, call *toolkit.Call, workspace string) error {
	members, _ := call.Coline.Members(workspace).Recent(ctx) // they were just read
	return toolkit.Refuse("assignee_email: %s is not the email of a teammate.%s find_people lists them.",
		suggest.Quote(r.in.AssigneeEmail), roster(members).didYouMean(r.in.AssigneeEmail, roster(members).emails()))
}

func (r *myTasksRound) readWorkspace(ctx context.Context, call *toolkit.Call, at *myTasksPlace, userID string) error {
	scan := assigneeScan{workspace: at.Workspace, userID: userID, boards: cmp.Or(at.More, at.Unread), statuses: r.states.statuses()}
	found, err := scan.run(ctx, call)
	if err != nil {
		return err
	}
	if at.More != "" && at.Unread != "" {
		later, err := found.sets.read(at.Unread)
		if err != nil {
			return err
		}
		found.unread = append(found.unread, later...)
	}
	*at = myTasksPlace{Workspace: at.Workspace, Begun: true, Unread: found.rest()}
	r.sets[at.Workspace], r.Gap = found.sets, r.Gap || len(found.cut) > 0
	if gaps := found.gaps(); gaps != "" {
		r.note.Add("In %s: %s", at.Workspace, gaps)
	}
	tasks := slices.DeleteFunc(found.tasks, func(t boardTask) bool { return !r.states.takes(&t.Task) || orderByDue(&t.Task) <= r.After })
	for i, row := range boardTaskRows(ctx, call, at.Workspace, tasks) {
		r.rows = append(r.rows, myTaskRow{row, at.Workspace, orderByDue(&tasks[i].Task), tasks[i].board})
	}
	return nil
}

var prioritiesFirstToLast = []string{"urgent", "high", "medium", "low"}

// orderByDue sorts as text: the soonest due first, then the most urgent.
func orderByDue(t *upstream.Task) string {
	due := "never"
	if at := dueAt(t); !at.IsZero() {
		due = at.Format(time.RFC3339)
	}
	urgency := slices.Index(prioritiesFirstToLast, t.Priority)
	if urgency < 0 {
		urgency = len(prioritiesFirstToLast)
	}
	return due + strconv.Itoa(urgency) + t.ID
}

func (r *myTasksRound) page() (myTaskList, error) {
	slices.SortFunc(r.rows, func(a, b myTaskRow) int { return cmp.Compare(a.order, b.order) })
	shown := r.rows[:min(len(r.rows), cmp.Or(r.in.Limit, defaultTasksPerPage))]
	shown = append([]myTaskRow{}, shown[:fit.Fill(fit.NewRoom(fit.RoomTokens), shown)]...)
	more := map[string][]*upstream.Board{}
	for _, row := range r.rows[len(shown):] {
		more[row.Workspace] = append(more[row.Workspace], row.board)
	}
	if r.After = ""; len(more) > 0 {
		r.After = shown[len(shown)-1].order
	}
	var unopened []string
	for i := range r.Places {
		at := &r.Places[i]
		if at.More = r.sets[at.Workspace].write(more[at.Workspace]); !at.Begun {
			unopened = append(unopened, at.Workspace)
		}
	}
	if unopened != nil {
		r.note.Add("Not on this page: the workspaces %s.", excerpt(strings.Join(unopened, ", ")))
	}
	r.Places = slices.DeleteFunc(r.Places, func(at myTasksPlace) bool { return at.Begun && at.Unread == "" && at.More == "" })
	if slices.ContainsFunc(r.Places, func(at myTasksPlace) bool { return !at.Begun || at.Unread != "" }) {
		r.note.Add("Later pages may hold tasks that are due sooner.")
	}
	if r.Gap && r.note == "" {
		r.note.Add("An earlier page says what is left out.")
	}
	list := myTaskList{shown, listEnd{Complete: len(r.Places) == 0 && !r.Gap, Note: r.note}}
	if len(r.Places) == 0 {
		return list, nil
	}
	encoded, err := json.Marshal(r.myTasksProgress)
	list.NextCursor = base64.RawURLEncoding.EncodeToString(encoded)
	return list, err
}
