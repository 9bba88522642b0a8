package integration

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/colineapp/coline-gateway/caddymodule/gateway"
	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

const appWebhookSecret = "the app's delivery secret"

var (
	firstEventSecret  = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the first secret, of 32 bytes..."))
	secondEventSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the second secret, also 32 bytes"))
	eventsInAcme      = args{"workspace": sandbox.Acme}
)

// eventReceiver is a subscriber's callback. It answers challenges, and keeps every other request.
type eventReceiver struct {
	*httptest.Server
	t      testing.TB
	caFile string

	mu     sync.Mutex
	seen   []seenDelivery
	status func(seenDelivery) int
	// retryAfter is sent with each status.
	retryAfter atomic.Pointer[string]
}

type seenDelivery struct {
	EventID   string         `json:"eventId"`
	Name      string         `json:"name"`
	Timestamp time.Time      `json:"timestamp"`
	Data      jsontext.Value `json:"data"`
	Cursor    jsontext.Value `json:"cursor"`
	Type      string         `json:"type"`
	Challenge string         `json:"challenge"`

	path, body string
	header     http.Header
}

func newEventReceiver(t testing.TB) *eventReceiver {
	r := &eventReceiver{t: t, caFile: filepath.Join(t.TempDir(), "ca.pem")}
	r.Server = httptest.NewTLSServer(r)
	t.Cleanup(r.Close)
	must(t, os.WriteFile(r.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}), 0o600))
	return r
}

func (r *eventReceiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // a killed gateway sends a short one
	d := seenDelivery{path: request.URL.Path, body: string(body), header: request.Header}
	if json.Unmarshal(body, &d) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if d.Type == "verification" {
		if !d.signedWith(firstEventSecret) && !d.signedWith(secondEventSecret) || request.Header.Get("X-MCP-Subscription-Id") == "" {
			r.t.Error("a challenge is not signed and headed like a delivery")
		}
		_, _ = fmt.Fprintf(w, `{"challenge":%q}`, d.Challenge)
		return
	}
	r.mu.Lock()
	r.seen = append(r.seen, d)
	status := r.status
	r.mu.Unlock()
	if value := r.retryAfter.Load(); value != nil {
		w.Header().Set("Retry-After", *value)
	}
	if status != nil {
		w.WriteHeader(status(d))
	}
}

func (r *eventReceiver) answer(status func(seenDelivery) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

func (r *eventReceiver) alwaysAnswer(status int) {
	r.answer(func(seenDelivery) int { return status })
}

// signedWith leaves out the time, which tests move.
func (d seenDelivery) signedWith(secret string) bool {
	hook, err := standardwebhooks.NewWebhook(secret)
	return err == nil && hook.VerifyIgnoringTimestamp([]byte(d.body), d.header) == nil
}

// with lists the deliveries whose path and body together hold every part.
func (r *eventReceiver) with(parts ...string) []seenDelivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.seen), func(d seenDelivery) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(d.path+d.body, part) })
	})
}

func (r *eventReceiver) await(parts ...string) seenDelivery {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("a delivery has %q", parts), func() bool { return len(r.with(parts...)) > 0 })
	return r.with(parts...)[0]
}

// eventStack is a stack with a receiver that its gateway may reach.
type eventStack struct {
	*stack
	receiver *eventReceiver
	valkey   *store.Store
	store    *eventstore.Store

	// These are set when the gateway runs in this process.
	ahead atomic.Int64
	// stoppedAt is where the clock stands, but for ahead. It runs if this is zero.
	stoppedAt     time.Time
	webhooksTaken atomic.Int64
	logs          *observer.ObservedLogs
	config        config.Config
	gateway       atomic.Pointer[gateway.Gateway]
}

// newEventStack runs real Caddy. settings are lines of the events block.
func newEventStack(t testing.TB, options setup, settings string) *eventStack {
	receiver := newEventReceiver(t)
	options.Settings = fmt.Sprintf("outbound {\nallow_ranges 127.0.0.1/32\nca_file %s\n}\nevents {\nbackground_reads 1000000\n%s\n}", receiver.caFile, settings)
	s := &eventStack{stack: newStack(t, options), receiver: receiver}
	s.openStore()
	return s
}

func (s *eventStack) openStore() {
	keys, err := secret.NewKeyring(secretKey)
	must(s.t, err)
	s.valkey = valkeytest.Open(s.t, s.setup.Valkey)
	s.store = eventstore.New(s.valkey, keys)
	s.t.Cleanup(s.coline.Close)
}

// newClockedEventStack runs the gateway in this process, on a clock that it shares with the sandbox and
// that the test can put forward. By default it polls only then.
func newClockedEventStack(t testing.TB, options setup, settings config.Events) *eventStack {
	return startClockedEventStack(t, options, settings, time.Time{})
}

