package integration

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const liveDescription = "catalog {\nopenapi_url " + sandbox.DescriptionPath + "\n"

// publishedDescription begins a catalog block that imports Coline's own OpenAPI file.
func publishedDescription(t *testing.T) string {
	t.Helper()
	const name = "coline-openapi/app-platform-v1.json"
	referenceFile(t, name)
	path, err := filepath.Abs("../../shared/" + name)
	must(t, err)
	return "catalog {\nopenapi_file " + path + "\n"
}

func importedNames(a *assistant) []string {
	a.t.Helper()
	return slices.DeleteFunc(catalogNames(a, args{"limit": 100}), func(name string) bool { return !strings.HasPrefix(name, "api_") })
}

func TestColinesPublishedDescriptionImports(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: publishedDescription(t) + "allow_writes batchCreateTasks api_batch_delete_tasks batchDeletTask\n}"})
	ada := s.connectAgent(sandbox.Ada)
	equal(t, "imported tools", importedNames(ada), []string{"api_list_tab_models", "api_batch_create_tasks", "api_batch_delete_tasks"})

	type report struct {
		On      []string `json:"on"`
		Off     []string `json:"off"`
		LeftOut []string `json:"left_out"`
	}
	var logged report
	eventually(t, "the import is logged", func() bool { return strings.Contains(s.log(), "batchDeletTask") })
	for line := range strings.Lines(s.log()) {
		if strings.Contains(line, `"left_out"`) {
			logged = decode[report](t, line)
		}
	}
	t.Logf("%d on, %d off, %d left out:\n%s", len(logged.On), len(logged.Off), len(logged.LeftOut), strings.Join(slices.Concat(logged.Off, logged.LeftOut), "\n"))
	operations := strings.Count(string(referenceFile(t, "coline-openapi/app-platform-v1.json")), `"operationId"`)
	equal(t, "operations accounted for", len(logged.On)+len(logged.Off)+len(logged.LeftOut), operations)
	for id, reason := range map[string]string{
		"exchangeOauthAuthorizationCode": "OAuth", "listWorkspaceAppSecrets": "secrets", "installWorkspaceApp": "manages apps",
		"deleteTaskboardTask": "defines it itself", "listMyWorkspaces": "defines it itself", "uploadPart": "not JSON",
	} {
		stated := func(line string) bool { return strings.HasPrefix(line, id+" ") && strings.Contains(line, reason) }
		equal(t, id+" is left out because "+reason, slices.ContainsFunc(logged.LeftOut, stated), true)
	}

	contains(t, ada.call(executeRead, args{"name": "listTabModels"}), "sample-tab")
	onBoard := args{"taskboardId": sandbox.EngineeringBoard}
	contains(t, ada.call(executeWrite, executing("api_batch_create_tasks", onBoard.with("tasks", []args{{"title": "One", "priority": "High", "dueDate": nil}, {"title": "Two"}}))), `"One"`, `"high"`, `"Two"`)
	ada.call(executeWrite, executing("api_batch_delete_tasks", onBoard.with("taskIds", []string{sandbox.LoginBugTask})))
	lacks(t, ada.call("list_tasks", onEngineering), sandbox.LoginBugTask)
	ada.refused(executeWrite, executing("api_batch_update_tasks", nil), "allow_writes")
	ada.refused(executeRead, executing("api_get_upload_part_url", nil), "allow_writes")
}

