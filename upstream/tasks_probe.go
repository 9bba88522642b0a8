package upstream

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// probesPerCheck is how many probes must find nothing new before a list in doubt counts as whole.
const probesPerCheck = 4

// probe looks past the cap of a list that statuses cannot shorten. Hidden tasks resemble the known ones, so it
// asks for the assignees, words and characters of those, until each known task has been in a list that was
// not cut. It reports whether any list had room to show a hidden task.
func (l *TaskList[T]) probe(ctx context.Context, long TaskFilter, length int, left *int, search TaskSearch[T]) (telling bool, err error) {
	covered, tried := map[string]bool{}, map[TaskFilter]bool{}
	for *left > 0 && !l.hasEnough(search) {
		var tasks []*Task
		for i := range l.Items {
			if task := l.brief(&l.Items[i]); long.StatusID == "" || task.Status.ID == long.StatusID {
				tasks = append(tasks, task)
			}
		}
		filter, ok := nextProbe(long, tasks, length, covered, tried)
		if !ok {
			break
		}
		tried[filter] = true
		*left--
		found, err := l.read(ctx, filter)
		if err != nil {
			return false, err
		}
		if l.add(found); len(found) < length {
			for i := range found {
				covered[l.brief(&found[i]).ID], telling = true, true
			}
		}
	}
	return telling, nil
}

// nextProbe narrows a filter so that it matches the most tasks not yet covered, and leaves room for hidden ones.
// The first probe matches the last task, which those beyond the cap resemble most.
func nextProbe(long TaskFilter, tasks []*Task, length int, covered map[string]bool, tried map[TaskFilter]bool) (TaskFilter, bool) {
	matches, uncovered := map[TaskFilter]int{}, map[TaskFilter]int{}
	for i, task := range tasks {
		for filter := range narrowings(long, task) {
			matches[filter]++
			switch {
			case covered[task.ID]:
			case len(tried) == 0 && i == len(tasks)-1:
				uncovered[filter] += length
			default:
				uncovered[filter]++
			}
		}
	}
	maps.DeleteFunc(uncovered, func(filter TaskFilter, _ int) bool { return tried[filter] || matches[filter] > length*2/3 })
	if len(uncovered) == 0 {
		return TaskFilter{}, false
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(uncovered)), func(a, b TaskFilter) int {
		return cmp.Or(cmp.Compare(uncovered[a], uncovered[b]), cmp.Compare(a.AssigneeID, b.AssigneeID), cmp.Compare(a.Words, b.Words))
	}), true
}

// narrowings are the filters, one step narrower than long, that match a task. Single letters are left out:
// nearly every description has them.
func narrowings(long TaskFilter, task *Task) map[TaskFilter]bool {
	filters := map[TaskFilter]bool{}
	if filter := long; long.AssigneeID == "" {
		for _, assignee := range task.Assignees {
			filter.AssigneeID = assignee.ID
			filters[filter] = true
		}
	}
	if filter := long; long.Words == "" {
		for word := range strings.FieldsFuncSeq(task.Title, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			filter.Words = word
			filters[filter] = true
		}
		for _, r := range task.Title {
			if filter.Words = string(r); unicode.IsDigit(r) || unicode.Is(unicode.Han, r) {
				filters[filter] = true
			}
		}
	}
	return filters
}
