package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/secret"
)

// webMCPPage makes the requests that the script makes, without a browser.
type webMCPPage struct {
	s                    *stack
	cookie, path, person string
}

// openWebMCPPage loads a page as the person with this email, or signed out without one.
func (s *stack) openWebMCPPage(email, path string) webMCPPage {
	s.t.Helper()
	page := webMCPPage{s: s, path: path, cookie: "theme=dark"}
	if email != "" {
		cookie := s.coline.BrowserCookie(email)
		page.cookie += "; " + cookie.Name + "=" + cookie.Value
	}
	page.person = decode[struct {
		Person string `json:"person"`
	}](s.t, page.post("tools", "{}").expect(s.t, http.StatusOK).Body).Person
	return page
}

func (p webMCPPage) post(endpoint, body string, headers ...string) reply {
	return send(p.s.t.Context(), plainClient, http.MethodPost, p.s.SiteURL+"/_webmcp/"+endpoint, body,
		append([]string{"Cookie", p.cookie, "Origin", p.s.SiteURL, "Sec-Fetch-Site", "same-origin"}, headers...)...)
}

func (p webMCPPage) call(tool string, arguments any, headers ...string) reply {
	body, _ := json.Marshal(args{"tool": tool, "arguments": arguments, "page": p.path, "person": p.person}) // tests pass plain values
	return p.post("call", string(body), headers...)
}

var webMCPTask = args{"board_id": sandbox.EngineeringBoard, "title": "Made in the browser"}

func TestWebMCPTakesOnlySoundCallsFromTheSite(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite})
	ada := s.openWebMCPPage(sandbox.Ada, "/acme")
	reached := s.tap.during(func() {
		for _, headers := range [][]string{{"Origin", s.URL}, {"Origin", "null"}, {"Origin", ""}, {"Sec-Fetch-Site", "same-site"}} {
			refused := ada.call("create_task", webMCPTask, headers...).expect(t, http.StatusForbidden)
			equal(t, "who may read the refusal", refused.Header.Get("Access-Control-Allow-Origin"), "")
			ada.post("tools", "{}", headers...).expect(t, http.StatusForbidden)
		}
		s.visit(http.MethodGet, "/_webmcp/tools", "Cookie", ada.cookie).expect(t, http.StatusMethodNotAllowed)
		for _, body := range []string{"", "[]", `{"tool":1}`, `{"tool":"list_boards","tool":"delete_task"}`, `{"arguments":` + strings.Repeat("[", 100_000)} {
			contains(t, ada.post("call", body).expect(t, http.StatusBadRequest).Body, `"isError":true`)
		}
		contains(t, ada.call("list_board", nil).expect(t, http.StatusNotFound).Body, "list_boards")
		contains(t, ada.call("list_tasks", args{"board_id": "b", "limit": "many"}).Body, `"isError":true`, "limit")
		contains(t, ada.call("list_boards", []int{1}).Body, `"isError":true`, "object")
		site := replica{t: t, URL: s.SiteURL}
		site.rawRequest("POST /_webmcp/call HTTP/1.1\r\nHost: a\r\nOrigin: "+s.SiteURL+"\r\nContent-Length: 5000000\r\n\r\n").expect(t, http.StatusRequestEntityTooLarge)
	})
	equal(t, "requests that reached Coline", len(reached), 0)

	var made reply
	writes := s.tap.during(func() { made = ada.call("create_task", webMCPTask) }).withMethod(http.MethodPost)
	contains(t, made.Body, "ENG-9")
	equal(t, "the write's Origin", writes[0].Header.Get("Origin"), s.SiteURL)
	equal(t, "caching", made.Header.Get("Cache-Control")+ada.post("tools", "{}").Header.Get("Cache-Control"), "no-storeno-store")
	lacks(t, s.log(), s.coline.Secrets()...)
}

func TestWebMCPWorksWhereAndAsWhomThePageShows(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite, Sandbox: sandbox.Options{PublishedOnly: true}})
	ada := s.openWebMCPPage(sandbox.Ada, "")
	for path, want := range map[string]string{
		"/acme": "Engineering", "/ACME/tasks/1?a=b": "Engineering", "/" + sandbox.SideProjectID: "Ideas", "/side-project?acme": "Ideas",
		"/settings": "workspace", "/acme-labs": "workspace", "/": "workspace", "/settings/acme": "workspace",
	} {
		ada.path = path
		got := ada.call("list_boards", args{"workspace": ""}).Body
		contains(t, got, want)
		equal(t, "a failure at "+path, strings.Contains(got, "isError"), want == "workspace")
	}
	contains(t, ada.call("get_profile", nil).Body, sandbox.Ada, "Ada Okafor")

	ada.path = "/side-project"
	contains(t, ada.call("list_boards", inAcme).Body, "Engineering")
	ben := s.openWebMCPPage(sandbox.Ben, "/acme")
	stale := webMCPPage{s: s, cookie: ben.cookie, path: "/acme", person: ada.person}
	writes := s.tap.during(func() {
		contains(t, ada.call("create_task", webMCPTask.with("workspace", "Acme")).Body, "this page shows", "nothing was changed")
		contains(t, stale.call("create_task", webMCPTask).expect(t, http.StatusConflict).Body, "Reload")
	}).withMethod(http.MethodPost)
	equal(t, "writes", len(writes), 0)
	contains(t, ben.call("create_task", webMCPTask.with("workspace", " Acme ")).Body, "ENG-9")

	// Some sites keep a session's cookie when another person signs in to it.
	s.tap.on(http.MethodGet, "", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Cookie", ada.cookie)
		s.coline.ServeHTTP(w, r)
	})
	ben.call("create_task", webMCPTask).expect(t, http.StatusConflict)
}

