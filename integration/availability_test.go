package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// offersMail checks that a replica's lists, card and consent page agree on whether there is mail.
func (s *stack) offersMail(r *replica, token string) bool {
	s.t.Helper()
	offered := strings.Contains(r.request(token, modern, "tools/list", "").Body, `"name":"send_mail"`)
	authorize := s.oauthConfig(s.register(redirectURI)).AuthCodeURL("state") + "&code_challenge_method=S256&code_challenge=" + strings.Repeat("a", 43)
	card := r.get("/.well-known/mcp/server-card.json").Body
	equal(s.t, "the card's tools, its events, events/list and the consent page", []bool{
		strings.Contains(card, `"name":"list_mailboxes"`), strings.Contains(card, `"mail.received"`),
		strings.Contains(r.request(token, modern, "events/list", "").Body, `"mail.received"`),
		strings.Contains(r.get(strings.TrimPrefix(authorize, s.URL)).Body, " mail"),
	}, []bool{offered, offered, offered, offered})
	return offered
}

// refuseRequests answers the requests that match in Coline's place.
func (s *stack) refuseRequests(matches func(*http.Request) bool, status int, body string) {
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		if matches(r) {
			answering(status, "application/json", body)(w, r)
		}
		return matches(r)
	})
}

func TestToolsFollowTheRoutesThatColineServes(t *testing.T) {
	t.Parallel()
	const notFound = `{"error":{"code":"NOT_FOUND","message":"Not found."}}`
	s := newStack(t, setup{Replicas: 2})
	ada, token, valkey := s.connect(sandbox.Ada), s.signIn(sandbox.Ben), valkeytest.Open(t, s.setup.Valkey)
	allowProbe := func() {
		_, err := valkey.Delete(t.Context(), valkey.Key("routes", "probed", "mail"))
		must(t, err)
	}
	awaitListed := func(want bool) {
		for _, r := range s.replicas {
			eventually(t, "the replica follows", func() bool {
				return strings.Contains(r.request(token, modern, "tools/list", "").Body, `"name":"send_mail"`) == want
			})
			equal(t, "mail is offered", s.offersMail(r, token), want)
		}
	}
	forMail := func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/mail/") }
	signedIn := func(r *http.Request) bool { return r.Header.Get("Authorization") != "" }

	for cause, breakMail := range map[string]func(){
		"a missing item": func() {},
		"an outage":      func() { s.refuseRequests(func(*http.Request) bool { return true }, http.StatusNotFound, "") },
		"a fault":        func() { s.refuseRequests(forMail, http.StatusInternalServerError, "") },
		"one person's refusal": func() {
			s.refuseRequests(func(r *http.Request) bool { return forMail(r) && signedIn(r) }, http.StatusNotFound, notFound)
		},
	} {
		breakMail()
		ada.refused("get_mail_send_status", inAcme.with("send_id", "none"))
		s.tap.off()
		equal(t, "mail is offered after "+cause, s.offersMail(s.replica, token), true)
		allowProbe()
	}

	s.refuseRequests(forMail, http.StatusNotFound, notFound)
	seen := s.tap.during(func() { ada.refused("list_mailboxes", inAcme, "does not serve") })
	equal(t, "requests that are not reads", len(seen)-len(seen.withMethod(http.MethodGet)), 0)
	awaitListed(false)
	ada.refused("list_mail_threads", inAcme, "does not serve")
	contains(t, ada.call("search", inAcme.with("query", "launch")), `"complete":false`, "Mail")
	contains(t, ada.call("search", inAcme.with("query", "launch", "types", []string{"task"})), `"complete":true`)

	s.tap.off()
	allowProbe()
	awaitListed(true)

	// This Coline asks for a sign-in before it looks at the path, so only a person's read can tell.
	allowProbe()
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case !signedIn(r):
			w.WriteHeader(http.StatusUnauthorized)
		case forMail(r):
			w.WriteHeader(http.StatusNotFound)
		default:
			return false
		}
		return true
	})
	ada.refused("list_mailboxes", inAcme, "does not serve")
	awaitListed(false)
	s.tap.off()
	ada.call("list_mailboxes", inAcme)
	awaitListed(true)
}

func TestToolsWhoseScopeIsNotAskedForAreNotOffered(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{NoExtraScopes: true, Site: webMCPSite})
	equal(t, "mail is offered", s.offersMail(s.replica, s.signIn(sandbox.Ada)), false)
	s.connect(sandbox.Ada).refused("list_mailboxes", inAcme, "operator")
	inBrowser := s.openWebMCPPage(sandbox.Ada, "/acme").post("tools", "{}").Body
	contains(t, inBrowser, `"list_my_tasks"`)
	lacks(t, inBrowser, `"send_mail"`)
	catalog := s.connectAgent(sandbox.Ada)
	names := strings.Join(catalogNames(catalog, args{"limit": 100}), " ")
	contains(t, names, "list_task_relations")
	lacks(t, names, "send_mail", "search_code", "start_code_session")
	equal(t, "search_code is listed", catalog.tools["search_code"] != nil, false)
}
