package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

// areaUser runs the catalog's own tools in Acme, through the execute tools of /agent.
type areaUser struct {
	*assistant
}

// areaResult holds the fields of any result that a later call needs.
type areaResult struct {
	SessionID  string `json:"session_id"`
	RelationID string `json:"relation_id"`
	MessageID  string `json:"message_id"`
	DocID      string `json:"doc_id"`
	Text       string `json:"text"`
	Version    string `json:"version"`
	NextCursor string `json:"next_cursor"`
}

func areaTools() map[string]*toolkit.Tool {
	byName := map[string]*toolkit.Tool{}
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			byName[tool.Name] = tool
		}
	}
	return byName
}

func areaExecutor(name string) string {
	if areaTools()[name].Hints.ReadOnly {
		return executeRead
	}
	return executeWrite
}

func (s *stack) areaUser(email string) areaUser {
	return areaUser{s.connectAgent(email)}
}

// run holds the result to the output schema of the tool inside, and checks that it has each part.
func (u areaUser) run(name string, input args, parts ...string) string {
	u.t.Helper()
	text := u.call(areaExecutor(name), executing(name, input))
	schema, err := json.Marshal(areaTools()[name].Output)
	must(u.t, err)
	validate(u.t, compileSchema(u.t, string(schema), ""), text)
	contains(u.t, text, parts...)
	return text
}

func (u areaUser) get(name string, input args, parts ...string) areaResult {
	u.t.Helper()
	return decode[areaResult](u.t, u.run(name, input, parts...))
}

func (u areaUser) fails(name string, input args, parts ...string) {
	u.t.Helper()
	u.refused(areaExecutor(name), executing(name, input), parts...)
}

func TestAreasHoldEachToolOnce(t *testing.T) {
	t.Parallel()
	var names []string
	count := 0
	for _, area := range tools.Areas() {
		names, count = append(names, area.Name), count+len(area.Tools)
	}
	equal(t, "the areas", strings.Join(names, " "), "workspace mail taskboards calendar docs notes sheets messages drive code upstream")
	equal(t, "tools, counting repeats", count, len(areaTools()))
}

// plainUse is a use of a tool that needs no earlier call. It is tried in the usual workspace and in the huge one.
type plainUse struct {
	tool  string
	input args
	want  []string
	// route and data answer for a route that the sandbox lacks, as in "POST /archive" and `{"ok":true}`.
	route, data string
}

var plainUses = []plainUse{
	{tool: "list_repositories", input: args{"query": "WEB"}, want: []string{sandbox.WebRepository, `"complete":true`}},
	{tool: "search_code", input: args{"query": "redirectToLogin"}, want: []string{`"path":"src/auth/session.ts","line":5`}},
}

func (u plainUse) answerInColinesPlace(s *stack) {
	if method, pathSuffix, given := strings.Cut(u.route, " "); given {
		s.tap.on(method, pathSuffix, answering(http.StatusOK, "application/json", `{"data":`+u.data+`}`))
	}
}

