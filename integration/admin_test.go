package integration

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// askAdmin sends a request to Caddy's admin API.
func (r *replica) askAdmin(method, target string) reply {
	return send(r.t.Context(), plainClient, method, r.AdminURL+"/coline/"+target, "")
}

func adminAnswer[T any](r *replica, method, target string) T {
	r.t.Helper()
	return decode[T](r.t, r.askAdmin(method, target).expect(r.t, http.StatusOK).Body)
}

// operate runs a subcommand beside the replica's Caddyfile, and checks its exit status.
func (r *replica) operate(status int, arguments ...string) (output, errors string) {
	r.t.Helper()
	command := caddyCommand(r.binary, r.dir, append([]string{"coline"}, arguments...)...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = r.dir, &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != status {
		r.t.Fatalf("caddy coline %v: %v\n%s%s", arguments, err, &stdout, &stderr)
	}
	r.t.Logf("$ caddy coline %s\n%s%s", strings.Join(arguments, " "), &stdout, &stderr)
	return stdout.String(), stderr.String()
}

// personOfClient is the Coline user id of the one person who uses a client.
func (r *replica) personOfClient(client string) string {
	r.t.Helper()
	return adminAnswer[admin.Connections](r, http.MethodGet, "connections?client="+client).Connections[0].Person
}

func TestAnOperatorEndsAPersonsAClientsAndAllConnections(t *testing.T) {
	t.Parallel()
	for name, valkey := range map[string]func(testing.TB) string{"one node": valkeytest.URL, "cluster": valkeytest.Cluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEventStack(t, setup{Valkey: valkey(t)}, "")
			shared, own := s.register(redirectURI), s.register(redirectURI)
			adaShared, adaAgain := s.signInWith(shared, sandbox.Ada).AccessToken, s.signInWith(shared, sandbox.Ada).AccessToken
			benShared, adaOwn := s.signInWith(shared, sandbox.Ben).AccessToken, s.signInWith(own, sandbox.Ada).AccessToken
			var others []string // enough that every node of a cluster is likely to hold one
			for range 12 {
				others = append(others, s.signIn(sandbox.Ben))
			}
			for _, token := range []string{adaShared, benShared, adaOwn, others[0]} {
				s.subscribe(token, "/hook", "task.created")
			}
			ada := s.personOfClient(own)
			stand := func(status, subscriptions int, tokens ...string) {
				t.Helper()
				for _, token := range tokens {
					s.rpc(token, ping).expect(t, status)
				}
				equal(t, "subscriptions", adminAnswer[admin.Subscriptions](s.replica, http.MethodGet, "subscriptions").Total, subscriptions)
			}

			output, _ := s.operate(0, "connections", "--limit", "2")
			contains(t, output, "Test client", "Showing 2 of 15 connections")
			output, _ = s.operate(0, "connections", "--json", "--person", " "+ada, "--client", shared, "--config", s.caddyfilePath())
			listed := decode[admin.Connections](t, output)
			equal(t, "the extent", listed.Extent, admin.Extent{Total: 1})
			equal(t, "sign-ins", listed.Connections[0].SignIns, 2)
			lacks(t, s.askAdmin(http.MethodGet, "connections").Body, append(s.coline.Secrets(), adaOwn, redirectURI)...)
			equal(t, "a client's subscriptions", adminAnswer[admin.Subscriptions](s.replica, http.MethodGet, "subscriptions?client="+shared).Total, 2)

			output, _ = s.operate(0, "disconnect", "--client", shared)
			equal(t, "the report", output, "Ended 2 connections (3 sign-ins).\nRevoked at Coline: 3.\n")
			stand(http.StatusUnauthorized, 2, adaShared, adaAgain, benShared)
			stand(http.StatusOK, 2, adaOwn, others[0])

			equal(t, "a person's", adminAnswer[admin.Ended](s.replica, http.MethodDelete, "connections?person="+ada).Connections, 1)
			stand(http.StatusUnauthorized, 1, adaOwn)
			stand(http.StatusOK, 1, others...)
			equal(t, "Ada's grants at Coline", s.coline.ActiveGrants(sandbox.Ada), 0)

			output, _ = s.operate(0, "disconnect", "--all", "--json", "--address", strings.TrimPrefix(s.AdminURL, "http://"))
			equal(t, "revoked", decode[admin.Ended](t, output).Revoked, len(others))
			stand(http.StatusUnauthorized, 0, others...)
			equal(t, "Ben's grants at Coline", s.coline.ActiveGrants(sandbox.Ben), 0)
		})
	}
}

