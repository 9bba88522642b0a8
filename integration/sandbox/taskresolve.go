package sandbox

import (
	"cmp"
	"strings"
)

// resolveTasks has the fields of the hosted find_task, since the route's own are not published.
func (c *call) resolveTasks() (any, error) {
	in := struct {
		Reference string `json:"reference"`
		Limit     int    `json:"limit"`
	}{Limit: 5}
	if err := cmp.Or(c.decode(&in), required("reference", in.Reference), c.checkLimit(in.Limit)); err != nil {
		return nil, err
	}
	matches := filter(c.visibleTasks(), func(t *task) bool {
		return strings.EqualFold(t.key(), in.Reference) || containsAllWords(t.title, in.Reference)
	})
	return named[[]nestedTask]{"matches": transform(matches[:min(len(matches), in.Limit)], (*task).nested)}, nil
}
