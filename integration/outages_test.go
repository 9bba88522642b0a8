package integration

import (
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

func (r *replica) awaitReadiness(status int) {
	r.t.Helper()
	eventually(r.t, "/readyz answers "+http.StatusText(status), func() bool { return r.get("/readyz").Status == status })
}

func TestCaddyOutlivesAValkeyThatCannotSave(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{Valkey: valkey.URL()})
	token := s.signIn(sandbox.Ada)
	eventually(t, "the gateway listens for cancellations", func() bool {
		return !strings.Contains(valkey.Must("INFO", "stats"), "pubsub_channels:0")
	})
	valkey.FailSaving()
	s.rpc(token, ping).expect(t, http.StatusServiceUnavailable)
	s.awaitReadiness(http.StatusServiceUnavailable)

	s.reload()
	s.reload()
	s.get("/healthz").expect(t, http.StatusOK)
	process := s.process
	s.stop(syscall.SIGTERM)
	equal(t, "the exit code", process.ProcessState.ExitCode(), 0)
}

func TestAFailoverBehindOneAddressHealsByItself(t *testing.T) {
	t.Parallel()
	primary, replica := valkeytest.Replicated(t)
	address := valkeytest.NewRelay(t, primary)
	s := newStack(t, setup{Valkey: address.URL()})
	token := s.signIn(sandbox.Ada)

	valkeytest.Promote(replica, primary)
	s.awaitReadiness(http.StatusServiceUnavailable)
	address.PointAt(replica)
	eventually(t, "calls work again", func() bool { return s.rpc(token, ping).Status == http.StatusOK })
	s.awaitReadiness(http.StatusOK)
}

func TestAGatewayThatIsStoppingIsNotReadyButStillServes(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Global: "shutdown_delay 10m"})
	token := s.signIn(sandbox.Ada)
	s.awaitReadiness(http.StatusOK)
	must(t, s.process.Process.Signal(syscall.SIGTERM))
	s.awaitReadiness(http.StatusServiceUnavailable)
	s.rpc(token, ping).expect(t, http.StatusOK)
}

func TestAFullValkeyIsNotReadyButAppsCanBeDisconnected(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newEventStack(t, setup{Valkey: valkey.URL()}, "")
	client := s.register(redirectURI)
	ada, ben, chloe := s.signInWith(client, sandbox.Ada), s.signInWith(client, sandbox.Ben), s.signInWith(client, sandbox.Chloe)
	s.subscribe(ada.AccessToken, "/ada", "message.mentioned")
	valkey.Must("CONFIG", "SET", "maxmemory", "1")
	s.awaitReadiness(http.StatusServiceUnavailable)

	person := newBrowser(t)
	page := person.press(person.press(person.open(s.URL+"/connections"), ""), sandbox.Ada).expect(t, http.StatusOK)
	contains(t, person.press(page, "Disconnect").expect(t, http.StatusOK).Body, "Disconnected")
	s.rpc(ada.AccessToken, ping).expect(t, http.StatusUnauthorized)
	send(t.Context(), plainClient, http.MethodPost, s.URL+"/revoke", "client_id="+client+"&token="+ben.AccessToken,
		"Content-Type", "application/x-www-form-urlencoded").expect(t, http.StatusOK)
	s.rpc(ben.AccessToken, ping).expect(t, http.StatusUnauthorized)
	s.operate(0, "disconnect", "--all")
	s.rpc(chloe.AccessToken, ping).expect(t, http.StatusUnauthorized)
	equal(t, "subscriptions", len(s.subscriptions(sandbox.AdaID)), 0)
}

func TestAPlainReadWritesNothingToValkeysDisk(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t, "--appendonly", "yes", "--appendfsync", "always")
	s := newStack(t, setup{Valkey: valkey.URL(), Site: agentSite})
	token, agent, size := s.signIn(sandbox.Ada), s.outsideAgent("Scout"), regexp.MustCompile(`aof_current_size:\d+`)
	// Background work writes too, so one round that leaves the file alone is enough.
	for range 20 {
		before := size.FindString(valkey.Must("INFO", "persistence"))
		contains(t, s.rpc(token, toolCall(1, "list_tasks", onEngineering)).Body, sandbox.LoginBugTask)
		s.agentCall(agent.Token, agentAPI+"/me", "").expect(t, http.StatusOK)
		if before != "" && before == size.FindString(valkey.Must("INFO", "persistence")) {
			return
		}
	}
	t.Error("each round made the append-only file grow")
}
