package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
)

// resultPart is what any part of a large result has.
type resultPart struct {
	Complete   *bool  `json:"complete"`
	NextCursor string `json:"next_cursor"`
	Note       string `json:"note"`
}

func expectToFit(t *testing.T, text string) resultPart {
	t.Helper()
	if characters := utf8.RuneCountInString(text); characters > 60_000 || fit.Tokens(text) > 20_000 {
		t.Fatalf("a result has %d characters and %d tokens", characters, fit.Tokens(text))
	}
	return decode[resultPart](t, text)
}

// everyPart follows next_cursor to the end.
func everyPart(t *testing.T, call func(cursor string) string) (parts []string) {
	t.Helper()
	for cursor := ""; ; {
		parts = append(parts, call(cursor))
		part := expectToFit(t, parts[len(parts)-1])
		if cursor = part.NextCursor; cursor == "" {
			return parts
		}
		if part.Complete == nil || *part.Complete || !strings.Contains(part.Note, "is cut at") || len(parts) > 50 {
			t.Fatalf("part %d does not say that it is cut: %+v", len(parts), part)
		}
	}
}

func answeringData(t *testing.T, data args) http.HandlerFunc {
	body, err := json.Marshal(args{"data": data}, json.Deterministic(true))
	must(t, err)
	return answering(http.StatusOK, "application/json", string(body))
}

func TestEveryResultFits(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Site: webMCPSite, Settings: liveDescription + "}"})
	ada, coder := s.connect(sandbox.Ada), s.connectAgent(sandbox.Ada)
	page := s.openWebMCPPage(sandbox.Ada, "/acme")
	var names []string
	var rows []args
	for i := range 300 {
		names = append(names, fmt.Sprint(i, strings.Repeat("請求🎉", 20)))
		rows = append(rows, args{"id": fmt.Sprint("row_", i), "name": names[i], "prefix": "ROW", "statuses": []args{}})
	}
	type named []struct {
		Name string `json:"name"`
	}
	namesIn := func(parts []string) (got []string) {
		for _, text := range parts {
			part := decode[struct {
				Boards named `json:"boards"`
				Result struct {
					Rows named `json:"rows"`
				} `json:"result"`
			}](t, text)
			for _, row := range append(part.Boards, part.Result.Rows...) {
				got = append(got, row.Name)
			}
		}
		return got
	}

	t.Run("a built-in tool, by every interface", func(t *testing.T) {
		s.tap.on(http.MethodGet, "/taskboards", answeringData(t, args{"taskboards": rows}))
		for name, call := range map[string]func(string) string{
			"/mcp": func(cursor string) string { return ada.call("list_boards", inAcme.with("cursor", cursor)) },
			"/agent": func(cursor string) string {
				return coder.call(executeRead, executing("list_boards", args{"cursor": cursor}))
			},
			"WebMCP": func(cursor string) string { return page.call("list_boards", args{"cursor": cursor}).Body },
		} {
			equal(t, "the boards through "+name, namesIn(everyPart(t, call)), names)
		}
		resource, err := readResource(coder, "coline://workspaces/acme/taskboards")
		must(t, err)
		first := expectToFit(t, resource)
		contains(t, first.Note, "call list_boards")
		contains(t, ada.call("list_boards", inAcme.with("cursor", first.NextCursor)), "This continues")

		s.tap.on(http.MethodGet, "/taskboards", answeringData(t, args{"taskboards": rows[1:]}))
		ada.refused("list_boards", inAcme.with("cursor", first.NextCursor), "has changed")
		ada.refused("list_boards", inAcme.with("cursor", "7"), "is not a next_cursor")
	})

	foreign := args{"rows": rows, "page": args{"hasMore": true, "nextCursor": "past-the-end"}}
	t.Run("an app's tool and an imported one", func(t *testing.T) {
		for tool, rule := range map[string]func(){
			sandbox.AppReadTool: func() {
				s.tap.on(http.MethodPost, "/run", answeringData(t, args{"status": "completed", "result": foreign}))
			},
			"api_list_time_entries": func() { s.tap.on(http.MethodGet, "/time-entries", answeringData(t, foreign)) },
		} {
			rule()
			parts := everyPart(t, func(cursor string) string {
				if cursor == "" {
					return coder.call(executeRead, executing(tool, nil))
				}
				return coder.call(executeRead, executing(tool, args{"cursor": cursor}))
			})
			equal(t, "the rows of "+tool, namesIn(parts), names)
			lacks(t, strings.Join(parts[:len(parts)-1], ""), "past-the-end")
			contains(t, parts[len(parts)-1], "past-the-end")
		}
	})

	t.Run("a write", func(t *testing.T) {
		s.tap.on(http.MethodPost, "/run", answeringData(t, args{"status": "completed", "result": foreign}))
		text := coder.call(executeWrite, executing(sandbox.AppWriteTool, args{"name": "Sam", "email": "sam@example.org"}))
		equal(t, "its cursor", expectToFit(t, text).NextCursor, "")
		contains(t, text, `"status":"completed"`, "is cut at result.rows[")

		s.tap.off()
		lacks(t, ada.call("create_task", onEngineering.with("title", "Long", "description", strings.Repeat("An echo. ", 400))), "An echo.")
	})
}
