package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

type searchedItem struct {
	ID         string            `json:"id"`
	Type       string            `json:"type"`
	Title      string            `json:"title"`
	Text       string            `json:"text"`
	URL        string            `json:"url"`
	NextCursor string            `json:"next_cursor"`
	Version    string            `json:"version"`
	Unopened   bool              `json:"unopened"`
	Metadata   map[string]string `json:"metadata"`
}

type searchPage struct {
	Results    []searchedItem `json:"results"`
	Complete   bool           `json:"complete"`
	NextCursor string         `json:"next_cursor"`
	Note       string         `json:"note"`
}

func (p searchPage) ids() (ids []string) {
	for _, hit := range p.Results {
		ids = append(ids, hit.ID)
	}
	return ids
}

// searchToTheEnd returns the last page, with the results of all.
func searchToTheEnd(a *assistant, search args) (all searchPage) {
	a.t.Helper()
	for {
		page := result[searchPage](a, "search", search)
		if limit, given := search["limit"].(int); given && len(page.Results) > limit {
			a.t.Errorf("a page of %d is over the limit of %d", len(page.Results), limit)
		}
		page.Results = append(all.Results, page.Results...)
		if all = page; page.NextCursor == "" {
			return all
		}
		search = search.with("cursor", page.NextCursor)
	}
}

// fetchWhole returns the last page, with the text of all.
func fetchWhole(a *assistant, id string) (whole searchedItem) {
	a.t.Helper()
	for {
		page := result[searchedItem](a, "fetch", args{"id": id, "cursor": whole.NextCursor})
		page.Text = whole.Text + page.Text
		if whole = page; page.NextCursor == "" {
			return whole
		}
		equal(a.t, "the version before the last page", page.Version, "")
	}
}

func searchReply(hits string) http.HandlerFunc {
	return answering(http.StatusOK, "application/json", `{"data":{"results":[`+hits+`],"nextCursor":null}}`)
}

func TestEverySearchHitOpensForThoseWhoMaySeeIt(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		bens := searchToTheEnd(ben, args{"query": "a"}).ids()
		opened := map[string]string{}
		for _, hit := range searchToTheEnd(ada, args{"query": "a"}).Results {
			item := fetchWhole(ada, hit.ID)
			for _, it := range []searchedItem{hit, item} {
				if it.ID != hit.ID || it.Title == "" || !strings.HasPrefix(it.URL, s.SiteURL+"/") {
					t.Errorf("incomplete: %s %q %q", it.ID, it.Title, it.URL)
				}
			}
			opened[item.Type] += item.Title + "\n" + item.Text + "\n" + item.URL
			if reply, _ := ben.try("fetch", args{"id": hit.ID}); reply.IsError == slices.Contains(bens, hit.ID) {
				t.Errorf("Ben's search and fetch disagree on %s", hit.ID)
			}
		}
		lacks(t, fmt.Sprint(bens), sandbox.PrivateNote, sandbox.OfferTask, sandbox.SideProject, sandbox.AdaMailbox)
		contains(t, opened["doc"], "first Tuesday", "Rule 2000:")
		contains(t, opened["note"], "salary bands", "Import a recipe")
		contains(t, opened["sheet"], `"Stickers, large",Chloé,300`)
		contains(t, opened["file"], "does not give this file's content", "application/pdf", "482113 bytes")
		contains(t, opened["task"], "ENG-1 Fix login", "Status: In progress", "Assignees: ada@example.com, ben@example.com", "\n\nSafari returns")
		contains(t, opened["message"], "Dev Patel <Dev.Patel@example.com>, ", "\n> The shorter one.", "/acme/channels/general")
		if s.setup.Sandbox.PublishedOnly {
			ada.refused("fetch", args{"id": "mail:acme:" + sandbox.RenewalThread + ":" + sandbox.AdaMailbox}, "does not serve")
			ada.refused("search", args{"query": "renew", "types": []string{"mail"}}, "types:", "Leave types out")
		} else {
			contains(t, opened["mail"], "From: Morgan Lee <morgan@example.org>", "> Thanks! Could we add five seats")
			equal(t, "mail hits", len(searchToTheEnd(ada, args{"query": "launch", "types": []string{"Mail"}}).Results), 1)
		}
	})
}

