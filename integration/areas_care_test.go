package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func (s *stack) areaReplies(pathSuffix, data string) {
	s.tap.on(http.MethodGet, pathSuffix, answering(http.StatusOK, "application/json", `{"data":`+data+`}`))
}

// areaWrites returns what action sends to Coline, other than reads.
func (s *stack) areaWrites(action func()) (bodies []string) {
	for _, request := range s.tap.during(action) {
		if !strings.HasPrefix(request.Line, "GET ") {
			bodies = append(bodies, request.Body)
		}
	}
	return bodies
}

func TestAreaListsNeverLookCompleteWhenCut(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.areaUser(sandbox.Ada)
	for name, input := range map[string]args{
		"list_docs": {}, "list_notes": {"query": "the"}, "list_files": {"type": "doc"}, "list_repositories": {},
		"search_code": {"query": "redirectToLogin"}, "read_sheet": {"sheet_id": sandbox.BudgetSheet},
	} {
		first := ada.run(name, input.with("limit", 1), `"complete":false`)
		rest := ada.run(name, input.with("cursor", decode[areaResult](t, first).NextCursor), `"complete":true`)
		equal(t, name+" resumes", rest != ada.run(name, input), true)
	}
	ada.run("list_sheets", args{"limit": 1}, `"complete":false`, "list_files")
	for _, page := range []string{``, `,"page":{"hasMore":true,"nextCursor":null}`} {
		s.areaReplies("/docs", `{"docs":[]`+page+`}`)
		ada.run("list_docs", nil, `"complete":false`, "no cursor")
	}

	s.tap.on(http.MethodGet, "/files", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("fileType") == ".note" {
			s.tap.next.ServeHTTP(w, r)
		} else {
			answering(http.StatusOK, "application/json", `{"data":{"files":[],"page":{"hasMore":false}}}`)(w, r)
		}
	})
	ada.run("list_files", args{"type": "note"}, sandbox.MeetingNote)

	s.areaReplies("/drives", `{"drives":[{"id":"one","name":"Mine","isDefault":true},{"id":"two","name":"Ours"}]}`)
	s.areaUser(sandbox.Ben).fails("list_files", nil, "drive_id: is required", `two "Ours"`)
}

func TestAreaWritesRefuseWhatWasNotMeant(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, chloe := s.areaUser(sandbox.Ada), s.areaUser(sandbox.Chloe)
	series, root := args{"event_id": sandbox.StandupEvent}, args{"message_id": sandbox.ThreadRootMessage}
	file, sheet := args{"file_id": sandbox.BrandPDF}, args{"sheet_id": sandbox.BudgetSheet}
	ada.run("trash_file", args{"file_id": sandbox.LongNote})
	equal(t, "writes", s.areaWrites(func() {
		ada.fails("delete_event", series, "series: true")
		chloe.fails("delete_message", root, "with_replies", "(2)")
		ada.run("trash_file", args{"file_id": sandbox.LongNote}, `"trashed":true`)
		ada.fails("delete_doc", args{"doc_id": sandbox.MeetingNote}, "this is a note")
		ada.run("trash_file", args{"file_id": "file:ACME:" + sandbox.LongNote}, `"trashed":true`)
		ada.fails("trash_file", args{"file_id": "file:other:" + sandbox.LongNote}, `in the workspace "other"`)
		ada.fails("delete_note", args{"note_id": "doc:acme:" + sandbox.LongDoc}, "id of a doc")
		ada.fails("update_file", file.with("name", "", "color", nil), "Nothing to change")
		ada.fails("update_file", file.with("color", "red", "clear", []string{"color"}), "Either set it or clear it")
		for _, typed := range []string{":tada:", "+1", "cœur", "👍 👍"} {
			ada.fails("add_reaction", root.with("emoji", typed), "is not an emoji")
		}
		ada.fails("add_sheet_rows", sheet.with("rows", []args{areaRow("Item", "Tea"), areaRow("Cots", "5")}), "rows[1]", `Did you mean "Cost"`)
		ada.fails("add_sheet_rows", sheet.with("rows", []args{areaRow("Item", "Tea", "item", "Milk")}), "twice")
		ada.fails("read_sheet", sheet.with("table_id", "Totals"), sandbox.BudgetTable)
		s.areaReplies(sandbox.BudgetSheet, `{"sheet":{"id":"`+sandbox.BudgetSheet+`","tables":[{"id":"`+sandbox.BudgetTable+`","name":"A"},{"id":"b","name":"B"}]}}`)
		ada.fails("add_sheet_rows", sheet.with("rows", []args{areaRow("Item", "Tea")}), "table_id: is required")
		ada.run("read_sheet", sheet, "first of 2 tables", `"columns":["Cost","Item","Owner"]`)
	}), nil)

	ada.run("delete_event", series.with("series", true))
	chloe.run("delete_message", root.with("with_replies", true))
	equal(t, "the bodies", s.areaWrites(func() {
		ada.run("update_file", file.with("name", "New", "parent_id", "", "color", ""))
		ada.run("update_file", file.with("clear", []string{"parent_id"}))
	}), []string{`{"name":"New"}`, `{"parentId":null}`})
}

