package catalog

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/openapi"
)

func TestAnImportedOperationTakesOnTheRulesOfItsTwins(t *testing.T) {
	rules, err := policy.New(config.Policy{}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	c := New(Options{Policy: rules, Log: zap.NewNop()})
	defer c.Close()
	for _, op := range []struct{ route, id, twins, others string }{
		{"POST /taskboards/{b}/tasks/batch-delete", "batchDeleteTasks", "delete_task", "create_task update_task get_task"},
		{"POST /taskboards/{b}/tasks/batch-update", "x", "update_task", "create_task delete_task"},
		{"POST /taskboards/{b}/tasks/batch", "x", "create_task update_task delete_task", "list_tasks send_mail"},
		{"POST /bulk", "removeTasks", "delete_task", "create_task"},
		{"POST /taskboards/{b}/tasks/{t}/archive", "x", "delete_task update_task", "get_task"},
		{"DELETE /taskboards/{b}", "x", "delete_task", "update_task"},
		{"GET /tasks", "listWorkspaceTasks", "list_tasks get_task find_task", "list_workspaces create_task"},
		{"GET /calendar/my-schedule", "x", "list_events get_event", "create_event"},
		{"DELETE /mail/threads/{t}", "x", "organize_mail_thread", "search_mail"},
		{"POST /mail/drafts/{d}/send", "x", "send_mail reply_to_mail", "send_message"},
		{"GET /mail/messages/{m}/raw", "x", "read_mail_thread search_mail list_mail_threads", "send_mail"},
		{"GET /channels/{c}/pins", "x", "read_conversation", "read_mail_thread"},
		{"POST /dms", "createDm", "send_message", "send_mail"},
		{"PATCH /notes/{n}", "x", "update_note", "create_note"},
		{"DELETE /sheets/{s}", "deleteSheet", "trash_file", "delete_doc"},
		{"DELETE /folders/{f}", "x", "trash_file delete_doc delete_note", "update_file"},
		{"POST /documents/{d}/purge", "x", "delete_doc trash_file", "delete_note"},
		{"GET /time-entries", "listTimeEntries", "", "list_tasks list_workspaces"},
	} {
		method, path, _ := strings.Cut(op.route, " ")
		got := kinOf(openapi.Operation{
			ID: op.id, Method: method, Path: "/api/v1/workspaces/{workspaceSlug}" + path, Writes: method != http.MethodGet,
		}, relativesAmong(c.builtIn)).twins
		for name := range strings.FieldsSeq(op.twins + " " + op.others) {
			if want := slices.Contains(strings.Fields(op.twins), name); slices.Contains(got, name) != want {
				t.Errorf("%s: %s should be a twin: %t; its twins are %v", op.route, name, want, got)
			}
		}
	}
}