func TestSearchPagesNeitherDropNorRepeat(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, search := s.connect(sandbox.Ada), args{"query": "the"}
	want := slices.Concat(searchToTheEnd(ada, search.with("workspace", "Acme")).ids(), searchToTheEnd(ada, search.with("workspace", "Side Project")).ids())
	slices.Sort(want)
	for _, limit := range []int{1, 2, 7, 50} {
		all := searchToTheEnd(ada, search.with("limit", limit))
		equal(t, fmt.Sprint("hits with limit ", limit), slices.Sorted(slices.Values(all.ids())), want)
		equal(t, "complete", all.Complete, true)
	}
	first := result[searchPage](ada, "search", search.with("limit", 1))
	contains(t, first.Note, "Not on this page", sandbox.SideProject)
	ada.refused("search", args{"query": "other", "cursor": first.NextCursor}, "cursor:", "another search")
	ada.refused("search", search.with("cursor", "2"), "cursor:")
	ada.refused("search", search.with("workspace", "nowhere"), "list_workspaces")
	ada.refused("search", search.with("types", []string{"tasks"}), `Did you mean "task"`)

	s.tap.on("POST", "/side-project/search", answering(http.StatusBadGateway, "text/plain", ""))
	part := result[searchPage](ada, "search", args{"query": "launch"})
	contains(t, part.Note, "side-project could not be searched", "502")
	equal(t, "complete", part.Complete, false)
	retry := args{"query": " Launch", "cursor": part.NextCursor}
	ada.refused("search", retry, "502")
	s.tap.off()
	equal(t, "the retried hits", result[searchPage](ada, "search", retry).ids(), []string{"file:side-project:" + sandbox.RecipesNote})

	s.tap.on("POST", "/acme/search", answering(http.StatusForbidden, "application/json", `{"error":{"code":"WORKSPACE_INACTIVE"}}`))
	last := searchToTheEnd(ada, search.with("limit", 1))
	contains(t, last.Note, "Left out", sandbox.Acme)
	equal(t, "complete, and any hits", []bool{last.Complete, len(last.Results) > 0}, []bool{false, true})
}

func TestSearchCoversAWorkspaceJustJoined(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	s.tap.on(http.MethodGet, "/me/workspaces", answering(http.StatusOK, "application/json", `{"data":{"workspaces":[]}}`))
	ada.call("list_workspaces", nil)
	s.tap.off()
	contains(t, ada.call("search", args{"query": "launch"}), "file:acme:")
}

func TestSearchKeepsOddHitsAndTheirIDsStayInPlace(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	s.tap.on("POST", "/search", searchReply(`
		{"sourceKind":"doc","sourceId":"1","title":null,"snippet":null,"url":"javascript:alert(1)"},
		{"sourceKind":"mail_thread","sourceId":"2","title":"No account"},
		{"sourceKind":"file","sourceId":"a:b?c#d%2F é"}, {"sourceKind":"file","sourceId":"a:b?c#d%2F é"},
		{"sourceKind":"file","sourceId":"../members"}`))
	page := result[searchPage](ada, "search", inAcme.with("query", "odd"))
	equal(t, "hits", len(page.Results), 4)
	equal(t, "the first", page.Results[0], searchedItem{ID: "other:acme:1:doc", Title: "Untitled", URL: s.SiteURL + "/acme"})
	seen := s.tap.during(func() {
		for _, hit := range page.Results[:2] {
			contains(t, ada.call("fetch", args{"id": hit.ID}), `"unopened":true`, "no way to open")
		}
		ada.refused("fetch", args{"id": page.Results[2].ID}, "FILE_NOT_FOUND")
		ada.refused("fetch", args{"id": page.Results[3].ID}, "is not an id")
		for _, id := range []string{sandbox.MeetingNote, "note:acme", "note::1", "note:..:1", "mail:acme:1", "note:acme:%zz", "meeting:acme:1"} {
			ada.refused("fetch", args{"id": id}, "is not an id")
		}
	})
	equal(t, "requests", len(seen), 1)
	equal(t, "the request", seen[0].Line, "GET /api/v1/workspaces/acme/files/a%3Ab%3Fc%23d%252F%20%C3%A9")

	s.tap.on("GET", "/export", answering(http.StatusOK, "text/html", "<!DOCTYPE html><p>Sign in"))
	ada.refused("fetch", args{"id": "file:acme:" + sandbox.BudgetSheet}, "HTML page")
}

