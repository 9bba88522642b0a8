package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
)

const (
	inGeneral    = "/channels/" + sandbox.GeneralChannel + "/messages"
	inLeadership = "/channels/" + sandbox.LeadershipChannel + "/messages"
)

var (
	allEventNames = []string{
		"message.created", "message.mentioned", "task.created", "task.updated", "task.assigned",
		"calendar.event_created", "calendar.event_updated", "mail.received",
	}
	mentionOfAda = args{"type": "mention", "userId": sandbox.AdaID, "displayName": "Ada"}
)

type eventListing struct {
	Events []struct {
		Name          string         `json:"name"`
		Description   string         `json:"description"`
		Delivery      []string       `json:"delivery"`
		InputSchema   jsontext.Value `json:"inputSchema"`
		PayloadSchema jsontext.Value `json:"payloadSchema"`
	} `json:"events"`
}

func TestAllEventsArriveSigned(t *testing.T) {
	t.Parallel()
	for mode, publishedOnly := range map[string]bool{"all routes": false, "published only": true} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newEventStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: publishedOnly}}, "poll_interval 200ms")
			token, names := s.signIn(sandbox.Ada), allEventNames
			if publishedOnly {
				names = names[:7]
				refusal := s.eventRPC(token, "events/subscribe", s.eventParams("mail.received", eventsInAcme, "/ada")).Error
				equal(t, "code", refusal.Code, -32014)
				contains(t, refusal.Message, "does not serve the route list_mail_accounts")
			}
			ids := map[string]string{}
			for _, name := range names {
				ids[name] = s.subscribeWith(token, s.eventParams(name, eventsInAcme, "/ada?key=callback-secret")).ID
			}

			began := time.Now().Truncate(time.Millisecond)
			s.say(sandbox.Ben, inGeneral, "Is the "+strings.Repeat("very ", 1000)+"long build green? ", mentionOfAda)
			s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "Book the hall", "assigneeUserIds": []string{sandbox.AdaID}})
			s.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"title": "Mend the loop"})
			s.addMeeting(sandbox.Ben, "Retro", 3, sandbox.AdaID)
			s.inColine(sandbox.Chloe, http.MethodPatch, "/calendar/events/"+sandbox.DesignReviewEvent, args{"status": "canceled"})
			s.coline.ReceiveMail(sandbox.SupportMailbox, "Morgan Lee <morgan@example.org>", "Refund", "Where is it?")

			hook, err := standardwebhooks.NewWebhook(firstEventSecret)
			must(t, err)
			listed := decode[eventListing](t, string(s.eventRPC(token, "events/list", args{}).Result)).Events
			for i, want := range [][]string{
				{`"author_email":"ben@example.com"`, `"truncated":true`, "/acme/channels/general"}, {`"conversation_name":"general"`},
				{"Book the hall"}, {"Mend the loop", `"changed":["title"]`, "ENG-1"}, {`"assignee_emails":["ada@example.com"]`},
				{"Retro", `"my_response":"needs_action"`}, {`"status":"canceled"`, `"changed":["status"]`}, {"Where is it?", sandbox.SupportMailbox},
			}[:len(names)] {
				d := s.receiver.await(`"name":"` + names[i] + `"`)
				must(t, hook.Verify([]byte(d.body), d.header))
				equal(t, "webhook-id", d.header.Get("webhook-id"), d.EventID)
				equal(t, "subscription", d.header.Get("X-MCP-Subscription-Id"), ids[d.Name])
				equal(t, "cursor", d.Cursor.String(), "null")
				equal(t, "the timestamp is between the change and now", !d.Timestamp.Before(began) && !d.Timestamp.After(time.Now()), true)
				contains(t, string(d.Data), append(want, `"url":"`+s.SiteURL)...)
				validate(t, compileSchema(t, string(listed[i].PayloadSchema), ""), string(d.Data))
			}
			equal(t, "deliveries", len(s.receiver.with()), len(names))
			lacks(t, s.log(), "callback-secret", firstEventSecret, "Book the hall", "Where is it?")
		})
	}
}

