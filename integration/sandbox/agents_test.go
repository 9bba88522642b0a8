package sandbox_test

import (
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	crew        = "/acme/kairo/crew"
	generalPage = "/acme/channels/general"
	inGeneral   = "/agent-api/conversations/channel/" + sandbox.GeneralChannel + "/messages"
)

// scout is a connected agent whose webhook waits for the test to answer.
type scout struct {
	*site
	sandbox.Agent
	api      client
	arrived  chan response
	statuses chan int
}

func newScout(t *testing.T) *scout {
	s := &scout{
		site:    newSite(t, sandbox.Options{AgentRetries: []time.Duration{time.Millisecond, time.Millisecond}}),
		arrived: make(chan response, 100), statuses: make(chan int),
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		delivery := httptest.NewRecorder() // to read a request with the helpers for replies
		maps.Copy(delivery.Header(), r.Header)
		_, _ = io.Copy(delivery.Body, r.Body)
		s.arrived <- response{delivery, t}
		select {
		case status := <-s.statuses:
			w.WriteHeader(status)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(receiver.Close)
	t.Cleanup(s.Close)
	s.Agent = s.ConnectAgent("Scout", "Summarizes", receiver.URL)
	s.api = client{s.site, s.Token}
	return s
}

// usePage submits pairs of name and value, or with none opens the page.
func (s *site) usePage(email, path string, fields ...string) response {
	r, form := httptest.NewRequest(http.MethodGet, path, nil), url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
		r = formRequest(path, form)
	}
	r.AddCookie(s.BrowserCookie(email))
	return s.send(r)
}

func (s *site) follow(email string, redirected response) response {
	s.t.Helper()
	return s.usePage(email, redirected.wantStatus(303).Header().Get("Location"))
}

func (r response) between(before, after string) string {
	_, rest, _ := strings.Cut(r.Body.String(), before)
	text, _, _ := strings.Cut(rest, after)
	return html.UnescapeString(text)
}

func (s *scout) press(action string) response {
	return s.follow(sandbox.Ada, s.usePage(sandbox.Ada, crew+"/"+s.ID, "do", action))
}

func (s *scout) page() string { return s.usePage(sandbox.Ada, crew+"/"+s.ID).Body.String() }

// answer takes the next delivery, checks its signature, and runs meanwhile before it answers.
func (s *scout) answer(status int, meanwhile ...func()) response {
	s.t.Helper()
	select {
	case delivery := <-s.arrived:
		verifier, _ := standardwebhooks.NewWebhook(s.Secret)
		if err := verifier.VerifyIgnoringTimestamp(delivery.Body.Bytes(), delivery.Header()); err != nil {
			s.t.Error(err)
		}
		for _, action := range meanwhile {
			action()
		}
		s.statuses <- status
		return delivery
	case <-time.After(time.Minute):
		s.t.Fatal("no delivery came")
		return response{}
	}
}

func (s *scout) awaitPage(text string) {
	s.t.Helper()
	for giveUp := time.Now().Add(time.Minute); !strings.Contains(s.page(), text); time.Sleep(time.Millisecond) {
		if time.Now().After(giveUp) {
			s.t.Fatalf("the page never said %q:\n%s", text, s.page())
		}
	}
}

func (s *scout) wantNothingSent(what string, action func()) {
	s.t.Helper()
	before := strings.Count(s.page(), "evt_")
	if action(); strings.Count(s.page(), "evt_") != before {
		s.t.Errorf("%s was sent to the agent", what)
	}
}

func TestAgentPayloadAndRules(t *testing.T) {
	s := newScout(t)
	say := func(path, text string, fields ...string) func() {
		return func() { s.usePage(sandbox.Ben, path, append(fields, "text", text)...).wantStatus(303) }
	}
	s.ConnectAgent("Scout Two", "", "")
	for _, text := range []string{"Scout", "@Scouting", "me@scout.example", "@Scout Two", "/aside @Scout"} {
		s.wantNothingSent(text, say(generalPage, text))
	}
	s.wantNothingSent("a private channel", say("/acme/channels/leadership", "@Scout"))
	s.api.get("/agent-api/conversations").want("data.conversations.#", "0")
	s.api.get(inGeneral).wantError(403, "NOT_IN_CONVERSATION")

	say(generalPage, "@scout, hi")()
	event := s.answer(200)
	root := event.at("message.id")
	want := fmt.Sprintf(`{"id":%q,"type":"message.created","created_at":"2027-03-03T12:00:00.000Z",`+
		`"workspace":{"slug":"acme","name":"Acme"},"agent":{"id":%q,"name":"Scout"},"conversation":{"type":"channel","id":%q,"name":"#general"},`+
		`"message":{"id":%q,"text":"@scout, hi","thread_id":null,"author":{"id":%q,"name":"Ben Carter"},"mentioned":true,"direct":false,"url":%q},`+
		`"reply":{"url":%q,"thread_id":%[4]q}}`,
		event.Header().Get("Webhook-Id"), s.ID, sandbox.GeneralChannel, root, sandbox.BenID, siteURL+generalPage, siteURL+"/api/v1"+inGeneral)
	if event.Body.String() != want {
		t.Errorf("got  %s\nwant %s", event.Body, want)
	}

	s.wantNothingSent("a message for everyone", say(generalPage, "Lunch?"))
	s.wantNothingSent("a thread it has not posted in", say(generalPage, "Anyone?", "thread", root))
	s.api.post(inGeneral, `{"text":"Here","thread_id":"`+root+`"}`).wantStatus(201).want("data.message.author.name", "Scout")
	s.as(sandbox.Ada).post(acme+"/messages/"+root+"/thread", `{"content":[{"type":"text","text":"Thanks"}]}`).wantStatus(201)
	s.answer(200).want("message.mentioned", "false").want("message.thread_id", root).want("reply.thread_id", root)

	s.wantNothingSent("an aside in its thread", say(generalPage, "/aside hm", "thread", root))
	s.api.get(inGeneral+"?thread_id="+root).want("data.messages.*.text", "[@scout, hi Anyone? Here Thanks]")
	s.api.get(inGeneral+"?limit=1&before="+root).want("data.messages.*.text", "[@Scout Two]")
	other := s.ConnectAgent("Other", "", "")
	s.usePage(sandbox.Ben, generalPage, "add", other.ID).wantStatus(303)
	s.wantNothingSent("another agent's message", func() {
		client{s.site, other.Token}.post(inGeneral, `{"text":"@Scout","thread_id":"`+root+`"}`).wantStatus(201)
	})

	s.press("pause")
	s.wantNothingSent("a mention while paused", say(generalPage, "@Scout"))
	s.press("resume")
	say("/acme/dms/"+s.ID, "<b>Psst")()
	dm := s.answer(200).want("message.direct", "true").want("conversation.type", "dm").want("reply.thread_id", "<nil>")
	s.api.post(strings.TrimPrefix(dm.at("reply.url"), siteURL+"/api/v1"), `{"text":"Yes?","thread_id":null}`).wantStatus(201)
	s.usePage(sandbox.Ben, generalPage).wantPage(200, "Scout (agent) (1 new)")
	s.usePage(sandbox.Ben, "/acme/dms/"+s.ID).wantPage(200, "&lt;b&gt;Psst")
	if strings.Contains(s.usePage(sandbox.Ada, "/acme/dms/"+s.ID).wantStatus(200).Body.String(), "Psst") {
		t.Error("Ada sees Ben's DM")
	}
}

func TestAgentDeliveriesAreRetried(t *testing.T) {
	s := newScout(t)
	s.press("test")
	first := s.answer(500, func() { s.Secret = s.press("secret").between(`id="secret">`, "<") })
	first.want("type", "ping").want("agent.name", "Scout").want("workspace.slug", "acme").want("message", absent).want("reply", absent)
	s.answer(302)
	s.answer(204).wantHeader("Webhook-Id", first.at("id"))
	s.awaitPage("ping: delivered")

	for _, status := range []int{410, 413} {
		s.press("test")
		s.answer(status)
		s.awaitPage(fmt.Sprint(status, ", not retried"))
	}
	s.press("test")
	s.answer(500, func() { s.press("pause") })
	s.awaitPage("failed (paused) <")
	if len(s.arrived) > 0 {
		t.Error("a delivery was repeated that should not be")
	}
}

func TestConnectingAndChangingAnAgent(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	s.visit(crew).wantHeader("Location", "/login?next="+url.QueryEscape(crew))
	s.usePage(sandbox.Ben, "/side-project/kairo/crew").wantStatus(404)
	s.usePage(sandbox.Ben, crew, "name", " ").wantPage(400, "name: required")
	s.usePage(sandbox.Ben, crew, "name", "Far", "webhook_url", "https://agent.test").wantPage(400, "only to this machine")

	connected := s.follow(sandbox.Ben, s.usePage(sandbox.Ben, crew, "name", "Helper")).wantPage(200, "whsec_")
	agent := client{s, connected.between(`id="token">`, "<")}
	page := crew + "/" + agent.get("/agent-api/me").want("data.agent.name", "Helper").at("data.agent.id")
	if again := s.usePage(sandbox.Ben, page).Body.String(); strings.Contains(again, "col_agent_") || strings.Contains(again, "whsec_") {
		t.Error("the token or secret is shown twice")
	}
	agent.get("/me/workspaces").wantError(401, "INVALID_TOKEN")
	s.as(sandbox.Ben).get("/agent-api/me").wantError(401, "INVALID_TOKEN")

	s.usePage(sandbox.Chloe, page, "do", "remove").wantStatus(403)
	s.usePage(sandbox.Ben, page, "do", "save", "webhook_url", " http://localhost:8090/hook ").wantStatus(303)
	s.usePage(sandbox.Ben, page).wantPage(200, `value="http://localhost:8090/hook"`)
	s.usePage(sandbox.Ada, page, "do", "remove").wantStatus(303)
	agent.get("/agent-api/me").wantError(401, "INVALID_TOKEN")
}
