package integration

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/secret"
)

// formatMemory leads back to what the gateway remembers between calls. The first fixture has none.
type formatMemory struct {
	SearchHit     formatHit `json:"search_hit"`
	CatchUpCursor string    `json:"catch_up_cursor"`
	PageCookies   string    `json:"page_cookies"`
}

type formatHit struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

var formatTask = args{"task_id": "COL-42"}

func structuredIn[T any](s *formatStack, answer string) T {
	s.t.Helper()
	return decode[struct {
		Result struct {
			Content T `json:"structuredContent"`
		} `json:"result"`
	}](s.t, answer).Result.Content
}

func (s *formatStack) fetch(token, id string) string {
	s.t.Helper()
	answer := s.rpc(token, toolCall(1, "fetch", args{"id": id})).expect(s.t, http.StatusOK).Body
	lacks(s.t, answer, `"isError":true`)
	return answer
}

func (s *formatStack) dropRelationRoutes() {
	s.refuseRequests(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/relations") }, http.StatusNotFound, "")
}

func (r *formatRecorder) recordMemory() {
	token, held := r.Held.AccessToken, &r.Held.Memory
	r.useTool(token, "get_task", formatTask)
	r.fetch(token, "note:acme:"+sandbox.MeetingNote)
	held.SearchHit = structuredIn[struct {
		Results []formatHit `json:"results"`
	}](r.formatStack, r.useTool(token, "search", args{"query": "Launch plan"})).Results[0]

	// Scans store what they know only when they are short of reads.
	limit, err := strconv.Atoi(r.rpc(token, toolCall(1, "get_profile", args{})).Header.Get("X-RateLimit-Limit"))
	must(r.t, err)
	rate := r.valkey.Key(secret.ID(sandbox.AdaID, r.Held.Client), "rate")
	withFewReads := func(tool string, arguments args) string {
		must(r.t, r.client.Do(r.t.Context(), r.client.B().Hset().Key(rate).FieldValue().FieldValue("reads", strconv.Itoa(limit-4)).Build()).Error())
		return r.useTool(token, tool, arguments)
	}
	withFewReads("list_my_tasks", args{})
	held.CatchUpCursor = structuredIn[missedPage](r.formatStack, withFewReads("catch_up", args{"since": "30d"})).NextCursor
	_, err = r.valkey.Delete(r.t.Context(), rate)
	must(r.t, err)

	r.dropRelationRoutes()
	contains(r.t, r.agentRPC(r.agentToken(sandbox.Ada, "tools.read"), toolCall(1, executeRead, inAcme.with("name", "list_task_relations", "input", formatTask))).Body, `"isError":true`)
	r.snapshotWith("*:absent:*")
	r.tap.off()
}

func (r *formatRecorder) recordPageSession() {
	ada := newBrowser(r.t)
	ada.openApproval(r.URL+"/connections", sandbox.Ada).expect(r.t, http.StatusOK)
	page, err := url.Parse(r.URL + "/connections")
	must(r.t, err)
	var cookies []string
	for _, cookie := range ada.client.Jar.Cookies(page) {
		if strings.HasPrefix(cookie.Name, "coline_") {
			cookies = append(cookies, cookie.String())
		}
	}
	r.Held.Memory.PageCookies = strings.Join(cookies, "; ")
}

// expectStoredMemory checks answers that a gateway with an empty store would not give.
func (s *formatStack) expectStoredMemory(held formatHoldings) {
	token, memory := held.AccessToken, held.Memory
	contains(s.t, s.get("/connections", "Cookie", memory.PageCookies).Body, sandbox.Ada, "Latest changes", "Changed a task")

	equal(s.t, "the item at a link that search gave", structuredIn[formatHit](s, s.fetch(token, memory.SearchHit.URL)), memory.SearchHit)
	s.useTool(token, "catch_up", args{"cursor": memory.CatchUpCursor})

	s.inColine(sandbox.Ben, http.MethodPut, "/notes/"+sandbox.MeetingNote, args{"title": "Weekly meeting notes", "body": "Ben's edit"})
	contains(s.t, s.rpc(token, toolCall(1, "update_note", inAcme.with("note_id", sandbox.MeetingNote, "body", "Over it"))).Body, "has changed since you read it")

	catalogToken := s.agentToken(sandbox.Ada, "tools.read")
	eventually(s.t, "tools without a route are not offered", func() bool {
		found := s.agentRPC(catalogToken, toolCall(1, "search_tools", args{"query": "task relations"})).Body
		return strings.Contains(found, "get_task") && !strings.Contains(found, "list_task_relations")
	})
}

func TestAStoredOldMentionIsNotReadAgain(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Valkey: valkeytest.Node(t)})
	client, err := valkeytest.Open(t, s.setup.Valkey).Client(t.Context())
	must(t, err)
	ada := s.connect(sandbox.Ada)
	// With the channel closed, only the search leads to the mention.
	s.tap.on(http.MethodGet, sandbox.GeneralChannel+"/messages", answering(http.StatusForbidden, "application/json", `{"error":{"code":"FORBIDDEN"}}`))
	readsMention := func() bool {
		seen := s.tap.during(func() { ada.call("catch_up", inAcme.with("since", "1h")) })
		return slices.ContainsFunc(seen, func(r seenRequest) bool { return strings.Contains(r.Line, sandbox.MentionMessage) })
	}
	equal(t, "the mention is read at first", readsMention(), true)
	keys, err := client.Do(t.Context(), client.B().Keys().Pattern("*:messages").Build()).AsStrSlice()
	must(t, err)
	equal(t, "keys", len(keys), 1)

	must(t, client.Do(t.Context(), client.B().Del().Key(keys[0]).Build()).Error())
	equal(t, "it is read again once forgotten", readsMention(), true)

	must(t, client.Do(t.Context(), client.B().Del().Key(keys[0]).Build()).Error())
	for _, record := range readFormatFixture(t, "testdata/format/v1-messages.json").Records {
		formatFixture{Records: map[string]formatRecord{keys[0]: record}}.load(t, client)
	}
	equal(t, "it is read with the stored record", readsMention(), false)
}
