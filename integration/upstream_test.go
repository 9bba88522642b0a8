package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const tasksOnEngineering = "/api/v1/workspaces/acme/taskboards/" + sandbox.EngineeringBoard + "/tasks"

func TestNoArgumentChangesTheHostOrRoute(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	for _, id := range []string{"../x", "..", ".", `..\x`, "a/b", "//evil.example/x", "a\r\nX-Evil: 1", "a\x00"} {
		seen := s.tap.during(func() { ada.refused("delete_task", onEngineering.with("task_id", id), "is not an id") })
		equal(t, "requests for "+id, len(seen), 0)
	}
	for id, encoded := range map[string]string{
		"a?b=c": "a%3Fb%3Dc", "a#b": "a%23b", "%2e%2e": "%252e%252e", "..;": "..%3B", "a b": "a%20b", "é@h:1": "%C3%A9%40h%3A1", "{taskId}": "%7BtaskId%7D",
	} {
		seen := s.tap.during(func() { ada.refused("get_task", onEngineering.with("task_id", id), "TASK_NOT_FOUND") })
		equal(t, "the request", seen[0].Line, "GET "+tasksOnEngineering+"/"+encoded)
		equal(t, "Host", "http://"+seen[0].Host, s.SiteURL)
	}
	seen := s.tap.during(func() { ada.call("search_mail", inAcme.with("query", "a&limit=1#é")) })
	contains(t, seen[0].Line+"&", "GET /api/v1/workspaces/acme/mail/threads?", "q=a%26limit%3D1%23%C3%A9&")
}

func TestBadRepliesBecomeClearToolErrors(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	const json = "application/json"
	for want, handler := range map[string]http.HandlerFunc{
		"HTML page":          answering(200, "text/html", "<!doctype html><h1>Maintenance</h1>"),
		"HTTP 502":           answering(502, "text/html", "<h1>Bad gateway</h1>"),
		"not in the form":    answering(200, json, `{"data":{"tasks":[{"id":"t`),
		"form that the":      answering(200, json, `{"data":{"renamed":[]}}`),
		"larger than 16 MiB": answering(200, json, `{"data":{"tasks":[]}}`+strings.Repeat(" ", 16<<20)),
		"does not serve":     answering(404, "text/html", "<h1>404</h1>"),
		"418 NEW_CODE): why": answering(418, json, `{"error":{"code":"NEW_CODE","message":"why"}}`),
		"the gateway expects": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", json)
			http.Redirect(w, r, "/api/v1/me/workspaces", http.StatusFound)
		},
		"cut off": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "100")
			answering(200, json, `{"data":{"tasks":[]}}`)(w, r)
		},
	} {
		s.tap.on(http.MethodGet, "/tasks", handler)
		seen := s.tap.during(func() { lacks(t, ada.refused("list_tasks", onEngineering, want), "<h1>", s.origin) })
		equal(t, "requests for "+want, len(seen), 1)
	}

	s.tap.on(http.MethodGet, "/tasks", answering(200, json, `{"data":{"tasks":[{"id":"t","title":"cut \ud83d","status":null,"novel":{}}]}}`))
	contains(t, ada.call("list_tasks", onEngineering), "cut \ufffd")

	s.tap.on(http.MethodGet, "/tasks", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("limit") {
			answering(400, json, `{"error":{"code":"VALIDATION_ERROR","message":"limit: at most 100"}}`)(w, r)
			return
		}
		s.coline.ServeHTTP(w, r)
	})
	contains(t, ada.call("list_tasks", onEngineering), sandbox.LoginBugTask)
}

func TestAWriteArrivesOnceWhenItsConnectionIsCut(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	_, it := fullTask(ada)
	for _, c := range []struct {
		tool, method string
		arguments    args
	}{
		{"create_task", http.MethodPost, onEngineering.with("title", "Exactly once")},
		{"update_task", http.MethodPatch, it.with("priority", "low")},
		{"delete_task", http.MethodDelete, it},
	} {
		for _, fault := range []http.HandlerFunc{s.tap.cutAfterActing, answering(504, "text/html", "timeout"), answering(200, "text/html", "ok")} {
			if c.tool == "delete_task" {
				s.tap.off()
				_, c.arguments = fullTask(ada)
			}
			// Go's transport replays only on a connection that has been used before.
			ada.call("list_workspaces", nil)
			s.tap.on(c.method, "", fault)
			seen := s.tap.during(func() { ada.refused(c.tool, c.arguments, "outcome is unknown", "Read back") })
			equal(t, c.tool+" requests", len(seen.withMethod(c.method)), 1)
		}
	}
	equal(t, "tasks made", len(result[taskList](ada, "find_task", inAcme.with("reference", "exactly once")).Matches), 1)
}

func TestTheOnlyRepeatIsAfterA401(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	create := func(title string) reply {
		return s.rpc(token, toolCall(1, "create_task", onEngineering.with("title", title)))
	}
	writes := func(seen seenRequests) (count int) {
		for _, request := range seen {
			lacks(t, fmt.Sprint(request), token)
			if request.Line == "POST "+tasksOnEngineering {
				count++
			}
		}
		return count
	}

	s.coline.ExpireAccessTokens()
	equal(t, "writes", writes(s.tap.during(func() { lacks(t, create("After expiry").expect(t, 200).Body, "isError") })), 2)
	equal(t, "refreshes", s.coline.Refreshes(), 1)

	s.tap.on(http.MethodPost, "/tasks", answering(401, "application/json", `{"error":{"code":"INVALID_TOKEN"}}`))
	equal(t, "writes", writes(s.tap.during(func() { contains(t, create("Never").expect(t, 200).Body, `"isError":true`) })), 2)

	s.coline.ExpireAccessTokens()
	s.tap.on(http.MethodPost, "/oauth/token", answering(500, "text/plain", "down"))
	equal(t, "Retry-After", create("During an outage").expect(t, http.StatusServiceUnavailable).Header.Get("Retry-After"), "5")

	s.tap.off()
	s.coline.Disconnect(sandbox.Ada)
	challenge := create("After a disconnect").expect(t, http.StatusUnauthorized).Header.Get("WWW-Authenticate")
	contains(t, challenge, `error="invalid_token"`, s.URL+"/.well-known/oauth-protected-resource/mcp")
}

func TestColinesOwnLimitBecomesAToolErrorWithTheWait(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{Sandbox: sandbox.Options{ReadLimit: 1}}).connect(sandbox.Ada)
	ada.call("list_boards", inAcme)
	_, wait, _ := strings.Cut(ada.refused("list_boards", inAcme, "rate limit"), "Wait ")
	var seconds int
	_, err := fmt.Sscanf(wait, "%d seconds", &seconds)
	if err != nil || seconds < 1 || seconds > 60 {
		t.Errorf("the wait is %q", wait)
	}
}

func TestRoutesAndLinksCanBeOverridden(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: `
		route get_task get /v2/{taskId}/in/{workspaceSlug}/{taskboardId}
		link task /{workspace}/boards/{board_id}?task={task_id}`})
	ada := s.connect(sandbox.Ada)
	s.tap.on(http.MethodGet, "/api/v1/v2/t1/in/acme/"+sandbox.EngineeringBoard, answering(200, "application/json", `{"data":{"task":{"id":"t&1","title":"Moved"}}}`))
	got := result[taskResult](ada, "get_task", onEngineering.with("task_id", "t1")).Task
	equal(t, "url", got.URL, s.SiteURL+"/acme/boards/"+sandbox.EngineeringBoard+"?task=t%261")
}