func TestAreaToolsDoWhatTheirDefinitionsSay(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada := s.areaUser(sandbox.Ada)
		untried := areaTools()
		for _, tool := range tools.AtMCP() {
			delete(untried, tool.Name)
		}
		use := func(name string, input args, parts ...string) (result areaResult) {
			t.Helper()
			delete(untried, name)
			tool := areaTools()[name]
			if tool.Assumed && s.setup.Sandbox.PublishedOnly {
				ada.fails(name, input, "This Coline does not serve the route", "Nothing was changed")
				return areaResult{SessionID: "none", RelationID: "none"}
			}
			seen := s.tap.during(func() { result = ada.get(name, input, append(parts, `"url":"`+s.SiteURL+"/acme")...) })
			equal(t, "calls of "+name, len(seen), tool.Calls)
			equal(t, name+" only reads", len(seen.withMethod(http.MethodGet)) == len(seen), tool.Hints.ReadOnly)
			return result
		}

		session := args{"session_id": use("start_code_session", args{"repository_id": sandbox.WebRepository, "task": "Fix it"}, `"ended":false`).SessionID}
		use("get_code_session", session, `"task":"Fix it"`)
		use("stop_code_session", session, `"state":"stopped","ended":true`)
		use("list_code_sessions", nil, `"state":"stopped"`)

		sheet := args{"sheet_id": sandbox.BudgetSheet}
		use("list_sheets", nil, sandbox.BudgetSheet, `"complete":true`)
		use("add_sheet_rows", sheet.with("rows", []args{areaRow(" cost ", "5", "Owner", "", "ITEM", "Tea")}), `"row_ids":["row_3"]`)
		use("read_sheet", sheet, `"columns":["Item","Owner","Cost"]`, `"cells":["Tea","","5"]`)

		task := args{"board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask}
		ada.run("list_boards", nil)
		relation := use("add_task_relation", task.with("type", "Blocked by", "related_task_id", "COL-42"), `"type":"blocked_by"`)
		use("list_task_relations", task, `"identifier":"COL-42"`, sandbox.LaunchBoard)
		use("remove_task_relation", task.with("relation_id", relation.RelationID), `"removed":true`)

		use("delete_event", args{"event_id": sandbox.DentistEvent}, `"deleted":true`)
		ada.fails("get_event", args{"event_id": sandbox.DentistEvent}, "404")

		file := args{"file_id": sandbox.BrandPDF}
		use("list_drives", nil, `"name":"Shared"`)
		use("list_files", args{"type": ".Note"}, sandbox.MeetingNote, `"type":"note"`)
		use("upload_file", args{"name": "costs.csv", "content": "Tea,5", "mime_type": "text/csv"}, `"name":"costs.csv"`, `"size_bytes":5`)
		use("update_file", file.with("name", "Brand.pdf", "color", "Red"), `"name":"Brand.pdf"`, `"color":"red"`)
		use("trash_file", file, `"name":"Brand.pdf"`)
		use("get_file", file, `"trashed":true`, `"size_bytes":482113`)

		doc := args{"doc_id": "file:acme:" + sandbox.LaunchPlanDoc}
		use("list_docs", args{"query": "launch"}, `"id":"doc:acme:`+sandbox.LaunchPlanDoc, `"excerpt":"We launch`)
		use("update_doc", doc.with("content", "We launch **today**."), `"title":"Launch plan"`)
		use("read_doc", doc, `"text":"We launch **today**."`)
		use("delete_doc", doc, `"title":"Launch plan"`)
		use("list_notes", nil, `"id":"note:acme:`+sandbox.MeetingNote, `…"`)
		use("delete_note", args{"note_id": sandbox.MeetingNote}, `"title":"Weekly meeting notes"`)
		lacks(t, ada.run("list_files", nil, sandbox.LongDoc), sandbox.LaunchPlanDoc, sandbox.MeetingNote, sandbox.BrandPDF)

		ada.run("find_people", nil)
		message := args{"message_id": ada.get("send_message", args{"conversation_id": "#general", "text": "Helo"}).MessageID}
		use("edit_message", message.with("text", "Hello @ben@example.com"), `"text":"Hello @Ben Carter"`, "/channels/general")
		use("add_reaction", message.with("emoji", "#️⃣"), `"reacted":true,"count":1`)
		use("remove_reaction", message.with("emoji", "#️⃣"), `"reacted":false`)
		use("pin_message", message, `"pinned":true`)
		use("unpin_message", message, `"pinned":false`)
		use("delete_message", message, `"deleted":true`)
		lacks(t, ada.run("read_conversation", args{"conversation_id": "#general"}), "Hello")

		for _, plain := range plainUses {
			plain.answerInColinesPlace(s)
			use(plain.tool, plain.input, plain.want...)
			s.tap.off()
		}
		for name := range untried {
			t.Errorf("%s was not tried; add it to plainUses", name)
		}
	})
}

// areaRow is a new sheet row, from pairs of column and value.
func areaRow(pairs ...string) args {
	var cells []args
	for pair := range slices.Chunk(pairs, 2) {
		cells = append(cells, args{"column": pair[0], "value": pair[1]})
	}
	return args{"cells": cells}
}

func TestAreaToolsActAsThePerson(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, dev := s.areaUser(sandbox.Ada), s.areaUser(sandbox.Dev)
		for _, name := range []string{"list_notes", "list_files"} {
			ada.run(name, nil, sandbox.PrivateNote)
			lacks(t, dev.run(name, nil, sandbox.MeetingNote), sandbox.PrivateNote)
		}
		for _, name := range []string{"get_file", "trash_file"} {
			dev.fails(name, args{"file_id": sandbox.PrivateNote}, "404")
		}
		dev.fails("update_file", args{"file_id": sandbox.PrivateNote, "name": "Mine"}, "404")
		dev.fails("delete_note", args{"note_id": sandbox.PrivateNote}, "404")
		dev.fails("delete_event", args{"event_id": sandbox.OffsiteEvent}, "Only the organizer")
		for _, name := range []string{"list_docs", "list_sheets", "list_drives"} {
			dev.refused(executeRead, args{"workspace": sandbox.SideProject, "name": name}, "WORKSPACE_NOT_FOUND")
		}

		bens := args{"message_id": sandbox.MentionMessage}
		dev.fails("edit_message", bens.with("text", "No"), "only its author")
		dev.fails("delete_message", bens, "only its author")
		dev.fails("pin_message", args{"message_id": sandbox.PrivateMessage}, "404")
		ada.run("add_reaction", bens.with("emoji", "👍"), `"count":1`)
		dev.run("add_reaction", bens.with("emoji", "👍"), `"count":2`)
		dev.run("remove_reaction", bens.with("emoji", "👍"))
		ada.run("add_reaction", bens.with("emoji", "👍"), `"count":1`)
		if s.setup.Sandbox.PublishedOnly {
			return
		}

		session := ada.get("start_code_session", args{"repository_id": sandbox.WebRepository, "task": "Fix it"})
		dev.run("list_code_sessions", nil, `"sessions":[]`)
		dev.fails("get_code_session", args{"session_id": session.SessionID}, "404")
		dev.fails("stop_code_session", args{"session_id": session.SessionID}, "404")
		task := args{"board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask}
		ada.run("add_task_relation", task.with("type", "blocks", "related_task_id", sandbox.OfferTask))
		dev.run("list_task_relations", task, `"relations":[]`)
	})
}
