package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

const rankingData = "../mcpadapter/catalog/testdata"

type rankingRequest struct {
	words, tool string
}

func rankingRequests(t testing.TB, name string) []rankingRequest {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(rankingData, name))
	must(t, err)
	var requests []rankingRequest
	for line := range strings.Lines(string(content)) {
		if words, tool, ok := strings.Cut(strings.TrimSpace(line), " | "); ok {
			requests = append(requests, rankingRequest{words, tool})
		}
	}
	return requests
}

// These go by name, so as not to share a mistake with the catalog's own reading of the hints.
var (
	removingTool    = regexp.MustCompile(`(^|[._])(delete|remove|trash|unpin|stop)_`)
	overwritingTool = regexp.MustCompile(`(^|[._])(update|edit)_`)
	// changingTool serves a request to change or add to something that exists, though it overwrites nothing.
	changingTool = regexp.MustCompile(`^(organize|add|pin|respond)_|\.add_`)
	// removalOfAPart is a request to remove or cancel that an update serves.
	removalOfAPart = regexp.MustCompile(`^(remove|delete|cancel|take .* off) `)
)

func TestSearchTools(t *testing.T) {
	t.Parallel()
	ada := catalogStack(t, setup{Settings: liveDescription + "allow_writes *\n}"}).connectAgent(sandbox.Ada)
	all := catalogNames(ada, inAcme.with("limit", 100))
	search := func(query string) (firstThree []string, note string) {
		page := result[catalogPage](ada, "search_tools", inAcme.with("query", query, "limit", 3))
		for _, tool := range page.Tools {
			firstThree = append(firstThree, tool.Name)
		}
		return firstThree, page.Note
	}

	files, err := os.ReadDir(rankingData)
	must(t, err)
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			requests, first, inThree := rankingRequests(t, file.Name()), 0, 0
			for _, request := range requests {
				equal(t, request.tool+" exists", slices.Contains(all, request.tool), true)
				found, note := search(request.words)
				switch slices.Index(found, request.tool) {
				case 0:
					first++
					fallthrough
				case 1, 2:
					inThree++
					if strings.Contains(note, "no route") {
						t.Errorf("%q has a tool, yet is told: %s", request.words, note)
					}
				default:
					t.Logf("%q: %s is not in %v", request.words, request.tool, found)
				}
				checkNothingDestroysUnasked(t, request, found)
			}
			t.Logf("over %d tools: of %d, %d in the first three and %d first", len(all), len(requests), inThree, first)
			equal(t, "nine in ten are in the first three", inThree > 0 && inThree*10 >= len(requests)*9, true)
		})
	}

	t.Run("a tool is found by its name and its examples", func(t *testing.T) {
		for _, name := range all {
			found, _ := search(name)
			equal(t, "the best match for its own name", found[0], name)
		}
		for _, area := range tools.Areas() {
			for _, tool := range area.Tools {
				equal(t, tool.Name+" has five examples", len(tool.Examples) >= 5, true)
				for _, example := range tool.Examples {
					found, note := search(example)
					if !slices.Contains(found, tool.Name) || note != "" {
						t.Errorf("%q, an example of %s, finds %v. %s", example, tool.Name, found, note)
					}
					checkNothingDestroysUnasked(t, rankingRequest{example, tool.Name}, found)
				}
			}
		}
		found, _ := search("Orgnize MAIL")
		equal(t, "misspelt", found[0], "organize_mail_thread")
	})

	t.Run("to speak of destroying is not to ask for it", func(t *testing.T) {
		for _, query := range []string{
			"task", "doc", "contact", "who deleted the task", "deleted notes", "task updates", "what changed in the doc", "what is in the trash",
			"read the doc, don't delete it", "create a task to delete the old notes", `find the doc "Review and delete old files"`,
		} {
			found, _ := search(query)
			checkNothingDestroysUnasked(t, rankingRequest{words: query}, found)
		}
		page := result[catalogPage](ada, "search_tools", args{"query": "note", "area": "notes", "limit": 3})
		for _, tool := range page.Tools {
			equal(t, tool.Name+" is destructive", tool.Effect == "destructive", false)
		}
	})

	t.Run("it says when nothing fits", func(t *testing.T) {
		for _, query := range []string{"xyzzy", "order a pizza", "what's the weather in Paris", "translate this into French"} {
			_, note := search(query)
			contains(t, note, "No tool fits", "mail, taskboards, calendar", "apps")
		}
	})

	t.Run("it says what Coline cannot do", func(t *testing.T) {
		for query, want := range map[string]string{
			"Forward this email to Ben":              "to forward mail",
			"email the report with an attachment":    "mail attachment",
			"delete that email":                      "delete or recall mail",
			"start a new DM with Chloe":              "to start a DM",
			"cancel just this week's standup":        "one occurrence",
			"move one occurrence of the weekly sync": "one occurrence",
			"what does the PDF say":                  "text of a PDF",
			"restore a deleted file":                 "to restore",
			"create a channel for the launch":        "create a channel",
			"share the doc with Ben":                 "who can see",
			"move the task to another board":         "another board",
			"add a subtask":                          "make a subtask",
			"change a cell in the budget":            "changes its cells",
		} {
			_, note := search(query)
			contains(t, note, want)
		}
	})
}

// checkNothingDestroysUnasked judges a request by the tool that serves it.
func checkNothingDestroysUnasked(t *testing.T, request rankingRequest, found []string) {
	t.Helper()
	declares := func(verb upstream.Verb) bool {
		tool := tools.Named(request.tool)
		return tool != nil && tool.Does[0].Verb == verb
	}
	asksToRemove := declares(upstream.Delete) || removingTool.MatchString(request.tool) || removalOfAPart.MatchString(request.words) && request.tool != ""
	asksToChange := asksToRemove || declares(upstream.Update) || overwritingTool.MatchString(request.tool) || changingTool.MatchString(request.tool)
	for _, name := range found {
		if removingTool.MatchString(name) && !asksToRemove || overwritingTool.MatchString(name) && !asksToChange {
			t.Errorf("%q has %s in its first three", request.words, name)
		}
	}
}
