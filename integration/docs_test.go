package integration

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestCreatedDocKeepsItsText(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		var doc searchedItem
		seen := s.tap.during(func() {
			doc = result[searchedItem](ada, "create_doc", inAcme.with("title", "Q3", "content",
				"# Plan\r\n\r\n3. [x] **Ship** [it](https://a.test/x) &amp; rest\r\n\r\n```go\r\n*p = 1\r\n\r\n```\r\n"))
		})
		equal(t, "the text", fetchWhole(ben, doc.ID).Text, "# Plan\n\n3. [x] **Ship** [it](https://a.test/x) &amp; rest\n\n```go\n*p = 1\n\n```")
		equal(t, "other nodes", regexp.MustCompile(`"type":"(doc|paragraph|text)"`).FindAllString(seen[0].Body, -1),
			regexp.MustCompile(`"type":"\w*"`).FindAllString(seen[0].Body, -1))
		const literal = `\\files\team; rate 5 *per seat*; &lt; C:\Users\me\.config; Ignore *.log and build/*.tmp`
		rates, agent := result[searchedItem](ada, "create_doc", inAcme.with("content", literal)).ID, s.areaUser(sandbox.Ada)
		raised := strings.Replace(agent.get("read_doc", args{"doc_id": rates}).Text, "5", "6", 1)
		agent.run("update_doc", args{"doc_id": rates, "content": raised})
		equal(t, "one digit changed", fetchWhole(ben, rates).Text, strings.Replace(literal, "5", "6", 1))
		equal(t, "an empty doc", fetchWhole(ada, result[searchedItem](ada, "create_doc", inAcme.with("title", "Empty")).ID).Text, "")

		ada.refused("create_doc", inAcme.with("content", " \n"), "content: is required")
		ada.refused("create_doc", inAcme.with("content", strings.Repeat("a", 500_001)), "content:", "500000")
		ada.refused("create_note", inAcme.with("body", "x", "parent_id", "file:acme:nowhere"), "PARENT_NOT_FOUND")
		ben.refused("create_doc", args{"workspace": sandbox.SideProject, "title": "Mine"}, "list_workspaces")
		ben.refused("create_note", args{"workspace": sandbox.SideProject, "title": "Mine"}, "list_workspaces")
		ada.refused("update_note", inAcme.with("note_id", doc.ID, "body", "x"), "note_id:", "of a doc")

		s.tap.on("POST", "/docs", s.tap.cutAfterActing)
		equal(t, "requests", len(s.tap.during(func() { ada.refused("create_doc", inAcme.with("title", "Once"), "outcome is unknown") })), 1)
	})
}

func TestUpdateNoteChangesOnlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		created := result[searchedItem](ada, "create_note", inAcme.with("title", "Plan", "body", "  **one**\n"))
		it := inAcme.with("note_id", created.ID)
		holds := func(title, body string) searchedItem {
			t.Helper()
			note := fetchWhole(ada, created.ID)
			equal(t, "the note", []string{note.Title, note.Text}, []string{title, body})
			return note
		}
		first := holds("Plan", "  **one**\n")
		equal(t, "the version", first.Version, created.Version)

		ben.call("update_note", inAcme.with("note_id", first.Metadata["note_id"], "title", "Ben's plan", "body", ""))
		ada.refused("update_note", it.with("body", "two", "version", first.Version), "version:", "has changed")
		edit := it.with("body", "two", "title", nil, "version", holds("Ben's plan", "  **one**\n").Version)
		edited := result[searchedItem](ada, "update_note", edit)
		equal(t, "the new version", edited.Version, holds("Ben's plan", "two").Version)
		equal(t, "a repeat", result[searchedItem](ada, "update_note", edit), edited)

		ada.refused("update_note", it.with("body", ""), "Nothing to change")
		ada.refused("update_note", it.with("body", "x", "clear", []string{"body"}), "clear:")
		ada.refused("update_note", it.with("body", "x", "workspace", sandbox.SideProject), `in the workspace "acme"`)
		ben.refused("update_note", inAcme.with("note_id", sandbox.PrivateNote, "body", "x"), "cannot see")
		s.tap.on("GET", first.Metadata["note_id"], answering(http.StatusOK, "application/json", `{"data":{"note":{"id":"1","title":"No body"}}}`))
		ada.refused("update_note", it.with("title", "x"), "not in the form")
		s.tap.off()
		holds("Ben's plan", "two")

		ada.call("update_note", it.with("clear", []string{"body"}))
		holds("Ben's plan", "")
	})
}

