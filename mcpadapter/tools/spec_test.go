package tools_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

// specified is the tool table of Coline's "MCP server" page, in its order. The letters are the hints
// that hold: Read-only, Destructive, Idempotent, Open-world. The page fixes I for reads and for
// creates; for other writes it follows Coline's hosted server.
const specified = `
	get_profile           -                 RI
	list_workspaces       workspace.read    RI
	find_people           workspace.read    RI
	search                workspace.read    RI
	fetch                 workspace.read    RI
	list_mailboxes        mail.read         RI
	list_mail_threads     mail.read         RI
	search_mail           mail.read         RI
	read_mail_thread      mail.read         RI
	get_mail_send_status  mail.read         RI
	organize_mail_thread  mail.write        I
	send_mail             mail.write        DO
	reply_to_mail         mail.write        DO
	list_boards           taskboards.read   RI
	list_tasks            taskboards.read   RI
	get_task              taskboards.read   RI
	find_task             taskboards.read   RI
	create_task           taskboards.write  -
	update_task           taskboards.write  DI
	delete_task           taskboards.write  DI
	list_events           calendar.read     RI
	get_event             calendar.read     RI
	create_event          calendar.write    O
	update_event          calendar.write    DIO
	respond_to_event      calendar.write    IO
	create_doc            files.write       -
	create_note           files.write       -
	update_note           files.write       DI
	list_conversations    messages.read     RI
	read_conversation     messages.read     RI
	send_message          messages.write    -`

// added are the gateway's own tools at /mcp, in any order.
const added = `
	catch_up              messages.read     RI
	list_my_tasks         taskboards.read   RI
	update_tasks          taskboards.write  DI
	edit_doc              files.write       D
	edit_note             files.write       D
	find_time             calendar.read     RI`

func TestEveryScopeAndHintIsTheSpecifications(t *testing.T) {
	rows, all := strings.Split(strings.TrimSpace(specified), "\n"), tools.AtMCP()
	if len(rows) != 31 {
		t.Fatalf("%d rows, want 31", len(rows))
	}
	for row := range strings.SplitSeq(strings.TrimSpace(added), "\n") {
		i := slices.IndexFunc(all, func(tool *toolkit.Tool) bool { return tool.Name == strings.Fields(row)[0] })
		if i < 0 {
			t.Fatalf("no tool for %s", row)
		}
		tool := all[i]
		rows, all = append(rows, row), append(slices.Delete(all, i, i+1), tool)
	}
	if len(all) != len(rows) {
		t.Fatalf("%d tools for %d rows", len(all), len(rows))
	}
	for i, tool := range all {
		row := strings.Fields(rows[i])
		has := func(letter string) bool { return strings.Contains(row[2], letter) }
		hints := toolkit.Hints{ReadOnly: has("R"), Destructive: has("D"), Idempotent: has("I"), OpenWorld: has("O")}
		if tool.Name != row[0] || tool.Scope.String() != strings.Trim(row[1], "-") || tool.Hints != hints {
			t.Errorf("got %s %q %+v, want %v", tool.Name, tool.Scope, tool.Hints, row)
		}
	}
}

func TestTheToolsFitAModelsBudget(t *testing.T) {
	const budget = 28_000
	total := 0
	for _, tool := range tools.AtMCP() {
		input, err := json.Marshal(tool.Input)
		if err != nil {
			t.Fatal(err)
		}
		total += len(tool.Name) + len(tool.Description) + len(input)
	}
	if total > budget {
		t.Errorf("names, descriptions and input schemas take %d bytes, want at most %d", total, budget)
	}
}

func TestSchemasArePlainEnoughForEveryClient(t *testing.T) {
	var check func(path string, s *jsonschema.Schema)
	check = func(path string, s *jsonschema.Schema) {
		if s.Type == "" || len(s.OneOf)+len(s.AnyOf)+len(s.AllOf) > 0 || s.Ref != "" {
			t.Errorf("%s needs a single type and no combinator", path)
		}
		for name, property := range s.Properties {
			check(path+"."+name, property)
		}
		if s.Items != nil {
			check(path+"[]", s.Items)
		}
	}
	for _, tool := range tools.AtMCP() {
		check(tool.Name+" input", tool.Input)
		check(tool.Name+" output", tool.Output)
		if tool.Input.Type != "object" || tool.Output.Type != "object" {
			t.Errorf("%s needs an object at the root of both schemas", tool.Name)
		}
	}
}
