package integration

import (
	"net/http"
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
