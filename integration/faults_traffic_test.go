package integration

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

var numberedPost = regexp.MustCompile(`post \d+\.`)

// faultStack is a deployment in use: Ben posts numbered messages through every replica, and Ada is
// subscribed to them. It follows each from the call, through Coline, to the receiver.
type faultStack struct {
	*eventStack
	client   string
	ada, ben *oauth2.Token
	// calls has its own connections, so that a test can close them.
	calls *http.Client

	sent     atomic.Int64
	stopping atomic.Bool
	posting  sync.WaitGroup
	// The next post that Coline takes, and the next delivery, wait at a gate that is set.
	postGate, deliveryGate atomic.Pointer[faultGate]
	refusing               atomic.Bool

	mu sync.Mutex
	// These are by the text of a post.
	written, confirmed, refused map[string]int
	received                    map[string][]string // event ids
	failures                    []reply
}

// faultGate keeps one request in flight.
type faultGate struct {
	reached chan struct{}
	opened  chan struct{}
}

func (g *faultGate) pass() {
	if g != nil {
		close(g.reached)
		<-g.opened
	}
}

// holdNext returns once a request waits at the place.
func (s *faultStack) holdNext(place *atomic.Pointer[faultGate]) (release func()) {
	s.t.Helper()
	gate := &faultGate{reached: make(chan struct{}), opened: make(chan struct{})}
	release = sync.OnceFunc(func() { close(gate.opened) })
	s.t.Cleanup(release)
	place.Store(gate)
	receive(s.t, "a request to hold", gate.reached)
	return release
}

func newFaultStack(t *testing.T, options setup) *faultStack {
	s := &faultStack{
		eventStack: newEventStack(t, options, "poll_interval 100ms\nretry_schedule"+strings.Repeat(" 1s", 120)),
		calls:      &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}},
		written:    map[string]int{}, confirmed: map[string]int{}, refused: map[string]int{}, received: map[string][]string{},
	}
	s.tap.stopRecording()
	s.tap.on(http.MethodPost, "/messages", s.takePost)
	s.receiver.answer(s.takeDelivery)
	s.client = s.register(redirectURI)
	s.ada, s.ben = s.signInWith(s.client, sandbox.Ada), s.signInWith(s.client, sandbox.Ben)
	s.subscribeWith(s.ada.AccessToken, s.eventParams("message.created", inAcme.with("conversation_id", sandbox.GeneralChannel), "/ada"))
	t.Cleanup(s.stopPosting)
	return s
}

func (s *faultStack) takePost(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the tap has it in memory
	r.Body = io.NopCloser(bytes.NewReader(body))
	answer := httptest.NewRecorder()
	s.coline.ServeHTTP(answer, r)
	if answer.Code == http.StatusCreated {
		s.mu.Lock()
		s.written[string(numberedPost.Find(body))]++
		s.mu.Unlock()
		s.postGate.Swap(nil).pass()
	}
	answering(answer.Code, "application/json", answer.Body.String())(w, r)
}

func (s *faultStack) takeDelivery(d seenDelivery) int {
	s.deliveryGate.Swap(nil).pass()
	s.mu.Lock()
	defer s.mu.Unlock()
	text := numberedPost.FindString(d.body)
	if s.refusing.Load() {
		s.refused[text]++
		return http.StatusServiceUnavailable
	}
	s.received[text] = append(s.received[text], d.EventID)
	return http.StatusOK
}

// post sends one message, once, as a client does that cannot know whether a failed call took effect.
func (s *faultStack) post(through *replica) {
	number := s.sent.Add(1)
	text := fmt.Sprintf("post %d.", number)
	got := send(s.t.Context(), s.calls, http.MethodPost, through.URL+"/mcp", toolCall(number, "send_message", chatIn(sandbox.GeneralChannel).with("text", text)),
		"Authorization", "Bearer "+s.ben.AccessToken, "Content-Type", "application/json")
	s.mu.Lock()
	defer s.mu.Unlock()
	if got.Status == http.StatusOK && strings.Contains(got.Body, `"structuredContent"`) {
		s.confirmed[text]++
	} else {
		s.failures = append(s.failures, got)
	}
}

// startPosting keeps up a steady load, at a pace that leaves room in the subscription's queue.
func (s *faultStack) startPosting(through ...*replica) {
	s.stopping.Store(false)
	for i := range 4 {
		s.posting.Go(func() {
			for pace := time.Tick(100 * time.Millisecond); !s.stopping.Load(); <-pace {
				s.post(through[i%len(through)])
			}
		})
	}
}

func (s *faultStack) stopPosting() {
	s.stopping.Store(true)
	s.posting.Wait()
}

func (s *faultStack) count(size func() int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return size()
}

func (s *faultStack) awaitMore(what string, more int, size func() int) {
	s.t.Helper()
	before := s.count(size)
	eventually(s.t, "there are more "+what, func() bool { return s.count(size) >= before+more })
}

func (s *faultStack) awaitDeliveries(more int) {
	s.t.Helper()
	s.awaitMore("deliveries", more, func() int { return len(s.received) })
}

func (s *faultStack) awaitFailures(more int) {
	s.t.Helper()
	s.awaitMore("failed calls", more, func() int { return len(s.failures) })
}

// buildBacklog has the receiver refuse, until some events are nowhere but in the stored queue.
func (s *faultStack) buildBacklog() {
	s.t.Helper()
	s.refusing.Store(true)
	s.awaitMore("refused deliveries", 20, func() int { return len(s.refused) })
}

// faultTally is what a run may have to show besides a loss or a repeated write.
type faultTally struct {
	// unconfirmed counts posts that Coline took without their caller being told so.
	unconfirmed, repeatedDeliveries int
	failures                        []reply
}

// settle ends the load, and requires that every post which Coline took was written once and is delivered.
func (s *faultStack) settle() faultTally {
	s.t.Helper()
	s.stopPosting()
	eventually(s.t, "every post is delivered", func() bool { return s.count(func() int { return len(s.written) - len(s.received) }) == 0 })
	s.mu.Lock()
	defer s.mu.Unlock()
	tally := faultTally{unconfirmed: len(s.written) - len(s.confirmed), failures: s.failures}
	for text := range s.confirmed {
		equal(s.t, "Coline has the confirmed "+text, s.written[text] > 0, true)
	}
	for text, writes := range s.written {
		equal(s.t, "writes of "+text, writes, 1)
		ids := s.received[text]
		if len(ids) == 0 {
			s.t.Fatalf("%s was never delivered", text)
		}
		for _, id := range ids[1:] {
			equal(s.t, "the id of a repeated event", id, ids[0])
			tally.repeatedDeliveries++
		}
	}
	s.t.Logf("%d calls, %d failed; %d writes, %d unconfirmed; %d events, %d from the backlog, %d repeats",
		s.sent.Load(), len(s.failures), len(s.written), tally.unconfirmed, len(s.received), len(s.refused), tally.repeatedDeliveries)
	return tally
}

// expectGrantsStand has each grant refreshed by its client, and then by the gateway at Coline.
func (s *faultStack) expectGrantsStand(at *replica) {
	s.t.Helper()
	s.coline.ExpireAccessTokens()
	for _, token := range []*oauth2.Token{s.ada, s.ben} {
		next, err := at.oauthConfig(s.client).TokenSource(s.t.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}).Token()
		must(s.t, err)
		contains(s.t, at.rpc(next.AccessToken, toolCall(1, "list_boards", inAcme)).expect(s.t, http.StatusOK).Body, "Engineering")
	}
}
