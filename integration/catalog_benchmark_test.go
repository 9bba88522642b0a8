package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// describingMany is a description of so many reads, which share much of their wording as real ones do.
func describingMany(count int) []byte {
	things := strings.Fields("task event message doc note sheet file board channel mail invoice contact goal poll form report sprint label comment team")
	aspects := strings.Fields("history comments watchers members summary labels attachments reminders settings versions")
	paths := make([]string, count)
	for i := range paths {
		thing, aspect, verb := things[i%20], aspects[i/20%10], []string{"list", "get", "search", "export", "count"}[i/200%5]
		paths[i] = fmt.Sprintf(`"/api/v1/workspaces/{w}/%[1]ss/{id}/%[2]s/%[3]s%[4]d":{"get":{"operationId":"%[3]s_%[1]s_%[2]s_%[4]d",
			"summary":"%[3]s the %[2]s of a %[1]s","description":"Shows the %[2]s that the person can see on one %[1]s in the workspace, newest first, a page at a time.",
			"parameters":[{"in":"query","name":"limit"},{"in":"query","name":"cursor"}]}}`, thing, aspect, verb, i)
	}
	return []byte(`{"openapi":"3.1.0","paths":{` + strings.Join(paths, ",") + `}}`)
}

// BenchmarkSearchTools sets a search of over 1,000 tools beside a list of 100 tasks, in one Caddy.
func BenchmarkSearchTools(b *testing.B) {
	path := filepath.Join(b.TempDir(), "openapi.json")
	must(b, os.WriteFile(path, describingMany(1000), 0o600))
	s := newStack(b, setup{Settings: "extra_scopes tools.read\ncatalog {\nopenapi_file " + path + "\n}"})
	token := s.agentToken(sandbox.Ada, "")
	equal(b, "imported tools", len(importedNames(s.connectAgent(sandbox.Ada))), 1000)
	s.tap.stopRecording()

	searches := func(queries ...string) func(*testing.B) {
		calls := make([]string, len(queries))
		for i, query := range queries {
			calls[i] = toolCall(1, "search_tools", inAcme.with("query", query))
		}
		var next atomic.Int64
		return func(b *testing.B) {
			measure(b, s.replica, `"total"`, func() reply { return s.agentRPC(token, calls[next.Add(1)%int64(len(calls))]) })
		}
	}
	var requests []string
	for _, request := range rankingRequests(b, "requests.txt") {
		requests = append(requests, request.words)
	}
	b.Run("search_tools/plain_requests", searches(requests...))
	b.Run("search_tools/matching_every_tool", searches("show the newest page of task comments that the person can see in the workspace"))
	b.Run("list_tasks/100", func(b *testing.B) {
		s.showLongTaskList(token)
		s.tap.on(http.MethodGet, "/tasks", answering(http.StatusOK, "application/json", cannedTasks(100)))
		call := toolCall(1, "list_tasks", onEngineering.with("limit", 1000))
		measure(b, s.replica, `"ENG-100"`, func() reply { return s.agentRPC(token, call) })
	})
}
