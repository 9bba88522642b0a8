package integration

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

var mailRequestID = regexp.MustCompile(`,"clientRequestId":"[^"]*"`)

// forgetfulMail makes a handler of the sandbox that never sees a request id, and so holds every
// message that reaches it.
func forgetfulMail(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the tap has it in memory
		r.Body = io.NopCloser(strings.NewReader(mailRequestID.ReplaceAllString(string(body), "")))
		next(w, r)
	}
}

func TestMailIsSentOnceAcrossReplicas(t *testing.T) {
	t.Parallel()
	for name, valkey := range map[string]func(testing.TB) string{"one node": valkeytest.URL, "cluster": valkeytest.Cluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, setup{Replicas: 2, Valkey: valkey(t)})
			s.tap.on(http.MethodPost, "/send", forgetfulMail(s.coline.ServeHTTP))
			tokens := []string{s.signIn(sandbox.Ada), s.signIn(sandbox.Ada)}
			replies := make([]reply, 16)
			posts := s.tap.during(func() {
				var calls sync.WaitGroup
				for i := range replies {
					calls.Go(func() {
						replies[i] = s.replicas[i%2].rpc(tokens[i/2%2], toolCall(i, "send_mail", mailToCustomer.with("client_request_id", "once")))
					})
				}
				calls.Wait()
			}).withMethod(http.MethodPost)
			equal(t, "sends that reached Coline", len(posts), 1)
			contains(t, posts[0].Body, `"clientRequestId":"once"`)
			sendID := regexp.MustCompile(`snd_\w+`).FindString(replies[0].Body)
			for _, r := range replies {
				contains(t, r.Body, `"send_id":"`+sendID+`","status":"waiting_for_approval"`)
			}
		})
	}
}

func TestMailIsNotSentAgainAfterAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Replicas: 2, Settings: "deadline 3s"})
	ada := s.connect(sandbox.Ada)
	act := func(r *http.Request) { s.coline.ServeHTTP(httptest.NewRecorder(), r) }
	retryIsRefused := func(message args) {
		t.Helper()
		s.tap.on(http.MethodPost, "/send", forgetfulMail(s.coline.ServeHTTP))
		held := s.coline.OutboxSize(sandbox.Ada)
		ada.refused("send_mail", message, "earlier call with this id is unknown", "Outbox")
		equal(t, "held messages", s.coline.OutboxSize(sandbox.Ada), held)
	}
	for name, fault := range map[string]http.HandlerFunc{
		"cut":     s.tap.cutAfterActing,
		"502":     answering(http.StatusBadGateway, "text/plain", ""),
		"no id":   answering(http.StatusCreated, "application/json", `{"data":{"send":{"status":"sent"}}}`),
		"timeout": func(_ http.ResponseWriter, r *http.Request) { act(r); <-r.Context().Done() },
	} {
		message := mailToCustomer.with("client_request_id", name)
		s.tap.on(http.MethodPost, "/send", forgetfulMail(fault))
		ada.refused("send_mail", message, "outcome is unknown", "Outbox")
		retryIsRefused(message)
	}

	crashed, message := make(chan struct{}), mailToCustomer.with("client_request_id", "crash")
	s.tap.on(http.MethodPost, "/send", forgetfulMail(func(_ http.ResponseWriter, r *http.Request) {
		act(r)
		s.replicas[1].stop(syscall.SIGKILL)
		close(crashed)
	}))
	s.replicas[1].rpc(s.signIn(sandbox.Ada), toolCall(1, "send_mail", message)).expect(t, 0)
	receive(t, "the crash", crashed)
	retryIsRefused(message)

	message = mailToCustomer.with("client_request_id", "refused")
	s.tap.on(http.MethodPost, "/send", answering(http.StatusTooManyRequests, "application/json", `{"error":{"code":"RATE_LIMIT_EXCEEDED"}}`))
	ada.refused("send_mail", message, "Nothing was changed")
	s.tap.off()
	equal(t, "after a certain failure", result[mailSendResult](ada, "send_mail", message.with("body", "Corrected.")).Status, "waiting_for_approval")
}
