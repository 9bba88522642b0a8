package upstream

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/fanout"
)

// TaskFilter selects tasks on a board. Empty texts select all.
type TaskFilter struct {
	Words, StatusID, AssigneeID string
	// Limit is how many tasks are enough. Zero asks for all.
	Limit int
	// Eager tries a limit over the published one at once, to settle that before many lists need it.
	Eager bool
}

// tasksReply holds a [Task] or a [TaskDetail] for each task.
type tasksReply[T any] struct {
	Tasks []T `json:"tasks"`
}

// TaskList holds a board's tasks, each a [Task] or a [TaskDetail]. Coline's lists have no cursor and no total,
// and end at a cap that is not published, so a long one is put together from shorter ones by [TaskList.Extend].
type TaskList[T any] struct {
	Listing[T]
	// Full means that the first list was as long as Coline's lists are known to get.
	Full bool
	// Proven means that the first list was whole for certain, because Coline has given longer ones.
	Proven bool

	taskSource[T]
	filter TaskFilter
	seen   map[string]bool
}

// taskSource is a board, and the form in which its tasks are read.
type taskSource[T any] struct {
	session            *Session
	workspace, boardID string
	route              typedRoute[none, tasksReply[T]]
	brief              func(*T) *Task
}

// Tasks makes one list of a board's tasks, without the cost of decoding their descriptions.
func (s *Session) Tasks(ctx context.Context, workspace, boardID string, filter TaskFilter) (*TaskList[Task], error) {
	return taskSource[Task]{s, workspace, boardID, routeBriefTasks, func(t *Task) *Task { return t }}.list(ctx, filter)
}

// TaskDetails makes one list of a board's tasks in full.
func (s *Session) TaskDetails(ctx context.Context, workspace, boardID string, filter TaskFilter) (*TaskList[TaskDetail], error) {
	return taskSource[TaskDetail]{s, workspace, boardID, routeTasks, func(t *TaskDetail) *Task { return &t.Task }}.list(ctx, filter)
}

func (from taskSource[T]) list(ctx context.Context, filter TaskFilter) (l *TaskList[T], err error) {
	l = &TaskList[T]{taskSource: from, filter: filter}
	l.Items, err = l.read(ctx, filter)
	state := l.judge(l.Items)
	l.MayBeCut, l.Full, l.Proven = state >= inDoubt, state == full, state == provenWhole
	return l, err
}

func (l *TaskList[T]) judge(tasks []T) fullness {
	if l.filter.Limit > 0 && len(tasks) >= l.filter.Limit {
		return full
	}
	return l.session.client.listCap().judge(len(tasks))
}

// read asks for as many tasks as Coline is known to allow. It tries a limit over the published one only
// when a list needs it, and a refused limit only once.
func (l *TaskList[T]) read(ctx context.Context, filter TaskFilter) ([]T, error) {
	known, wanted := l.session.client.listCap(), cmp.Or(filter.Limit, largestLimit)
	get := func(limit int) ([]T, error) {
		data, err := fetch(ctx, l.session, l.route.at(l.workspace, l.boardID).paged(Paging{Limit: limit}).
			where("q", filter.Words).where("statusId", filter.StatusID).where("assigneeUserId", filter.AssigneeID))
		return data.Tasks, err
	}
	limit, mayRaise := known.limit(wanted)
	if mayRaise && filter.Eager {
		limit = wanted
	}
	tasks, err := get(limit)
	switch {
	case err == nil && limit > publishedLimit:
		known.learn(takesAnyLimit)
	case HasStatus(err, http.StatusBadRequest) && limit > publishedLimit:
		if tasks, err = get(publishedLimit); err == nil {
			known.learn(takesPublishedLimit)
		}
	case HasStatus(err, http.StatusBadRequest) && limit > 0:
		if tasks, err = get(0); err == nil {
			known.learn(takesNoLimit)
		}
	case mayRaise && len(tasks) == limit:
		if more, err := get(wanted); err == nil {
			tasks = more
			known.learn(takesAnyLimit)
		} else if HasStatus(err, http.StatusBadRequest) {
			known.learn(takesPublishedLimit)
		}
	}
	known.saw(len(tasks))
	for i := range tasks {
		l.brief(&tasks[i]).foldFlatFields()
	}
	notePlaces(l.session.client, l.workspace, l.boardID, &filter, tasks, l.brief)
	return tasks, err
}

// TaskSearch says how far [TaskList.Extend] goes.
type TaskSearch[T any] struct {
	// Board saves the read of its statuses. It must be fresh, or the tasks of a new status are missed.
	Board *Board
	// Wants leaves out statuses, if it is set. The list is then whole when the others are.
	Wants func(Status) bool
	// Probes is how many reads to spend on statuses that are over the cap by themselves. What they find
	// is added, but nothing shows that it is all.
	Probes int
	// Enough ends the search early, if it is set.
	Enough func(found []T) bool
}

