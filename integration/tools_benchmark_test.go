package integration

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

const (
	usualListLength = 20
	usualParagraphs = 10 // 2 KB
	paragraph       = "The **launch** moves to Thursday; see the [plan](https://example.com/plan) and tell \"Support\".\n" +
		"Größe prüfen, s’il vous plaît. 請求書のテンプレートを更新してください。 🚀\n\n"
)

type toolUse struct {
	name  string
	input args
}

// toolUses has a use of every tool, in an order that works on the sample data. An input "$name" is
// the first such field in the latest result that had one.
func toolUses(text string) []toolUse {
	task := args{"board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask}
	thread := args{"account_id": sandbox.AdaMailbox, "thread_id": sandbox.RenewalThread}
	message, session := args{"message_id": "$message_id"}, args{"session_id": "$session_id"}
	sheet, file, doc := args{"sheet_id": sandbox.BudgetSheet}, args{"file_id": sandbox.BrandPDF}, args{"doc_id": sandbox.LaunchPlanDoc}
	event := args{"event_id": sandbox.DentistEvent}
	return []toolUse{
		{"get_profile", nil}, {"find_people", args{"query": "müller"}},
		{"search", args{"query": "launch"}}, {"fetch", args{"id": "doc:acme:" + sandbox.LaunchPlanDoc}},

		{"list_mailboxes", nil}, {"list_mail_threads", nil}, {"search_mail", args{"query": "renew"}}, {"read_mail_thread", thread},
		{"organize_mail_thread", thread.with("action", "star")},
		{"send_mail", args{"account_id": sandbox.AdaMailbox, "to": sandbox.Customer, "subject": "Größe", "body": text}},
		{"reply_to_mail", thread.with("to", sandbox.Customer, "body", text)}, {"get_mail_send_status", args{"send_id": "$send_id"}},

		{"list_boards", nil}, {"list_tasks", args{"board_id": sandbox.EngineeringBoard, "limit": 1000}}, {"get_task", task},
		{"find_task", args{"reference": "login loop"}},
		{"create_task", args{"board_id": sandbox.EngineeringBoard, "title": "Größe", "description": text, "assignee_emails": []string{sandbox.Ben}}},
		{"update_task", task.with("description", text, "add_labels", []string{"équipe"})},
		{"list_my_tasks", nil}, {"update_tasks", args{"task_ids": []string{"ENG-2", "ENG-3"}, "priority": "low"}},
		{"add_task_relation", task.with("type", "blocks", "related_task_id", sandbox.AnnouncementTask)}, {"list_task_relations", task},
		{"remove_task_relation", task.with("relation_id", "$relation_id")}, {"delete_task", task},

		{"list_events", args{"start": today(0), "end": today(7), "time_zone": "Europe/Berlin", "limit": 500}}, {"get_event", event},
		{"create_event", args{"title": "Größe", "start": "2031-03-07T10:00", "end": "2031-03-07T11:00", "time_zone": "Europe/Berlin", "description": text, "attendees": []string{sandbox.Ben}}},
		{"update_event", event.with("description", text)}, {"respond_to_event", args{"event_id": sandbox.DesignReviewEvent, "response": "accepted"}},
		{"find_time", args{"duration_minutes": 30, "start": today(0), "end": today(7), "time_zone": "Europe/Berlin"}}, {"delete_event", event},

		{"list_docs", nil}, {"read_doc", doc}, {"create_doc", args{"title": "Größe", "content": text}},
		{"edit_doc", doc.with("append", paragraph)}, {"update_doc", doc.with("content", text)}, {"delete_doc", doc},
		{"list_notes", nil}, {"create_note", args{"title": "Größe", "body": text}},
		{"edit_note", args{"note_id": sandbox.MeetingNote, "append": paragraph}}, {"update_note", args{"note_id": sandbox.MeetingNote, "body": text}}, {"delete_note", args{"note_id": sandbox.MeetingNote}},

		{"catch_up", args{"since": "1h"}}, {"list_conversations", nil}, {"read_conversation", args{"conversation_id": "#general"}},
		{"send_message", args{"conversation_id": "#general", "text": text + "@" + sandbox.Ben}}, {"edit_message", message.with("text", text+"@"+sandbox.Ben)},
		{"add_reaction", message.with("emoji", "🚀")}, {"remove_reaction", message.with("emoji", "🚀")},
		{"pin_message", message}, {"unpin_message", message}, {"delete_message", message.with("with_replies", true)},

		{"list_sheets", nil}, {"read_sheet", sheet}, {"add_sheet_rows", sheet.with("rows", []args{areaRow("Item", "Thé", "Cost", "5")})},
		{"list_drives", nil}, {"list_files", args{"drive_id": "$drive_id"}}, {"upload_file", args{"drive_id": "$drive_id", "name": "Größe.txt", "content": text}}, {"get_file", file}, {"update_file", file.with("name", "Größe.pdf")}, {"trash_file", file},
		{"list_repositories", nil}, {"search_code", args{"query": "redirectToLogin"}},
		{"start_code_session", args{"repository_id": sandbox.WebRepository, "task": text}},
		{"get_code_session", session}, {"list_code_sessions", nil}, {"stop_code_session", session},
		{"list_workspaces", nil}, // last, since its long list stays cached
	}
}

func today(daysOn int) string {
	return time.Now().AddDate(0, 0, daysOn).Format(time.DateOnly)
}

// replay gives the sandbox's first reply to each request again and again, so that a delete can be timed
// too. It lengthens the reply's lists and long texts first.
type replay struct {
	sandbox    http.Handler
	listLength int
	text       string
	// Only list_workspaces is timed on many workspaces. For list_events, each is a request.
	manyWorkspaces bool

	replies   sync.Map
	bytesSent atomic.Int64
}

func (p *replay) serve(w http.ResponseWriter, r *http.Request) (handled bool) {
	kept, known := p.replies.Load(r.Method + r.RequestURI)
	if !known {
		recorded := httptest.NewRecorder()
		p.sandbox.ServeHTTP(recorded, r)
		var reply map[string]any
		if json.Unmarshal(recorded.Body.Bytes(), &reply) == nil {
			p.lengthen(reply["data"])
			recorded.Body.Reset()
			_ = json.MarshalWrite(recorded.Body, reply) // it was JSON a moment ago
		}
		kept = recorded
		p.replies.Store(r.Method+r.RequestURI, kept)
	}
	recorded := kept.(*httptest.ResponseRecorder)
	maps.Copy(w.Header(), recorded.Header())
	w.Header().Set("Content-Length", fmt.Sprint(recorded.Body.Len()))
	w.WriteHeader(recorded.Code)
	sent, _ := w.Write(recorded.Body.Bytes()) // the call fails if this does
	p.bytesSent.Add(int64(sent))
	return true
}

func (p *replay) lengthen(value any) {
	object, _ := value.(map[string]any)
	for name, member := range object {
		switch items, _ := member.([]any); {
		case slices.Contains([]string{"plainText", "body", "description"}, name):
			object[name] = p.text
		case name == "workspaces" && !p.manyWorkspaces:
		case len(items) > 0 && !slices.Contains([]string{"assignees", "attendees", "content", "labels", "tables"}, name):
			for i := len(items); i < p.listLength; i++ {
				items = append(items, lookalike(items[i%len(member.([]any))], i))
			}
			object[name] = items
		case name != "content":
			p.lengthen(member)
		}
	}
}

// lookalike copies an item, but for what tells it from others.
func lookalike(item any, number int) any {
	original, ok := item.(map[string]any)
	if !ok {
		return item
	}
	copied := maps.Clone(original)
	for _, name := range []string{"id", "email", "slug", "name", "title", "identifierPrefix"} {
		if text, ok := copied[name].(string); ok {
			copied[name] = fmt.Sprint("n", number, text)
		}
	}
	return copied
}

var resultID = regexp.MustCompile(`"(\w+_id)":"([^"]+)"`)

// BenchmarkEveryTool times each tool on lists of 20 and texts of 2 KB, and on ten times that. It calls
// a tool at /mcp if it is there, and otherwise at /agent.
func BenchmarkEveryTool(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
			s := newStack(b, setup{})
			token, text := s.signIn(sandbox.Ada, "scope", "workspace.read tools.read tools.write"), strings.Repeat(paragraph, usualParagraphs*scale)
			s.tap.stopRecording()
			s.showLongTaskList(token)
			untried, ids := areaTools(), map[string]string{}
			for _, use := range toolUses(text) {
				tool, input := untried[use.name], args{}
				delete(untried, use.name)
				if tool.Input.Properties["workspace"] != nil {
					input["workspace"] = sandbox.Acme
				}
				for name, value := range use.input {
					if input[name] = value; value == "$"+name {
						input[name] = ids[name]
					}
				}
				post, body := s.rpc, toolCall(1, use.name, input)
				if !slices.Contains(tools.AtMCP(), tool) {
					post, body = s.agentRPC, toolCall(1, areaExecutor(use.name), executing(use.name, input))
				}

				coline := &replay{sandbox: s.coline, listLength: usualListLength * scale, text: text, manyWorkspaces: use.name == "list_workspaces"}
				s.tap.onEvery(coline.serve)
				for _, match := range slices.Backward(resultID.FindAllStringSubmatch(post(token, body).Body, -1)) {
					ids[match[1]] = match[2]
				}
				coline.bytesSent.Store(0)
				result := post(token, body).Body
				moved := float64(len(body)+len(result)+int(coline.bytesSent.Load())) / 1e3
				b.Run(use.name, func(b *testing.B) {
					measure(b, s.replica, `"structuredContent"`, func() reply { return post(token, body) })
					b.ReportMetric(moved, "KB/op")
				})
			}
			for name := range untried {
				b.Errorf("%s has no use in toolUses", name)
			}
		})
	}
}
