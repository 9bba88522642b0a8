package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// readsToOpenWorkspace covers its members, its boards and one list.
	readsToOpenWorkspace = 3
	// usualRowsPerPage is how many a result has room for, at 260 tokens each.
	usualRowsPerPage = fit.RoomTokens / 260
)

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
}

var _ = define(toolkit.Spec{
	Name:        "list_my_tasks",
	Description: "A person's tasks on all boards, soonest due first; by default the open ones.",
	Does:        toolkit.Does(upstream.List, upstream.KindTask),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	MoreCalls:   "One for each board. Without workspace: one to list them, and one for each workspace. For due dates without time_zone: two an hour, to find the person's zone.",
	Examples: []string{
		"my tasks", "what is assigned to me", "what is on my plate", "show my to-do list", "what should I work on next",
		"what do I have due this week", "am I late on anything", "my overdue tickets", "what is a colleague working on",
		"someone's workload across all boards", "my open issues and action items", "upcoming deadlines", "what do I need to do today",
		"what am I responsible for", "what is due today", "pending work I still owe",
	},
}, func(ctx context.Context, call *toolkit.Call, in listMyTasksInput) (myTaskList, error) {
	round := myTasksRound{in: in, began: time.Now()}
	err := round.begin(ctx, call)
	if err == nil {
		err = round.read(ctx, call)
	}
	if err != nil {
		return myTaskList{}, err
	}
	return round.page()
})

// myTasksProgress is what the cursor holds.
type myTasksProgress struct {
	// Arguments is their fingerprint.
	Arguments string        `json:"a"`
	Parts     []myTasksPart `json:"l"`
	// Gap means that an earlier page left something out for good.
	Gap bool `json:"g,omitzero"`
}

// myTasksPart is some boards of a workspace that have tasks still to give.
type myTasksPart struct {
	Workspace string `json:"w"`
	// Boards is empty for all of them.
	Boards string `json:"b,omitzero"`
	// After is the order of the last task that was given from these boards, if any was.
	After string `json:"o,omitzero"`
}

// myTasksRound is one call's work. Its tasks are given in order, over several pages if need be, before other
// boards are read.
type myTasksRound struct {
	myTasksProgress
	in     listMyTasksInput
	began  time.Time
	states stateFilter

	rows []myTaskRow
	// scans are the parts that were read, and later those that were not.
	scans []myTasksScan
	later []myTasksPart
	// end is complete unless this page or an earlier one has left something out for good.
	end listEnd
}

type myTasksScan struct {
	myTasksPart
	all   boardSets
	tasks []foundTask
}

func (r *myTasksRound) begin(ctx context.Context, call *toolkit.Call) error {
	in := r.in
	slug, err := toolkit.WorkspaceSlug(ctx, call.Coline, in.Workspace)
	if err != nil {
		return err
	}
	arguments := fingerprint(slug, strings.ToLower(cmp.Or(in.AssigneeEmail, "me")), cmp.Or(in.Filter, "open"), in.DueBefore, in.TimeZone)
	switch {
	case in.Cursor == "":
		slugs, err := slugsOrAll(ctx, call, slug)
		if err != nil || len(slugs) == 0 {
			return err
		}
		r.Arguments, r.Parts = arguments, convert(slugs, func(slug string) myTasksPart { return myTasksPart{Workspace: slug} })
	case !decodeCursor(in.Cursor, &r.myTasksProgress) || len(r.Parts) == 0:
		return toolkit.BadCursor(in.Cursor)
	case r.Arguments != arguments:
		return toolkit.Refuse("cursor: it belongs to another list. Pass the same arguments, or leave cursor out.")
	}
	r.states, err = in.parse(ctx, call, r.Parts[0].Workspace, "open")
	return err
}