// Extend adds the tasks that a list which may be cut lacks, and clears MayBeCut once it is whole. It reads
// a list for each status. The tasks that it had keep their places, even after an error.
func (l *TaskList[T]) Extend(ctx context.Context, search TaskSearch[T]) error {
	if !l.MayBeCut || l.hasEnough(search) {
		return nil
	}
	known, length := l.session.client.listCap(), len(l.Items)
	l.Full = l.judge(l.Items) == full // other lists may have shown the cap since
	name := strings.Join([]string{l.boardID, l.filter.StatusID, l.filter.AssigneeID, l.filter.Words}, "\n")
	if !l.Full && (l.filter.Words != "" || l.filter.AssigneeID != "" || l.filter.StatusID != "") && !known.clears(name, length) {
		// The whole board is likely to be longer, which settles the matter for good.
		if _, err := l.read(ctx, TaskFilter{}); err != nil {
			return err
		}
	}
	if !l.Full && known.clears(name, length) {
		l.MayBeCut = false
		return nil
	}
	statusless := slices.ContainsFunc(l.Items, func(t T) bool { return l.brief(&t).Status.ID == "" })
	long, err := l.splitByStatus(ctx, search, length)
	if err != nil {
		return err
	}
	probes, checking := search.Probes, !l.Full && len(l.Items) == length
	if checking {
		probes = max(probes, probesPerCheck)
	}
	telling := false
	for _, filter := range long {
		if telling, err = l.probe(ctx, filter, length, &probes, search); err != nil {
			return err
		}
	}
	switch {
	case len(l.Items) > length:
		known.found(length)
		// No filter finds the tasks that have no status, so the cap may hide more of them.
		l.MayBeCut = len(long) > 0 || statusless
	case len(long) == 0 || checking && telling:
		if l.MayBeCut = false; search.Wants == nil {
			known.passed(name, length)
		}
	}
	return nil
}

// ExtendByWords is for a caller that compares words itself, since Coline may tell "cafe" from "café". It leaves to
// Coline's filter only the part of a board that a list cannot show, and clears MayBeCut once no match can be
// missing. Each match holds the first of asks; the others only find more when that list is cut. If thorough, it
// spends reads on the statuses of a long board before it relies on the filter.
func (l *TaskList[T]) ExtendByWords(ctx context.Context, thorough bool, asks ...string) (err error) {
	if thorough {
		err = l.Extend(ctx, TaskSearch[T]{})
	}
	for i := 0; i < len(asks) && l.MayBeCut && err == nil; i++ {
		filter := l.filter
		filter.Words = asks[i]
		var narrower *TaskList[T]
		if narrower, err = l.list(ctx, filter); err == nil {
			err = narrower.Extend(ctx, TaskSearch[T]{})
		}
		l.add(narrower.Items)
		l.MayBeCut = narrower.MayBeCut || i > 0 || err != nil
	}
	return err
}

func (l *TaskList[T]) hasEnough(search TaskSearch[T]) bool {
	return l.filter.Limit > 0 && len(l.Items) >= l.filter.Limit || search.Enough != nil && search.Enough(l.Items)
}

// splitByStatus adds each status's tasks, and returns the filters whose lists may still be cut.
func (l *TaskList[T]) splitByStatus(ctx context.Context, search TaskSearch[T], length int) (long []TaskFilter, err error) {
	unsplit := []TaskFilter{l.filter}
	if l.filter.StatusID != "" {
		return unsplit, nil
	}
	board, lists := search.Board, map[TaskFilter]fanout.Outcome[[]T]{}
	if board == nil {
		directory := l.session.Boards(l.workspace)
		// Only a whole list needs fresh statuses. Those last seen are likely to give enough.
		if _, recent, ok := directory.cached(); ok && search.Enough != nil {
			if l.readEach(ctx, l.byStatus(BoardWithID(recent, l.boardID), search), lists); l.hasEnough(search) {
				return unsplit, nil
			}
		}
		boards, err := directory.Current(ctx)
		if err != nil {
			return nil, err
		}
		board = BoardWithID(boards, l.boardID)
	}
	if board == nil || len(board.Statuses) == 0 {
		return unsplit, nil
	}
	filters := l.byStatus(board, search)
	l.readEach(ctx, filters, lists)
	for _, filter := range filters {
		if err = cmp.Or(err, lists[filter].Err); len(lists[filter].Result) >= length {
			long = append(long, filter)
		}
	}
	return long, err
}

// byStatus gives a filter for each wanted status of a board, which may be nil.
func (l *TaskList[T]) byStatus(board *Board, search TaskSearch[T]) (filters []TaskFilter) {
	for _, status := range cmp.Or(board, &Board{}).Statuses {
		if filter := l.filter; search.Wants == nil || search.Wants(status) {
			filter.StatusID = status.ID
			filters = append(filters, filter)
		}
	}
	return filters
}

// readEach adds the tasks of the filters that lists lacks, and puts their outcomes there.
func (l *TaskList[T]) readEach(ctx context.Context, filters []TaskFilter, lists map[TaskFilter]fanout.Outcome[[]T]) {
	unread := slices.DeleteFunc(slices.Clone(filters), func(filter TaskFilter) bool { _, read := lists[filter]; return read })
	for i, outcome := range fanout.Each(unread, func(filter TaskFilter) ([]T, error) { return l.read(ctx, filter) }) {
		l.add(outcome.Result)
		lists[unread[i]] = outcome
	}
}

func (l *TaskList[T]) add(tasks []T) {
	if l.seen == nil {
		l.seen = make(map[string]bool, len(l.Items))
		for i := range l.Items {
			l.seen[l.brief(&l.Items[i]).ID] = true
		}
	}
	for i := range tasks {
		if id := l.brief(&tasks[i]).ID; !l.seen[id] {
			l.seen[id], l.Items = true, append(l.Items, tasks[i])
		}
	}
}
