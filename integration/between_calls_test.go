package integration

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestClosingAPageOfTasksSkipsNone(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{}).connect(sandbox.Ada)
	open := onEngineering.with("filter", "open", "limit", 1)
	first := result[taskList](ada, "list_tasks", open)
	next := open.with("cursor", first.NextCursor)
	second := result[taskList](ada, "list_tasks", next)
	ada.call("update_task", inAcme.with("task_id", first.Tasks[0].Identifier, "status_id", "done"))
	ada.refused("list_tasks", next, "the list has changed", "Leave cursor out")
	equal(t, "the first open task", result[taskList](ada, "list_tasks", open).Tasks[0].Identifier, second.Tasks[0].Identifier)
}

func TestADescriptionSeenInPartIsNotWrittenBack(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, other := s.connect(sandbox.Ada), s.connect(sandbox.Ada)

	snippet, task := strings.Repeat("Check the logs first. ", 7), onEngineering.with("task_id", sandbox.LoginBugTask)
	other.call("update_task", task.with("description", snippet+"Then call the vendor."))
	ada.refused("update_task", task.with("description", snippet+"Mine."), "text that you have not seen", "Then call the vendor.")
	ada.call("update_task", task.with("description", snippet+"Then call the supplier."))

	agenda, event := strings.Repeat("An item of the agenda. ", 4000)+"The end.", inAcme.with("event_id", sandbox.DentistEvent)
	other.call("update_event", event.with("description", agenda))
	var read, cursor string
	for more := true; more; more = cursor != "" {
		ada.refused("update_event", event.with("description", "Short"), "not read all of it")
		part := result[struct {
			Description string `json:"description"`
			NextCursor  string `json:"next_cursor"`
		}](ada, "get_event", event.with("cursor", cursor))
		read, cursor = read+part.Description, part.NextCursor
	}
	equal(t, "whether the parts make the agenda", read == agenda, true)
	ada.call("update_event", event.with("description", "Short"))
}

func TestARetryKnowsABoardWhoseNameLooksLikeAnID(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	const name = "Roadmap-2031-Q1"
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/taskboards") {
			return false
		}
		boards := httptest.NewRecorder()
		s.tap.next.ServeHTTP(boards, r)
		w.Header().Set("Content-Type", "application/json")
		_, _ = strings.NewReplacer("Engineering", name).WriteString(w, boards.Body.String())
		return true
	})
	ada, task := s.connect(sandbox.Ada), inAcme.with("board_id", name, "title", "Once", "client_request_id", "one")
	ada.call("create_task", task)
	contains(t, ada.call("create_task", task), `"repeat":true`)
}
