package upstream

import (
	"strings"
	"testing"
)

func TestALongReplyTellsAMissingListFromAnEmptyOne(t *testing.T) {
	padding := `"other":"` + strings.Repeat("x", 20*usualItemSize) + `"`
	for list, want := range map[string]int{`"tasks":[{"id":"a"}]`: 1, `"tasks":[]`: 0, `"tasks":null`: -1, `"items":[{"id":"a"}]`: -1} {
		var reply tasksReply[Task]
		got := -1
		if decodeInto(&reply, &reply)([]byte("{" + list + "," + padding + "}")) {
			got = len(reply.Tasks)
		}
		if got != want {
			t.Errorf("%s gave %d tasks, want %d (-1 is unreadable)", list, got, want)
		}
	}
}