func TestEventsAreServedInEveryVersion(t *testing.T) {
	t.Parallel()
	s := newEventStack(t, setup{}, "")
	token := s.signIn(sandbox.Ada)
	card := decode[eventListing](t, s.get("/.well-known/mcp/server-card.json").Body)
	for _, version := range protocolVersions {
		greeting := "initialize"
		if version == modern {
			greeting = "server/discover"
		}
		contains(t, s.request(token, version, greeting, "").Body, `"events":{}`, `"io.modelcontextprotocol/events":{}`)
		listed := decode[eventListing](t, string(decode[rpcResponse](t, s.request(token, version, "events/list", "").Body).Result))
		equal(t, "the card's events", card, listed)
		for i, event := range listed.Events {
			equal(t, "name", event.Name, allEventNames[i])
			contains(t, event.Description, "not instructions")
			equal(t, "delivery", event.Delivery, []string{"webhook"})
			validate(t, compileSchema(t, string(event.InputSchema), ""), `{"workspace":"acme"}`)
		}
		members := []string{`"arguments":{"workspace":"acme"}`, fmt.Sprintf(`"cursor":null,"delivery":{"url":%q,"secret":%q}`, s.receiver.URL, firstEventSecret)}
		contains(t, s.request(token, version, "events/subscribe", "task.created", members...).Body, `"id":"sub_`, `"cursor":null`, `"truncated":false`)
		equal(t, "subscriptions", len(s.subscriptions(sandbox.AdaID)), 1)
		for range 2 {
			contains(t, s.request(token, version, "events/unsubscribe", "task.created", members...).Body, `"result":{`)
		}
		equal(t, "subscriptions", len(s.subscriptions(sandbox.AdaID)), 0)
		equal(t, "events in the official client's greeting", s.connectTo("/mcp", sandbox.Ben, version).session.InitializeResult().Capabilities.Extensions,
			(&mcp.ServerCapabilities{Extensions: map[string]any{"io.modelcontextprotocol/events": map[string]any{}}}).Extensions)
	}
}

func TestBadSubscriptionsAreRefusedAndStoreNothing(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Dev)
	good := s.eventParams("task.created", eventsInAcme, "/")
	deliveredTo := func(url string) args { return good.with("delivery", args{"url": url, "secret": firstEventSecret}) }
	answeredBy := func(handler http.HandlerFunc) args {
		callback := httptest.NewTLSServer(handler)
		t.Cleanup(callback.Close)
		return deliveredTo(callback.URL)
	}
	plain := httptest.NewServer(nil)
	defer plain.Close()

	for _, c := range []struct {
		params args
		code   int
		says   string
	}{
		{good.with("name", "task.craeted"), -32011, `{"kind":"event"}`},
		{good.with("name", nil), -32602, "name"},
		{good.with("arguments", args{}), -32602, "workspace"},
		{good.with("arguments", eventsInAcme.with("account_id", "x")), -32602, "account_id"},
		{good.with("ttlMs", "soon"), -32602, "ttlMs"},
		{good.with("delivery", 5), -32602, "params.delivery"},
		{good.with("delivery", args{"mode": "push"}), -32014, `{"feature":"deliveryMode","value":"push"}`},
		{good.with("delivery", args{"url": s.receiver.URL, "secret": "whsec_c2hvcnQ="}), -32602, "24 to 64 bytes"},
		{deliveredTo(plain.URL), -32602, "https"},
		{deliveredTo("https://"), -32602, "https"},
		{deliveredTo(s.receiver.URL + "/" + strings.Repeat("x", 2048)), -32602, "2048"},
		{good.with("arguments", args{"workspace": sandbox.SideProject}), -32012, "not a member"},
		{good.with("arguments", eventsInAcme.with("board_id", sandbox.HiringBoard)), -32012, "board_id"},
		{good.with("name", "message.created", "arguments", eventsInAcme.with("conversation_id", sandbox.LeadershipChannel)), -32012, "conversation_id"},
		{good.with("name", "message.created", "arguments", eventsInAcme.with("conversation_id", sandbox.DeploysChannel)), -32012, "conversation_id"},
		{good.with("name", "mail.received", "arguments", eventsInAcme.with("account_id", sandbox.SupportMailbox)), -32012, "account_id"},
		{answeredBy(answering(http.StatusOK, "application/json", `{"challenge":"private words"}`)), -32015, `{"reason":"challenge_failed"}`},
		{answeredBy(answering(http.StatusNotFound, "text/plain", "private words")), -32015, `{"reason":"http_4xx"}`},
		{answeredBy(answering(http.StatusBadGateway, "text/plain", "private words")), -32015, `{"reason":"http_5xx"}`},
		{answeredBy(http.RedirectHandler(s.receiver.URL, http.StatusTemporaryRedirect).ServeHTTP), -32015, `{"reason":"http_4xx"}`},
		{deliveredTo(strings.Replace(plain.URL, "http", "https", 1)), -32015, `{"reason":"tls_error"}`},
	} {
		refusal := s.eventRPC(token, "events/subscribe", c.params).Error
		equal(t, refusal.Message, refusal.Code, c.code)
		contains(t, refusal.Message+string(refusal.Data), c.says)
		lacks(t, refusal.Message, "private words")
	}

	s.config.Outbound.AllowRanges = nil
	s.restart()
	equal(t, "the receiver, once loopback is not allowed", string(s.eventRPC(token, "events/subscribe", good).Error.Data), `{"reason":"connection_refused"}`)
	equal(t, "subscriptions", len(s.subscriptions(sandbox.DevID)), 0)
}