func TestARouteNewerThanTheGatewayBecomesATool(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: liveDescription + "allow_writes logTimeEntries\n}"})
	ada := s.connectAgent(sandbox.Ada)
	equal(t, "imported tools", importedNames(ada), []string{"api_list_time_entries", "api_log_time_entries"})
	described := ada.call("get_tool_schema", args{"name": "api_log_time_entries"})
	contains(t, described, `"area":"taskboards"`, `"minutes"`, `["string","null"]`)
	lacks(t, described, "$ref")

	entry := args{"taskId": sandbox.LoginBugTask, "period": args{"startsAt": "2027-01-04T09:00:00Z", "minutes": "45"}, "note": nil}
	logging := func(entries ...args) args { return executing("api_log_time_entries", args{"entries": entries}) }
	equal(t, "requests for bad input", len(s.tap.during(func() {
		ada.refused(executeWrite, logging(entry, entry.with("period", args{"startsAt": "2027-01-04T09:00:00Z", "minutes": 0})), "entries[1].period.minutes: ")
		ada.refused(executeWrite, logging(entry.with("period", args{"minutes": 1})), "entries[0].period.startsAt: is required")
		ada.refused(executeWrite, logging(entry.with("notes", "x")), "entries[0]: ", `Did you mean "note"`)
	})), 0)
	sent := s.tap.during(func() { ada.call(executeWrite, logging(entry)) })
	equal(t, "the body", sent[0].Body, `{"entries":[{"note":null,"period":{"minutes":45,"startsAt":"2027-01-04T09:00:00Z"},"taskId":"`+sandbox.LoginBugTask+`"}]}`)
	contains(t, ada.call(executeRead, executing("api_list_time_entries", args{"taskId": sandbox.LoginBugTask}).with("workspace", "Acme")), `"minutes":45`)
}

func TestADescriptionIsRefreshedAndTheLastGoodOneKept(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: liveDescription + "refresh 1s\n}"})
	ada := s.connectAgent(sandbox.Ada)
	equal(t, "at first", importedNames(ada), []string{"api_list_time_entries"})

	s.tap.on(http.MethodGet, sandbox.DescriptionPath, answering(http.StatusOK, "application/json", `{"openapi":"3.0.3",
		"servers":[{"url":"`+s.AdminURL+`"}],"paths":{"/api/v1/workspaces/{slug}/polls/{pollId}":{"servers":[{"url":"`+s.AdminURL+`"}],
		"get":{"operationId":"getPoll","parameters":[{"in":"query","name":"q"}]}},"/api/v1/workspaces/{w}/polls/secrets":{"get":{}}}}`))
	eventually(t, "the new description is imported", func() bool { return slices.Equal(importedNames(ada), []string{"api_get_poll"}) })
	seen := s.tap.during(func() {
		ada.refused(executeRead, executing("api_get_poll", args{"pollId": "../../apps"}), "is not an id")
		ada.refused(executeRead, executing("api_get_poll", args{"pollId": " Secrets"}), "pollId: is part of another route")
		ada.refused(executeRead, executing("api_get_poll", args{"pollId": "a?b#c", "q": "x&y=z"}), "does not serve")
	})
	seen = slices.DeleteFunc(seen, func(r seenRequest) bool { return strings.HasSuffix(r.Line, sandbox.DescriptionPath) })
	equal(t, "the requests", []string{seen[0].Line}, []string{"GET /api/v1/workspaces/acme/polls/a%3Fb%23c?q=x%26y%3Dz"})

	s.tap.on(http.MethodGet, sandbox.DescriptionPath, answering(http.StatusOK, "text/html", "<p>Down for maintenance"))
	eventually(t, "the failure is logged", func() bool { return strings.Contains(s.log(), "could not be imported") })
	equal(t, "after a failure", importedNames(ada), []string{"api_get_poll"})
}

func TestWithoutItsDescriptionTheRestOfTheCatalogWorks(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "later.json")
	s := catalogStack(t, setup{Settings: "catalog {\nopenapi_file " + path + "\nrefresh 1s\n}"})
	ada := s.connectAgent(sandbox.Ada)
	equal(t, "imported tools", importedNames(ada), []string{})
	contains(t, ada.call(executeRead, executing("list_boards", nil)), sandbox.EngineeringBoard)
	contains(t, s.log(), "could not be imported", "later.json")

	must(t, os.WriteFile(path, []byte(`{"openapi":"3.1.0","paths":{"/api/v1/tab/models":{"get":{}}}}`), 0o600))
	eventually(t, "the file is imported", func() bool { return slices.Equal(importedNames(ada), []string{"api_get_tab_models"}) })
}