func TestUpdateDocErasesNothingUnseen(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, ben := s.areaUser(sandbox.Ada), s.areaUser(sandbox.Ben)
	long := args{"doc_id": sandbox.LongDoc}
	ada.fails("update_doc", long.with("content", "Short"), "not read all of it")
	ada.fails("update_doc", long.with("clear", []string{"content"}), "not read all of it")
	equal(t, "a rename", s.areaWrites(func() {
		equal(t, "its version", ada.get("update_doc", long.with("title", "Handbook", "content", "")).Version, "")
	}), []string{`{"title":"Handbook"}`})

	page := ada.get("read_doc", long)
	pages := []string{page.Text}
	for page.NextCursor != "" {
		equal(t, "the version before the end", page.Version, "")
		page = ada.get("read_doc", long.with("cursor", page.NextCursor))
		pages = append(pages, page.Text)
	}
	equal(t, "lines", strings.Count(strings.Join(pages, ""), "Rule "), 2000)
	equal(t, "the version from fetch", fetchWhole(s.connect(sandbox.Ada), "file:acme:"+sandbox.LongDoc).Version, page.Version)
	edit := long.with("content", "Call __init__\nOne", "version", page.Version)
	equal(t, "a repeat", ada.run("update_doc", edit), ada.run("update_doc", edit))
	ben.fails("update_doc", edit.with("content", "Mine"), "has changed since")
	ben.run("update_doc", long.with("content", ben.get("read_doc", long).Text+"\n**Two**"))
	equal(t, "the text", ada.get("read_doc", long).Text, "Call __init__\nOne\n**Two**")
	ada.run("update_doc", long.with("clear", []string{"content"}))
	ada.run("read_doc", long, `"text":""`)

	plan := args{"doc_id": sandbox.LaunchPlanDoc}
	for _, block := range []string{
		`{"type":"image"}`, `{"type":"paragraph","attrs":{"textAlign":"center"}}`, `"unknown"`,
		`{"type":"paragraph","content":[{"type":"text","text":"Old","marks":[{"type":"bold"}]}]}`,
	} {
		s.areaReplies(sandbox.LaunchPlanDoc, `{"doc":{"id":"d","title":"Plan","plainText":"Old","content":{"type":"doc","content":[`+block+`]}}}`)
		equal(t, "writes", s.areaWrites(func() {
			ada.run("read_doc", plan, `"formatted":true`)
			ada.fails("update_doc", plan.with("content", "New"), "discard_formatting")
			ada.run("update_doc", plan.with("content", "Old", "title", "Renamed"))
		}), []string{`{"title":"Renamed"}`})
	}
	ada.run("update_doc", plan.with("content", "New", "discard_formatting", true))
	s.tap.off()
	ben.run("read_doc", plan, `"text":"New"`)
}

func TestEditMessageKeepsAttachments(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	const attachment = `{"type":"file","fileId":"f1"}`
	s.areaReplies(sandbox.PrivateMessage, `{"message":{"id":"`+sandbox.PrivateMessage+`","authorUserId":"`+sandbox.AdaID+`",`+
		`"content":[{"type":"text","text":"Old"},`+attachment+`]}}`)
	ada := s.areaUser(sandbox.Ada)
	for _, text := range []string{"New", "New\n" + attachment, attachment + "\nNew"} {
		// The sandbox knows no such part and refuses it, which loses nothing either.
		equal(t, "the edit", s.areaWrites(func() { ada.fails("edit_message", args{"message_id": sandbox.PrivateMessage, "text": text}, "400") }),
			[]string{`{"content":[{"type":"text","text":"New"},` + attachment + `]}`})
	}
}

func TestAnApprovalNamesTheTableThatWouldGetTheRows(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "policy {\nrequire_approval add_sheet_rows\n}"})
	s.areaReplies(sandbox.BudgetSheet, `{"sheet":{"id":"`+sandbox.BudgetSheet+`","tables":[{"id":"a","name":"Re-signed"},{"id":"b","name":"Resigned"}]}}`)
	rows := args{"sheet_id": sandbox.BudgetSheet, "table_id": "resigned", "rows": []args{areaRow("Item", "Tea")}}
	asked := askApproval(s.connectAgent(sandbox.Ada), executeWrite, executing("add_sheet_rows", rows))
	page := newBrowser(t).openApproval(asked.URL, sandbox.Ada).Body
	contains(t, page, "Resigned")
	lacks(t, page, "Re-signed")
}