func startClockedEventStack(t testing.TB, options setup, settings config.Events, stoppedAt time.Time) *eventStack {
	s := &eventStack{receiver: newEventReceiver(t), stoppedAt: stoppedAt}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.gateway.Load().ServeMCP(w, r); strings.HasPrefix(r.URL.Path, "/coline/") {
			s.webhooksTaken.Add(1)
		}
	}))
	t.Cleanup(front.Close)
	through := &tap{}
	origin := httptest.NewServer(through)
	t.Cleanup(origin.Close)
	box := options.Sandbox
	box.URL, box.ClientID, box.ClientSecret, box.RedirectURIs, box.Now = origin.URL, clientID, clientSecret, []string{front.URL + "/oauth/callback"}, s.now
	box.ReadLimit, box.WriteLimit = cmp.Or(box.ReadLimit, unlimited), unlimited
	if options.Valkey == "" {
		options.Valkey = valkeytest.URL(t)
	}
	s.stack = &stack{t: t, replica: &replica{t: t, URL: front.URL}, setup: options, coline: sandbox.New(box), tap: through, origin: origin.URL}
	through.next = s.coline
	s.openStore()

	settings.PollInterval = cmp.Or(settings.PollInterval, config.Duration(2*time.Minute))
	settings.BackgroundReads, settings.AppWebhookSecret = cmp.Or(settings.BackgroundReads, unlimited), appWebhookSecret
	s.config = config.Config{
		PublicURL: front.URL, SiteURL: origin.URL, ClientID: clientID, ClientSecret: clientSecret, SecretKey: secretKey, Valkey: options.Valkey,
		ExtraScopes: []string{"mail.read"}, Limits: config.Limits{Reads: unlimited, Writes: unlimited, Messages: unlimited, Address: unlimited}, Events: settings,
		Outbound: config.Outbound{AllowRanges: []string{"127.0.0.1/32"}, CAFile: s.receiver.caFile},
	}
	s.restart()
	return s
}

// restart replaces the in-process gateway with one made from s.config.
func (s *eventStack) restart() {
	resolved, err := s.config.Resolve(func(written string) string { return written })
	must(s.t, err)
	core, logs := observer.New(zap.InfoLevel)
	next, err := gateway.New(gateway.Options{
		Config: resolved, Store: valkeytest.Open(s.t, s.setup.Valkey), Log: zap.New(core), Now: s.now,
		ClientAddress: func(*http.Request) netip.Addr { return netip.IPv6Loopback() },
	})
	must(s.t, err)
	if old := s.gateway.Swap(next); old != nil {
		old.Close()
	}
	s.logs = logs
	next.Start()
	s.t.Cleanup(func() {
		if s.gateway.Load() == next {
			next.Close()
		}
		if s.t.Failed() {
			s.t.Log(s.logText())
		}
	})
}

func (s *eventStack) logText() string {
	var text strings.Builder
	for _, entry := range s.logs.All() {
		fmt.Fprintln(&text, entry.Message, entry.ContextMap())
	}
	return text.String()
}

func (s *eventStack) now() time.Time {
	return cmp.Or(s.stoppedAt, time.Now()).Add(time.Duration(s.ahead.Load()))
}

// pass puts the clock forward, and waits until all that is then due has been done.
func (s *eventStack) pass(d time.Duration) {
	s.t.Helper()
	s.ahead.Add(int64(d))
	s.rest()
}

// poll lets every watch take a turn.
func (s *eventStack) poll() {
	s.t.Helper()
	s.pass(2*time.Minute + time.Second)
}

// rest waits until no watch or queue is due or being worked on.
func (s *eventStack) rest() {
	s.t.Helper()
	client, err := s.valkey.Client(s.t.Context())
	must(s.t, err)
	const busy = `local n = 0
for i = 1, 2 do n = n + redis.call('ZCOUNT', KEYS[i], '-inf', ARGV[1]) + redis.call('ZCARD', KEYS[i + 2]) end
return n`
	watches, queues := s.store.DueWatches(), s.store.DueQueues()
	// A simulated day rests 30,000 times, so this asks sooner than eventually does.
	for deadline, pause := time.Now().Add(waitTimeout), time.Millisecond; ; pause = min(pause+time.Millisecond, 10*time.Millisecond) {
		count, err := client.Do(s.t.Context(), client.B().Eval().Script(busy).Numkeys(4).Key(watches, queues, watches+":held", queues+":held").
			Arg(fmt.Sprint(s.now().UnixMicro())).Build()).AsInt64()
		if must(s.t, err); count == 0 {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatal("gave up waiting until the background work is done")
		}
		if s.gateway.Load() != nil {
			s.gateway.Load().Wake()
		}
		time.Sleep(pause)
	}
}