func TestWebMCPLimitsAPersonAcrossTheirCookiesAndStrangersByAddress(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{Site: webMCPSite, Valkey: valkey.URL(), Limits: "reads 2\nwrites 1\naddress 5"})
	laptop, phone, ben := s.openWebMCPPage(sandbox.Ada, "/acme"), s.openWebMCPPage(sandbox.Ada, "/acme"), s.openWebMCPPage(sandbox.Ben, "/acme")
	equal(t, "requests to Coline for a warm read", len(s.tap.during(func() { laptop.call("list_boards", nil).expect(t, http.StatusOK) })), 1)
	phone.call("list_boards", nil).expect(t, http.StatusOK)
	limited := laptop.call("list_boards", nil).expect(t, http.StatusTooManyRequests)
	contains(t, limited.Body, "2 reads", "Wait "+limited.Header.Get("Retry-After"))
	contains(t, ben.call("list_boards", nil).Body, "Engineering")
	phone.call("create_task", webMCPTask).expect(t, http.StatusOK)
	phone.call("create_task", webMCPTask).expect(t, http.StatusTooManyRequests)
	kept, err := valkey.Command("HGET", "coline:v1:{"+secret.Digest(sandbox.AdaID)+"}:browser_rate", "reads")
	must(t, err)
	equal(t, "the reads under Ada's user id", kept, "2")

	reached := s.tap.during(func() {
		for i, status := range []int{http.StatusUnauthorized, http.StatusUnauthorized, http.StatusTooManyRequests} {
			webMCPPage{s: s, cookie: fmt.Sprint("made_up=", i)}.call("list_boards", inAcme).expect(t, status)
		}
	})
	equal(t, "questions about made-up cookies", len(reached), 2)
	webMCPPage{s: s}.call("get_pricing", nil).expect(t, http.StatusTooManyRequests)
}

func TestWebMCPIsUnderTheOperatorsPolicy(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite, Settings: "policy {\nhide delete_task\nrequire_approval create_task\nlimit get_profile 1\n}"})
	ada := s.openWebMCPPage(sandbox.Ada, "/acme")
	lacks(t, ada.post("tools", "{}").Body, `"name":"delete_task"`)
	ada.call("delete_task", nil).expect(t, http.StatusNotFound)
	contains(t, ada.call("get_profile", nil).Body, sandbox.Ada)
	contains(t, ada.call("get_profile", nil).Body, `"isError":true`)

	asked := decode[approvalAsked](t, ada.call("create_task", webMCPTask).Body)
	equal(t, "the status", asked.Status, "requires_approval")
	decideApproval(t, asked, "Approve")
	contains(t, ada.call("create_task", webMCPTask.with("approvalId", asked.ID)).Body, "ENG-9")
}

func TestWebMCPOutagesSignNobodyOutAndStopNoPage(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{Site: webMCPSite, Valkey: valkey.URL()})
	ada := s.openWebMCPPage(sandbox.Ada, "/acme")
	s.tap.on(http.MethodGet, "/me/workspaces", answering(http.StatusBadGateway, "text/html", "<p>Down"))
	ada.post("tools", "{}").expect(t, http.StatusServiceUnavailable)
	s.tap.off()

	valkey.Stop()
	contains(t, ada.call("list_boards", nil).expect(t, http.StatusServiceUnavailable).Body, "Nothing ran")
	contains(t, s.visit(http.MethodGet, "/acme", "Cookie", ada.cookie).expect(t, http.StatusOK).Body, "Signed in as Ada", "/_webmcp/script.js")
	visitor := s.openWebMCPPage("", "/") // like most, they have some cookie
	contains(t, visitor.post("tools", "{}").Body, "get_pricing")
	contains(t, visitor.call("get_pricing", nil).Body, "$7")
}

func TestWebMCPFollowsAndPassesOnARenewedCookie(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite})
	ada, renewed := s.openWebMCPPage(sandbox.Ada, "/acme"), s.coline.BrowserCookie(sandbox.Ada)
	s.tap.on(http.MethodGet, "/me/workspaces", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, renewed)
		s.coline.ServeHTTP(w, r)
	})
	var made reply
	writes := s.tap.during(func() { made = ada.call("create_task", webMCPTask) }).withMethod(http.MethodPost)
	equal(t, "the write's cookies", writes[0].Header.Get("Cookie"), "theme=dark; "+renewed.Name+"="+renewed.Value)
	equal(t, "what the browser is told", made.Header["Set-Cookie"], []string{renewed.String()})
}