func TestFetchCallsATaskMissingOnlyWhenItIs(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{TaskListCap: 1, FlatTasks: true}})
	ada, it := s.connect(sandbox.Ada), args{"id": "task:acme:" + sandbox.AnnouncementTask}
	found := result[searchedItem](ada, "fetch", it)
	contains(t, found.Text, sandbox.Chloe)
	ada.call("get_task", args{"workspace": found.Metadata["workspace"], "board_id": found.Metadata["board_id"], "task_id": found.Metadata["task_id"]})
	ada.refused("fetch", args{"id": "task:acme:task_gone"}, "none of the boards")

	s.tap.on("GET", sandbox.LaunchBoard+"/tasks/"+sandbox.AnnouncementTask, answering(http.StatusBadGateway, "text/plain", ""))
	ada.refused("fetch", it, "502")

	var boards []string
	for i := range 70 {
		boards = append(boards, fmt.Sprintf(`{"id":"b%d"}`, i))
	}
	cacheBoards := func(count int) {
		s.tap.on("GET", "/taskboards", answering(http.StatusOK, "application/json", `{"data":{"taskboards":[`+strings.Join(boards[:count], ",")+`]}}`))
		ada.call("list_boards", inAcme)
	}
	cacheBoards(70)
	var unfinished searchedItem
	unseen := args{"id": "task:acme:" + sandbox.OfferTask + "0"}
	equal(t, "requests", len(s.tap.during(func() { unfinished = result[searchedItem](ada, "fetch", unseen) })), 50)
	equal(t, "unopened", unfinished.Unopened, true)
	ada.refused("fetch", unseen.with("cursor", unfinished.NextCursor), "none of the boards")
	cacheBoards(1)
	s.tap.off()
	equal(t, "the task on a board newer than the cache", result[searchedItem](ada, "fetch", it), found)
}

func TestSearchAndDocToolsCostWhatTheySay(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	longDoc := args{"id": "file:acme:" + sandbox.LongDoc}
	for i, use := range []struct {
		tool        string
		arguments   args
		least, most int
	}{
		{"search", inAcme.with("query", "launch"), 1, 1},
		{"search", args{"query": "launch"}, 3, 3},
		{"fetch", longDoc, 2, 2},
		{"fetch", longDoc.with("cursor", result[searchedItem](ada, "fetch", longDoc).NextCursor), 1, 1},
		{"fetch", args{"id": "file:acme:" + sandbox.BrandPDF}, 1, 1},
		{"fetch", args{"id": "note:acme:" + sandbox.MeetingNote}, 1, 1},
		{"fetch", args{"id": "task:acme:" + sandbox.OfferTask}, 1, 1},
		{"fetch", args{"id": "message:acme:" + sandbox.ThreadReply}, 1, 1},
		{"fetch", args{"id": "mail:acme:" + sandbox.RenewalThread + ":" + sandbox.AdaMailbox}, 1, 1},
		{"create_doc", inAcme.with("content", "Text"), 1, 1},
		{"create_note", inAcme.with("body", "Text"), 1, 1},
	} {
		ada.call(use.tool, use.arguments) // caches the directories
		if calls := len(s.tap.during(func() { ada.call(use.tool, use.arguments) })); calls < use.least || calls > use.most {
			t.Errorf("use %d of %s made %d calls", i, use.tool, calls)
		}
	}
	equal(t, "calls of update_note", len(s.tap.during(func() { ada.call("update_note", inAcme.with("note_id", sandbox.MeetingNote, "body", "New")) })), 2)

	size := 0
	for _, name := range []string{"search", "fetch", "create_doc", "create_note", "update_note"} {
		schema, err := json.Marshal(ada.tools[name].InputSchema)
		must(t, err)
		size += len(name) + len(ada.tools[name].Description) + len(schema)
	}
	if t.Logf("the definitions take %d bytes", size); size > 3500 {
		t.Error("that is too many")
	}
	for name, only := range map[string]any{"search": "query", "fetch": "id"} {
		equal[any](t, name+" requires", ada.tools[name].InputSchema.(map[string]any)["required"], []any{only})
	}
}