// read fails only if no workspace could be read.
func (r *myTasksRound) read(ctx context.Context, call *toolkit.Call) error {
	var failure, stranger error
	outOfReads := false
	r.end.Complete = !r.Gap
	for i, part := range r.Parts {
		outOfReads = i > 0 && call.ReadsLeft() < readsToOpenWorkspace
		if outOfReads || part.After == "" && r.Parts[0].After != "" {
			r.later = append(r.later, part)
			continue
		}
		userIDs, err := memberIDs(ctx, call, part.Workspace, "assignee_email", []string{cmp.Or(r.in.AssigneeEmail, "me")})
		if errors.Is(err, errNotAMember) {
			stranger = cmp.Or(stranger, err)
			continue
		} else if err == nil {
			err = r.readPart(ctx, call, part, userIDs[0])
		}
		switch failure = cmp.Or(failure, err); {
		case err == nil:
		case toolkit.Forbidden(err):
			r.end.withhold("Tasks in "+part.Workspace, err)
		case isLasting(err):
			r.end.leaveOut("The workspace %s is left out. %s", part.Workspace, toolkit.Explain(err).Message)
		default:
			r.later = append(r.later, part)
			r.end.Note.Add("The workspace %s could not be read; next_cursor tries it again. %s", part.Workspace, toolkit.Explain(err).Message)
		}
	}
	switch {
	case len(r.scans) > 0, outOfReads, len(r.later) > 0 && (isLasting(failure) || toolkit.Forbidden(failure)):
		return nil
	case r.in.Cursor != "":
		return failure
	}
	return cmp.Or(failure, stranger)
}

func (r *myTasksRound) readPart(ctx context.Context, call *toolkit.Call, part myTasksPart, userID string) error {
	scan := assigneeScan{workspace: part.Workspace, userID: userID, began: r.began, boards: part.Boards, statuses: r.states.statuses()}
	// A small limit asks for the most pressing tasks, and so for as many boards as can be read.
	if part.After == "" && r.states.takesAllOpen() && cmp.Or(r.in.Limit, defaultTasksPerPage) >= defaultTasksPerPage {
		scan.pageSize = usualRowsPerPage
	}
	found, all, err := scan.run(ctx, call)
	if err != nil {
		return err
	}
	if len(found.unread) > 0 {
		r.later = append(r.later, myTasksPart{part.Workspace, all.write(found.unread), part.After})
	}
	r.end.Complete = r.end.Complete && len(found.cut) == 0
	if gaps := found.gaps(); gaps != "" {
		r.end.Note.Add("In %s: %s", part.Workspace, gaps)
	}
	tasks := slices.DeleteFunc(found.tasks, func(t foundTask) bool { return !r.states.takes(&t.Task) || orderByDue(&t.Task) <= part.After })
	r.scans = append(r.scans, myTasksScan{part, all, tasks})
	for i, row := range boardTaskRows(ctx, call, part.Workspace, tasks) {
		r.rows = append(r.rows, myTaskRow{row, part.Workspace, orderByDue(&tasks[i].Task)})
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

func (r *myTasksRound) page() (_ myTaskList, err error) {
	slices.SortFunc(r.rows, func(a, b myTaskRow) int { return cmp.Compare(a.order, b.order) })
	shown := r.rows[:min(len(r.rows), cmp.Or(r.in.Limit, defaultTasksPerPage))]
	shown = append([]myTaskRow{}, shown[:fit.Fill(fit.NewRoom(fit.RoomTokens), shown)]...)
	r.Parts, r.Gap = nil, !r.end.Complete
	for _, scan := range r.scans {
		if left := where(scan.tasks, func(t foundTask) bool { return orderByDue(&t.Task) > shown[len(shown)-1].order }); len(left) > 0 {
			boards := convert(left, func(t foundTask) *upstream.Board { return t.board })
			r.Parts = append(r.Parts, myTasksPart{scan.Workspace, scan.all.write(boards), max(scan.After, shown[len(shown)-1].order)})
		}
	}
	if unopened := where(r.later, func(part myTasksPart) bool { return part.Boards == "" }); len(unopened) > 0 {
		r.end.Note.Add("Not on this page: the workspaces %s.", excerpt(strings.Join(convert(unopened, func(part myTasksPart) string { return part.Workspace }), ", ")))
	}
	if len(r.later) > 0 {
		r.end.Note.Add("Later pages may hold tasks that are due sooner.")
	}
	if r.Gap && r.end.Note == "" {
		r.end.Note.Add("An earlier page says what is left out.")
	}
	r.end.Note.AddOnce(string(r.states.note))
	if r.Parts = append(r.Parts, r.later...); len(r.Parts) > 0 {
		r.end.Complete = false
		r.end.NextCursor, err = encodeCursor(r.myTasksProgress)
	}
	return myTaskList{shown, r.end}, err
}