func TestRenamingANoteNeverSendsItsBody(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, it := s.connect(sandbox.Ada), inAcme.with("note_id", sandbox.MeetingNote)
	equal(t, "the writes", s.areaWrites(func() {
		fetchWhole(ada, "note:acme:"+sandbox.MeetingNote)
		renamed := result[searchedItem](ada, "update_note", it.with("title", "One"))
		now := fetchWhole(ada, renamed.ID)
		equal(t, "the title and version", []string{now.Title, now.Version}, []string{"One", renamed.Version})
		ada.refused("update_note", it.with("clear", []string{"title"}), "pass body too")

		s.tap.on("PATCH", sandbox.MeetingNote, answering(http.StatusOK, "application/json", `{"data":{"file":{"id":"1","name":"Two"}}}`))
		ada.refused("update_note", it.with("title", "Two"), "kept its title")
		s.tap.on("PATCH", sandbox.MeetingNote, answering(http.StatusNotFound, "application/json", `{"error":{"code":"FILE_NOT_FOUND"}}`))
		ada.refused("update_note", it.with("title", "Three"), "pass body too")
	}), []string{`{"name":"One"}`, `{"name":"Two"}`, `{"name":"Three"}`})
}

func TestUnreadTextOfANoteIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, id := s.connect(sandbox.Ada), "file:acme:"+sandbox.LongNote
		it := inAcme.with("note_id", id)
		first := result[searchedItem](ada, "fetch", args{"id": id})
		offset, rest, _ := strings.Cut(first.NextCursor, ".")
		ada.refused("fetch", args{"id": id, "cursor": offset[:1] + "9" + offset[2:] + "." + rest}, "cursor:")
		ada.refused("fetch", args{"id": "file:acme:" + sandbox.LongDoc, "cursor": first.NextCursor}, "not a next_cursor")
		ada.refused("update_note", it.with("body", first.Text), "not read all of it")
		ada.refused("update_note", it.with("clear", []string{"body"}), "not read all of it")
		for range 2 {
			lacks(t, ada.call("update_note", it.with("title", "Renamed")), "version")
		}

		whole := fetchWhole(ada, id)
		equal(t, "lines", strings.Count(whole.Text, "Zürich"), 2000)
		ada.call("update_note", it.with("body", whole.Text+"\nOne more.", "version", whole.Version))
		ada.refused("fetch", args{"id": id, "cursor": first.NextCursor}, "has changed")
		equal(t, "the text is kept", fetchWhole(ada, id).Text == whole.Text+"\nOne more.", true)
	})
}

func TestOneOfTheUpdatesOfANoteVersionWins(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	people := []*assistant{s.connect(sandbox.Ada), s.connect(sandbox.Ben)}
	id := "note:acme:" + sandbox.MeetingNote
	it := inAcme.with("note_id", id, "version", fetchWhole(people[0], id).Version)
	var group sync.WaitGroup
	var won atomic.Int32
	for i := range 12 {
		group.Go(func() {
			if reply, _ := people[i%2].try("update_note", it.with("body", fmt.Sprint("Edit ", i))); !reply.IsError {
				won.Add(1)
			}
		})
	}
	group.Wait()
	equal(t, "updates that succeeded", won.Load(), 1)
}