func TestWebMCPTellsPeopleApartWithoutAMemberList(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite})
	s.tap.on(http.MethodGet, "/members", answering(http.StatusForbidden, "application/json", `{"error":{"code":"FORBIDDEN"}}`))
	ada, again, ben := s.openWebMCPPage(sandbox.Ada, "/acme"), s.openWebMCPPage(sandbox.Ada, "/acme"), s.openWebMCPPage(sandbox.Ben, "/acme")
	equal(t, "one person is the same, and two differ", ada.person == again.person && ada.person != ben.person, true)
	contains(t, ada.call("list_boards", nil).Body, "Hiring")
	lacks(t, ben.call("list_boards", nil).Body, "Hiring")
}

func TestWebMCPVisitorsReadOnlyTheSources(t *testing.T) {
	t.Parallel()
	var strayed, cookies atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	t.Cleanup(elsewhere.Close)
	long := strings.Repeat("Überblick über alles. ", 2000)
	docs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookies.Add(int32(len(r.Header["Cookie"])))
		switch r.URL.Path {
		case "/llms.txt":
			answering(http.StatusOK, "text/plain", "- [Long](long.md)\r\n* [Moved](/moved): Gone\r\n- [Foreign]("+elsewhere.URL+"/a)\r\n")(w, r)
		case "/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		default:
			answering(http.StatusOK, "text/markdown", long)(w, r)
		}
	}))
	t.Cleanup(docs.Close)
	s := newStack(t, setup{Site: webMCPSite, Settings: "webmcp {\ndocs /llms.txt " + docs.URL + "/llms.txt /missing.txt\n}"})
	visitor := s.openWebMCPPage("", "/")

	useAll := func() {
		contains(t, visitor.call("search_documentation", args{"query": "DISCARD?"}).Body, "/docs/mail.md", "seven days", `"total":1`, "/missing.txt", `"unread_pages":1`)
		contains(t, visitor.call("read_documentation", args{"url": "/docs/tasks.md#boards"}).Body, "## Assignees")
		contains(t, visitor.call("get_pricing", nil).Body, `Sample Team\n$7 per person`)
		contains(t, visitor.call("get_status", nil).Body, "/api/status", `\"status\":\"ok\"`)
	}
	for _, request := range s.tap.during(useAll) {
		equal(t, "the cookies of "+request.Line, request.Header.Get("Cookie"), "")
	}
	reached := s.tap.during(func() {
		useAll()
		for _, address := range []string{"/acme", "/docs/../api/v1/me/workspaces", s.origin + "/docs/tasks.md", elsewhere.URL + "/a", docs.URL + "/other", docs.URL + "/moved", "%"} {
			contains(t, visitor.call("read_documentation", args{"url": address}).Body, `"isError":true`)
		}
	})
	equal(t, "requests once the sources are cached", len(reached.withMethod(http.MethodGet)) <= 1, true) // the missing index is soon tried again
	visitor.call("list_boards", inAcme).expect(t, http.StatusUnauthorized)

	text := ""
	for cursor := "0"; cursor != ""; {
		part := decode[struct {
			Text string `json:"text"`
			Next string `json:"next_cursor"`
		}](t, visitor.call("read_documentation", args{"url": docs.URL + "/long.md", "cursor": cursor}).Body)
		text, cursor = text+part.Text, part.Next
	}
	equal(t, "the parts make the page", text == long, true)
	equal(t, "requests elsewhere, and cookies at the docs", strayed.Load()+cookies.Load(), 0)
}

func BenchmarkWebMCPCall(b *testing.B) {
	s := newStack(b, setup{Site: webMCPSite})
	token, page := s.signIn(sandbox.Ada), s.openWebMCPPage(sandbox.Ada, "/acme")
	arguments := args{"board_id": sandbox.EngineeringBoard, "limit": 1000}
	overMCP := toolCall(1, "list_tasks", arguments.with("workspace", sandbox.Acme))
	s.tap.stopRecording()
	s.showLongTaskList(s.signIn(sandbox.Ada, "scope", "workspace.read tools.read"))
	for _, count := range []int{1, 100} {
		s.tap.on(http.MethodGet, "/tasks", answering(http.StatusOK, "application/json", cannedTasks(count)))
		last := fmt.Sprintf(`"ENG-%d"`, count)
		b.Run(fmt.Sprintf("tasks=%d/mcp", count), func(b *testing.B) {
			measure(b, s.replica, last, func() reply { return s.rpc(token, overMCP) })
		})
		b.Run(fmt.Sprintf("tasks=%d/webmcp", count), func(b *testing.B) {
			measure(b, s.replica, last, func() reply { return page.call("list_tasks", arguments) })
		})
	}
}