func TestAFaultyFilterEndsNothing(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	for query, message := range map[string]string{
		"":                               "say whose",
		"all=false":                      "say whose",
		"all":                            "all: is empty",
		"all=yes":                        "true or false",
		"person=":                        "person: is empty",
		"client=+&all=true":              "client: is empty",
		"persn=x&all=true":               "unknown parameter",
		"person=x;y&all=true":            "semicolon",
		"person=%zz&all=true":            "escape",
		"person=x&all=true":              "cannot be combined",
		"person=x&person=y":              "more than once",
		"all=true&limit=1":               "unknown parameter",
		"all=true&person=" + sandbox.Ada: "cannot be combined",
	} {
		contains(t, s.askAdmin(http.MethodDelete, "connections?"+query).expect(t, http.StatusBadRequest).Body, message)
	}
	send(t.Context(), plainClient, http.MethodDelete, s.AdminURL+"/coline/connections?all=true", `{"person":"x"}`).expect(t, http.StatusBadRequest)
	s.askAdmin(http.MethodGet, "connections?all=true").expect(t, http.StatusBadRequest)
	s.askAdmin(http.MethodGet, "connections?limit=0").expect(t, http.StatusBadRequest)
	equal(t, "Allow", s.askAdmin(http.MethodPost, "connections?all=true").expect(t, http.StatusMethodNotAllowed).Header.Get("Allow"), "DELETE, GET")
	s.askAdmin(http.MethodDelete, "connections/x").expect(t, http.StatusNotFound)
	s.get("/coline/connections").expect(t, http.StatusTeapot)
	for message, arguments := range map[string][]string{
		"person: is empty":      {"--all", "--person", ""},
		"no connection matches": {"--person", "*"},
		"unknown command":       {"--all", "someone"},
	} {
		_, errors := s.operate(1, append([]string{"disconnect"}, arguments...)...)
		contains(t, errors, message)
	}
	s.rpc(token, ping).expect(t, http.StatusOK)
}

func TestConnectionsEndThoughTheyNoLongerUnseal(t *testing.T) {
	t.Parallel()
	s := newEventStack(t, setup{}, "")
	old := s.signIn(sandbox.Ada)
	s.subscribe(old, "/hook", "task.created")
	caddyfile, err := os.ReadFile(s.caddyfilePath())
	must(t, err)
	must(t, os.WriteFile(s.caddyfilePath(), bytes.ReplaceAll(caddyfile, []byte(secretKey), []byte(strings.ToUpper(secretKey))), 0o600))
	s.reload()
	recent := s.signIn(sandbox.Ben)
	s.tap.on(http.MethodPost, "/revoke", answering(http.StatusBadGateway, "text/plain", ""))

	ended := adminAnswer[admin.Ended](s.replica, http.MethodDelete, "connections?all=true")
	equal(t, "ended, unreadable and not revoked", []int{ended.Connections, ended.Unreadable, ended.NotRevoked}, []int{2, 1, 1})
	s.rpc(old, ping).expect(t, http.StatusUnauthorized)
	s.rpc(recent, ping).expect(t, http.StatusUnauthorized)
	equal(t, "subscriptions", adminAnswer[admin.Subscriptions](s.replica, http.MethodGet, "subscriptions").Total, 0)
}

func TestAnOperatorSeesFailingDeliveries(t *testing.T) {
	t.Parallel()
	s := newEventStack(t, setup{}, "poll_interval 200ms")
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/private-path?key=private-key", "task.created")
	s.subscribe(token, "/idle", "task.assigned")
	s.receiver.alwaysAnswer(http.StatusInternalServerError)
	ada := adminAnswer[admin.Connections](s.replica, http.MethodGet, "connections").Connections[0].Person
	eventually(t, "the watch has begun", func() bool { return s.subscriptions(ada)[0].Watched })
	s.connect(sandbox.Ben).call("create_task", onEngineering.with("title", "private-title"))
	var failing admin.Subscriptions
	eventually(t, "a delivery fails", func() bool {
		failing = adminAnswer[admin.Subscriptions](s.replica, http.MethodGet, "subscriptions?failing=true")
		return failing.Total == 1 && failing.Subscriptions[0].LastError != ""
	})
	sub := failing.Subscriptions[0]
	equal(t, "queued and failing", sub.Queued > 0 && !sub.FailingSince.IsZero(), true)

	listing, _ := s.operate(0, "subscriptions")
	contains(t, listing, sub.ID, "Test client", "task.created", "task.assigned", "127.0.0.1", sub.LastError)
	queue, _ := s.operate(0, "deliveries", "--subscription", sub.ID)
	contains(t, queue, s.receiver.with()[0].EventID)
	lacks(t, listing+queue+s.askAdmin(http.MethodGet, "subscriptions").Body, "private-", "whsec_", token)
	s.askAdmin(http.MethodGet, "deliveries?subscription=sub_"+strings.Repeat("0", 32)).expect(t, http.StatusNotFound)
}

func TestTheAdminAPISaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{Valkey: valkey.URL()})
	load := func(apps string) reply {
		return send(t.Context(), plainClient, http.MethodPost, s.AdminURL+"/load",
			fmt.Sprintf(`{"admin":{"listen":"127.0.0.1:%s"},"apps":{%s}}`, portOf(s.AdminURL), apps), "Content-Type", "application/json")
	}
	answers := func(status int, target, part string) {
		t.Helper()
		eventually(t, "the admin API says "+part, func() bool { // its server is being replaced
			answer := s.askAdmin(http.MethodGet, target)
			return answer.Status == status && strings.Contains(answer.Body, part)
		})
	}
	load(`"coline":{}`).expect(t, http.StatusBadRequest)
	answers(http.StatusOK, "connections", `"connections":[]`)

	valkey.Stop()
	answers(http.StatusServiceUnavailable, "subscriptions", "valkey is unavailable")
	_, errors := s.operate(1, "disconnect", "--all")
	contains(t, errors, "stopped after ending 0 connections")

	load("").expect(t, http.StatusOK)
	answers(http.StatusNotFound, "connections", "the coline app is not configured")
}
