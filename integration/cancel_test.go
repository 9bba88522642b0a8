package integration

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// heldCalls makes Coline hang on some requests until they are cancelled or released.
type heldCalls struct {
	arrived, cancelled, release chan struct{}
}

func (s *stack) hold(method, pathSuffix string) heldCalls {
	held := heldCalls{make(chan struct{}, 100), make(chan struct{}, 100), make(chan struct{})}
	s.tap.on(method, pathSuffix, func(w http.ResponseWriter, r *http.Request) {
		held.arrived <- struct{}{}
		select {
		case <-r.Context().Done():
			held.cancelled <- struct{}{}
		case <-held.release:
			s.coline.ServeHTTP(w, r)
		}
	})
	return held
}

// begin starts a call, and returns once Coline has it.
func (h heldCalls) begin(r *replica, token string, id any) <-chan reply {
	r.t.Helper()
	answer := make(chan reply, 1)
	go func() { answer <- r.rpc(token, toolCall(id, "list_boards", inAcme)) }()
	receive(r.t, "the call to reach Coline", h.arrived)
	return answer
}

func cancellation(id string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, id)
}

func TestHangingUpCancelsTheCallAtColine(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	held := s.hold(http.MethodGet, "/taskboards")
	for _, version := range protocolVersions {
		ada := s.connectTo("/mcp", sandbox.Ada, version)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := ada.session.CallTool(ctx, &mcp.CallToolParams{Name: "list_boards", Arguments: inAcme})
			ended <- err
		}()
		receive(t, "the call to reach Coline", held.arrived)
		cancel()
		equal(t, "the client gave up", receive(t, "the client to return", ended) != nil, true)
		receive(t, "Coline to see the cancellation", held.cancelled)
	}
	// The deadline would end the calls too, but is logged as a fault.
	lacks(t, s.log(), "tool call failed")
}

func TestCancellationReachesAnyReplica(t *testing.T) {
	t.Parallel()
	for name, valkey := range map[string]func(testing.TB) string{"one node": valkeytest.URL, "cluster": valkeytest.Cluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, setup{Replicas: 2, Valkey: valkey(t)})
			token := s.signIn(sandbox.Ada)
			held := s.hold(http.MethodGet, "/taskboards")
			for _, hearer := range s.replicas {
				answer := held.begin(s.replica, token, "é")
				// The subscription between replicas is made in the background, so the first may be missed.
				eventually(t, "Coline sees the cancellation", func() bool {
					hearer.rpc(token, cancellation(`"\u00e9"`)).expect(t, http.StatusAccepted)
					return len(held.cancelled) > 0
				})
				<-held.cancelled
				contains(t, receive(t, "the reply", answer).Body, "was cancelled")
			}
		})
	}
}

func TestCancellationIsScopedToOneCallOfOneGrant(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Replicas: 2})
	ada, adasOtherClient := s.signIn(sandbox.Ada), s.signIn(sandbox.Ada)
	held := s.hold(http.MethodGet, "/taskboards")
	first, second := s.replicas[0], s.replicas[1]
	survivors := []<-chan reply{
		held.begin(first, ada, 1),
		held.begin(first, ada, 2), held.begin(first, ada, 2),
		held.begin(first, ada, 3), held.begin(second, ada, 3),
	}
	// Each replica cancels a call on the other, before to show that both listen, and after to show
	// that both have dealt with what came between.
	roundTrip := func() {
		for i, r := range s.replicas {
			answer := held.begin(r, ada, "marker")
			eventually(t, "the marker is cancelled", func() bool {
				s.replicas[1-i].rpc(ada, cancellation(`"marker"`))
				return len(answer) > 0
			})
		}
	}
	roundTrip()
	first.rpc(adasOtherClient, cancellation("1")).expect(t, http.StatusAccepted)
	for _, id := range []string{`"1"`, "2", "3"} {
		first.rpc(ada, cancellation(id)).expect(t, http.StatusAccepted)
	}
	roundTrip()

	close(held.release)
	for _, answer := range survivors {
		contains(t, receive(t, "the reply", answer).Body, "Engineering")
	}
}

func TestTheDeadlineCoversColineAndTheBody(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, token := s.connect(sandbox.Ada), s.signIn(sandbox.Ada)
	s.setup.Settings = "deadline 2s"
	s.writeCaddyfiles()
	s.reload()

	held := s.hold(http.MethodGet, "/taskboards")
	lacks(t, ada.refused("list_boards", inAcme, "deadline", "Nothing was changed"), "unknown")
	receive(t, "Coline to see the cancellation", held.cancelled)

	s.hold(http.MethodPost, "/tasks")
	ada.refused("create_task", onEngineering.with("title", "Slow"), "deadline", "outcome is unknown", "Read back")

	stalled := s.rawRequest(strings.Join([]string{"POST /mcp HTTP/1.1", "Host: localhost", "Authorization: Bearer " + token, "Content-Length: 100", "", "{"}, "\r\n"))
	contains(t, stalled.expect(t, http.StatusRequestTimeout).Body, "deadline")
}