func (s *eventStack) subscriptions(personID string) []*eventstore.Subscription {
	s.t.Helper()
	subs, err := s.store.OfPerson(s.t.Context(), personID)
	must(s.t, err)
	return subs
}

type subscribeResult struct {
	ID            string    `json:"id"`
	RefreshBefore time.Time `json:"refreshBefore"`
	Status        struct {
		LastError string `json:"lastError"`
		Degraded  string `json:"degraded"`
		Dropped   int    `json:"dropped"`
	} `json:"deliveryStatus"`
}

// eventParams subscribes a path of the receiver, so that each subscriber's deliveries can be told apart.
func (s *eventStack) eventParams(name string, arguments args, path string) args {
	return args{"name": name, "arguments": arguments, "delivery": args{"mode": "webhook", "url": s.receiver.URL + path, "secret": firstEventSecret}}
}

func (s *eventStack) eventRPC(token, method string, params args) rpcResponse {
	s.t.Helper()
	body, err := json.Marshal(args{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	must(s.t, err)
	return decode[rpcResponse](s.t, s.rpc(token, string(body)).expect(s.t, http.StatusOK).Body)
}

func (s *eventStack) subscribeWith(token string, params args) subscribeResult {
	s.t.Helper()
	answer := s.eventRPC(token, "events/subscribe", params)
	if answer.Result == nil {
		s.t.Fatalf("subscribing to %v: %+v", params["name"], answer.Error)
	}
	return decode[subscribeResult](s.t, string(answer.Result))
}

func (s *eventStack) subscribe(token, path string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.subscribeWith(token, s.eventParams(name, eventsInAcme, path))
	}
}

// inColine acts in Acme as a person would in Coline itself, and returns the id of what the reply holds.
func (s *eventStack) inColine(email, method, path string, body args) string {
	s.t.Helper()
	encoded, err := json.Marshal(body)
	must(s.t, err)
	request := httptest.NewRequestWithContext(s.t.Context(), method, "/api/v1/workspaces/acme"+path, strings.NewReader(string(encoded)))
	request.Header.Set("Authorization", "Bearer "+s.coline.IssueToken(email))
	request.Header.Set("Content-Type", "application/json")
	answer := httptest.NewRecorder()
	s.coline.ServeHTTP(answer, request)
	if answer.Code/100 != 2 {
		s.t.Fatalf("%s %s: %d %s", method, path, answer.Code, answer.Body)
	}
	type item struct {
		ID string `json:"id"`
	}
	data := decode[struct {
		Data struct {
			Task    item `json:"task"`
			Event   item `json:"event"`
			Message item `json:"message"`
		} `json:"data"`
	}](s.t, answer.Body.String()).Data
	return data.Task.ID + data.Event.ID + data.Message.ID
}

func (s *eventStack) say(email, path, text string, more ...args) string {
	s.t.Helper()
	return s.inColine(email, http.MethodPost, path, args{"content": append([]args{{"type": "text", "text": text}}, more...)})
}

func (s *eventStack) addTask(email, board string, fields args) string {
	s.t.Helper()
	return s.inColine(email, http.MethodPost, "/taskboards/"+board+"/tasks", fields)
}

func (s *eventStack) editTask(email, task string, fields args) {
	s.t.Helper()
	s.inColine(email, http.MethodPatch, "/taskboards/"+sandbox.EngineeringBoard+"/tasks/"+task, fields)
}

func (s *eventStack) hourInDays(days int) args {
	start := s.now().UTC().Truncate(time.Hour).AddDate(0, 0, days)
	return args{"startsAt": start, "endsAt": start.Add(time.Hour), "timeZone": "UTC"}
}

func (s *eventStack) addMeeting(email, title string, days int, attendees ...string) string {
	s.t.Helper()
	return s.inColine(email, http.MethodPost, "/calendar/events", s.hourInDays(days).with("title", title, "attendeeUserIds", attendees))
}

func (s *eventStack) useTool(token, name string, arguments args) string {
	s.t.Helper()
	answer := s.rpc(token, toolCall(1, name, arguments.with("workspace", sandbox.Acme))).expect(s.t, http.StatusOK).Body
	lacks(s.t, answer, `"isError":true`, `"error"`)
	return answer
}

// countWith counts the requests whose line holds any of the parts.
func (s seenRequests) countWith(parts ...string) (count int) {
	for _, r := range s {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(r.Line, part) }) {
			count++
		}
	}
	return count
}

// delivered is the names of the events that have been sent to a path, in order of name.
func (s *eventStack) delivered(path string) []string {
	var names []string
	for _, d := range s.receiver.with(path) {
		names = append(names, d.Name)
	}
	slices.Sort(names)
	return names
}
