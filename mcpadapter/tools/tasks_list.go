package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const defaultTasksPerPage = 100

type listTasksInput struct {
	onBoard
	Query         string `json:"query,omitzero" jsonschema:"Phrase in title or description."`
	StatusID      string `json:"status_id,omitzero" jsonschema:"Name or id."`
	AssigneeEmail string `json:"assignee_email,omitzero"`
	taskStates
	Label    string `json:"label,omitzero"`
	Priority string `json:"priority,omitzero" enum:"none,low,medium,high,urgent"`
	Limit    int    `json:"limit,omitzero" min:"1" max:"1000"`
	Cursor   string `json:"cursor,omitzero"`
}

type taskList struct {
	Tasks []taskRow `json:"tasks"`
	listEnd
	URL string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "list_tasks",
	Description: "A board's tasks, 100 a page, without descriptions. If complete is false, more may match.",
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       1,
	MoreCalls:   "On a board that may be longer than Coline's lists: one for each status, and more for a status that is.",
	Examples: []string{
		"show the tasks on a board", "what is in the backlog", "list open bugs in this project", "which tickets are in progress",
		"everything in the review column", "what is left in the sprint", "completed issues on the design board",
		"filter cards by status or assignee", "what is the team working on", "unassigned or urgent tasks on the roadmap",
		"all tickets on the marketing board", "how many tasks are still open", "which items are done or blocked",
	},
}, func(ctx context.Context, call *toolkit.Call, in listTasksInput) (taskList, error) {
	page, err := toolkit.PageAt(in.Cursor, cmp.Or(in.Limit, defaultTasksPerPage))
	if err != nil {
		return taskList{}, err
	}
	states, err := in.parse(ctx, call, in.Workspace, "all")
	if err != nil {
		return taskList{}, err
	}
	return withBoard(ctx, call, &in.onBoard, func() (taskList, error) {
		found, err := in.list(ctx, call, states, page.End+1) // the extra task shows whether there is a next page
		if err != nil {
			return taskList{}, err
		}
		tasks, next, err := toolkit.CutChecked(found.Items, page, func(t *upstream.Task) string { return t.ID })
		if err != nil {
			return taskList{}, err
		}
		list := taskList{in.rows(ctx, call, tasks), endAt(next), call.Coline.Link(upstream.BoardLink, in.Workspace, in.BoardID)}
		if list.Note = states.note; next == "" && found.MayBeCut {
			list.leaveOut("Coline lists only so many tasks at once, and may have left out more. Narrow the list by status_id, assignee_email or query.")
		}
		return list, nil
	})
})

// list returns the matching tasks, and stops once it has enough. Their order does not depend on how many that is.
func (in *listTasksInput) list(ctx context.Context, call *toolkit.Call, states stateFilter, enough int) (upstream.Listing[upstream.Task], error) {
	filter, err := in.filter(ctx, call)
	if err != nil {
		return upstream.Listing[upstream.Task]{}, err
	}
	label := words.Searchable(words.Query(in.Label))
	takes := func(t *upstream.Task) bool {
		return states.takes(t) && (in.Priority == "" || cmp.Or(t.Priority, "none") == in.Priority) &&
			(label == "" || slices.ContainsFunc(t.Labels, func(l string) bool { return words.Searchable(l) == label }))
	}
	others := func(t upstream.Task) bool { return !takes(&t) }
	if phrase := words.Query(in.Query); phrase != "" {
		found, err := in.withPhrase(ctx, call, filter, phrase)
		found.Items = slices.DeleteFunc(found.Items, others)
		return found, err
	}
	if states.takesAll() && in.Priority == "" && label == "" {
		filter.Limit = enough
	}
	list, err := call.Coline.Tasks(ctx, in.Workspace, in.BoardID, filter)
	if err == nil {
		err = list.Extend(ctx, upstream.TaskSearch[upstream.Task]{
			Wants: states.statuses(), Probes: probesPerSearch,
			Enough: func(found []upstream.Task) bool { return len(slices.DeleteFunc(slices.Clone(found), others)) >= enough },
		})
	}
	list.Items = slices.DeleteFunc(list.Items, others)
	return list.Listing, err
}

func (in *listTasksInput) withPhrase(ctx context.Context, call *toolkit.Call, filter upstream.TaskFilter, phrase string) (upstream.Listing[upstream.Task], error) {
	list, err := call.Coline.TaskDetails(ctx, in.Workspace, in.BoardID, filter)
	if err == nil {
		err = list.ExtendByWords(ctx, true, phrase)
	}
	terms := words.Terms{words.Searchable(phrase)}
	found := where(list.Items, func(t upstream.TaskDetail) bool { return terms.In(t.Title) || terms.In(t.Description) })
	return upstream.Listing[upstream.Task]{Items: convert(found, func(t upstream.TaskDetail) upstream.Task { return t.Task }), MayBeCut: list.MayBeCut}, err
}

func (in *listTasksInput) filter(ctx context.Context, call *toolkit.Call) (filter upstream.TaskFilter, err error) {
	var lookups []func() error
	if in.StatusID != "" {
		lookups = append(lookups, func() (err error) {
			filter.StatusID, err = in.statusID(ctx, call, in.StatusID)
			return err
		})
	}
	if in.AssigneeEmail != "" {
		lookups = append(lookups, func() error {
			ids, err := memberIDs(ctx, call, in.Workspace, "assignee_email", []string{in.AssigneeEmail})
			if err == nil {
				filter.AssigneeID = ids[0]
			}
			return err
		})
	}
	err = fanout.All(lookups...)
	return filter, err
}