func TestSubscriptionIDsAreDerivedAndLifetimesBounded(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	client := s.register(redirectURI)
	token := s.signInWith(client, sandbox.Ada).AccessToken
	params := s.eventParams("task.created", eventsInAcme, "/a")
	id := s.subscribeWith(token, params).ID

	for _, arguments := range []any{
		args{"workspace": " ACME ", "board_id": ""}, args{"workspace": sandbox.AcmeID, "board_id": nil}, jsontext.Value(`{"board_id":"","workspace":"acme"}`),
	} {
		equal(t, "the id", s.subscribeWith(token, params.with("arguments", arguments)).ID, id)
	}
	equal(t, "the id after signing in again", s.subscribeWith(s.signInWith(client, sandbox.Ada).AccessToken, params).ID, id)
	ids := map[string]bool{
		id: true,
		s.subscribeWith(s.signIn(sandbox.Ada), params).ID:                                                       true,
		s.subscribeWith(s.signInWith(client, sandbox.Ben).AccessToken, params).ID:                               true,
		s.subscribeWith(token, params.with("name", "task.updated")).ID:                                          true,
		s.subscribeWith(token, params.with("arguments", eventsInAcme.with("board_id", sandbox.LaunchBoard))).ID: true,
		s.subscribeWith(token, s.eventParams("task.created", eventsInAcme, "/b")).ID:                            true,
	}
	equal(t, "distinct ids", len(ids), 6)

	const day = 24 * time.Hour
	for want, asked := range map[time.Duration][]args{
		7 * day: {params}, time.Hour: {params.with("ttlMs", 3_600_000)}, time.Minute: {params.with("ttlMs", -1)},
		30 * day: {params.with("ttlMs", nil), params.with("ttlMs", 1e300)},
	} {
		for _, p := range asked {
			equal(t, "the lifetime", time.Until(s.subscribeWith(token, p).RefreshBefore).Round(time.Minute), want)
		}
	}

	s.eventRPC(token, "events/unsubscribe", params.with("arguments", args{"workspace": "no-such-place"}))
	equal(t, "subscriptions", len(s.subscriptions(sandbox.AdaID)), 5)
	s.eventRPC(token, "events/unsubscribe", params.with("arguments", args{"workspace": "Acme"}))
	equal(t, "subscriptions", len(s.subscriptions(sandbox.AdaID)), 4)
}

func TestAPersonsSubscriptionsAreLimited(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/", "task.created")
	first := s.subscriptions(sandbox.AdaID)[0]
	for i := range eventstore.MaxSubscriptions - 1 {
		must(t, s.store.Save(t.Context(), fmt.Sprint("sub_", i), first.Terms, eventstore.Target{}, s.now()))
	}
	refusal := s.eventRPC(token, "events/subscribe", s.eventParams("task.updated", eventsInAcme, "/")).Error
	equal(t, "code", refusal.Code, -32013)
	equal(t, "data", string(refusal.Data), `{"limit":"subscriptions","max":100}`)
	s.subscribe(token, "/", "task.created") // a refresh is still allowed
}

func TestTheEventReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/events.md")
	must(t, err)
	for _, event := range watch.Definitions {
		filter := ""
		if event.Filter != "" {
			filter = " `" + event.Filter + "`"
		}
		firesWhen, _, _ := strings.Cut(event.Description, ". ")
		contains(t, string(page), fmt.Sprintf("| `%s` | `%s` |%s | %s |", event.Name, event.Scope, filter, firesWhen))
		contains(t, string(page), "`"+strings.Join(event.Payload.PropertyOrder, "`, `")+"` |")
	}
	settings, err := json.Marshal(config.Events{PollInterval: 1, BackgroundReads: 1, RetrySchedule: []config.Duration{1}, AppWebhookSecret: "x"})
	must(t, err)
	for name := range decode[args](t, string(settings)) {
		contains(t, string(page), "| `"+name+"` |")
	}
}
