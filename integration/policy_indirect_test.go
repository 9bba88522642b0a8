package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestRulesHoldForWhatIsShownOnTheSide(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: `policy {
			require_approval delete_task
			for person ` + sandbox.Ben + ` {
				hide list_events get_task list_workspaces
			}
			for person ` + sandbox.Chloe + ` {
				hide list_tasks
			}
		}`})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)

	t.Run("clashes", func(t *testing.T) {
		slot := inAcme.with("start", "2031-03-04T10:00:00Z", "end", "2031-03-04T11:00:00Z", "time_zone", "UTC")
		ada.call("create_event", slot.with("title", "Dentist"))
		contains(t, ada.call("create_event", slot.with("title", "Second")), "Dentist")
		ben.call("create_event", slot.with("title", "Interview"))
		created := ben.call("create_event", slot.with("title", "Second"))
		lacks(t, created, "Interview")
		contains(t, created, "Clashes are left out")
	})

	t.Run("a board's link", func(t *testing.T) {
		board := args{"id": s.SiteURL + "/acme#board/" + sandbox.EngineeringBoard}
		contains(t, ada.call("fetch", board), "login")
		s.connect(sandbox.Chloe).refused("fetch", board, "list_tasks", "turned off")
	})

	t.Run("lists of resources", func(t *testing.T) {
		listedFor := func(email string) (lists string) {
			token := s.signIn(email, "scope", "tools.read")
			for _, method := range []string{"resources/list", "resources/templates/list"} {
				lists += s.agentRPC(token, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q}`, method)).Body
			}
			return lists
		}
		contains(t, listedFor(sandbox.Ada), `"uri":"coline://workspaces"`, `"name":"task"`)
		bens := listedFor(sandbox.Ben)
		contains(t, bens, `"uri":"coline://guide"`, `"name":"taskboards"`)
		lacks(t, bens, `"uri":"coline://workspaces"`, `"name":"task"`)
	})

	t.Run("a word in place of an id, in the log of a decision", func(t *testing.T) {
		waiting := decode[struct {
			URL string `json:"approvalUrl"`
		}](t, ada.call("delete_task", inAcme.with("task_id", "Layoffs")))
		person := newBrowser(t)
		person.press(person.openApproval(waiting.URL, sandbox.Ada), "Deny")
		s.audited(`"outcome":"denied"`)
		lacks(t, s.log(), "Layoffs")
	})

	t.Run("an operator's mistake is a sentence", func(t *testing.T) {
		_, refusal := s.operate(1, "connections", "--person", "nobody@example.com")
		contains(t, refusal, "Error: person: nobody with that address is connected\n")
	})
}

func TestARuleOnTasksHoldsForTheirComments(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{
		Sandbox:  sandbox.Options{Size: sandbox.Large, Boards: 5, Members: 20},
		Settings: "policy {\nfor person " + sandbox.Ben + " {\nhide tasks.*\n}\n}",
	})
	ada, ben, inCatalog := s.connect(sandbox.Ada), s.connect(sandbox.Ben), s.areaUser(sandbox.Ben)
	comments := result[struct {
		Task struct {
			ThreadID string `json:"thread_id"`
		} `json:"task"`
	}](ada, "get_task", inAcme.with("task_id", sandbox.CommentedTask)).Task.ThreadID
	thread := inAcme.with("thread_id", comments)
	contains(t, ada.call("read_conversation", thread), sandbox.Ben)

	equal(t, "writes", s.areaWrites(func() {
		ben.refused("read_conversation", thread, "tasks.read", "turned off")
		ben.refused("fetch", args{"id": "message:acme:" + comments}, "tasks.read", "turned off")
		ben.refused("send_message", thread.with("text", "No"), "tasks.read", "turned off")
		inCatalog.fails("add_reaction", args{"message_id": comments, "emoji": "👍"}, "tasks.read")
	}), nil)
	ben.call("read_conversation", inAcme.with("thread_id", sandbox.ThreadRootMessage))

	comment := s.coline.View(sandbox.Acme, sandbox.Ben).Thread(comments)[0]
	firstWords := strings.Join(strings.Fields(comment.Text)[:3], " ")
	search := inAcme.with("query", comment.Text, "types", []string{"message"})
	contains(t, ada.call("search", search), comment.ID, firstWords)
	found := ben.call("search", search)
	contains(t, found, comment.ID, "Snippets of messages")
	lacks(t, found, firstWords)
}

func TestRulesForAPersonHoldInABrowserWhoseOwnerColineDoesNotName(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite, Settings: "policy {\nfor person " + sandbox.BenID + " {\nhide tasks.*\n}\n}"})
	contains(t, s.openWebMCPPage(sandbox.Ada, "/acme").call("get_task", policyTask).Body, "ENG-1")

	s.tap.on(http.MethodGet, "/members", answering(http.StatusForbidden, "application/json", `{"error":{"code":"FORBIDDEN"}}`)) // as for a guest
	ben := s.openWebMCPPage(sandbox.Ben, "/acme")
	lacks(t, ben.post("tools", "{}").expect(t, http.StatusOK).Body, `"name":"get_task"`)
	contains(t, ben.call("get_task", policyTask).Body, "There is no tool")
}
