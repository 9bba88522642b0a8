// Package scout is an outside agent for Coline, made to be copied. Put your own work in answer.
package scout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	maxEventSize = 256 << 10
	maxWorking   = 64      // more deliveries get a 503, and Coline sends them again later
	maxSeen      = 100_000 // more than a day of replies at Coline's 60 a minute
	workTime     = 3 * time.Minute
)

// event is the part of a delivery that Scout uses.
type event struct {
	Type    string `json:"type"`
	Message struct {
		Text   string `json:"text"`
		Author struct {
			Name string `json:"name"`
		} `json:"author"`
	} `json:"message"`
	Reply struct {
		URL      string `json:"url"`
		ThreadID string `json:"thread_id"` // empty in a DM
	} `json:"reply"`
}

func answer(_ context.Context, e event) string {
	return fmt.Sprintf("Hello, %s. I counted the words in your message: %d.", e.Message.Author.Name, len(strings.Fields(e.Message.Text)))
}

// Agent is the handler for the agent's webhook URL.
type Agent struct {
	origin, token string
	verifier      *standardwebhooks.Webhook
	client        *http.Client
	slots         chan struct{}
	working       sync.WaitGroup

	mu           sync.Mutex
	seen, before map[string]bool // webhook ids; when seen is full it replaces before
}

// New takes Coline's address, such as https://coline.app, and the two values that Coline shows once.
func New(colineURL, token, signingSecret string) (*Agent, error) {
	site, err := url.Parse(strings.ToLower(strings.TrimSpace(colineURL)))
	if err != nil || site.Host == "" {
		return nil, errors.New("Coline's address must be a URL like https://coline.app")
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, errors.New("the agent token is missing")
	}
	verifier, err := standardwebhooks.NewWebhook(strings.TrimSpace(signingSecret))
	if err != nil {
		return nil, fmt.Errorf("the signing secret: %w", err)
	}
	return &Agent{
		origin: site.Scheme + "://" + site.Host, token: token, verifier: verifier,
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		slots:  make(chan struct{}, maxWorking), seen: map[string]bool{},
	}, nil
}

func (a *Agent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEventSize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "too large", http.StatusRequestEntityTooLarge) // Coline does not retry this
		return
	}
	// Verify also refuses a timestamp that is more than five minutes off.
	if err != nil || a.verifier.Verify(body, r.Header) != nil {
		http.Error(w, "bad signature or timestamp", http.StatusUnauthorized)
		return
	}
	var e event
	switch {
	case json.Unmarshal(body, &e) != nil:
		http.Error(w, "not an event", http.StatusBadRequest)
	case e.Type == "message.created" && !a.start(r.Header.Get("Webhook-Id"), e):
		http.Error(w, "busy", http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

// start begins the reply in the background, once for each id. It is false if there is no room.
func (a *Agent) start(id string, e event) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.seen[id] || a.before[id] {
		return true
	}
	select {
	case a.slots <- struct{}{}:
	default:
		return false
	}
	if len(a.seen) == maxSeen {
		a.before, a.seen = a.seen, map[string]bool{}
	}
	a.seen[id] = true
	a.working.Go(func() {
		defer func() { <-a.slots }()
		if err := a.reply(e); err != nil {
			slog.Error("could not reply", "webhook_id", id, "error", err)
		}
	})
	return true
}

func (a *Agent) reply(e event) error {
	if !strings.HasPrefix(e.Reply.URL, a.origin+"/") {
		return fmt.Errorf("reply.url is not at %s, the only place that gets the token", a.origin)
	}
	ctx, cancel := context.WithTimeout(context.Background(), workTime)
	defer cancel()
	body, err := json.Marshal(struct {
		Text     string `json:"text"`
		ThreadID string `json:"thread_id,omitempty"`
	}{answer(ctx, e), e.Reply.ThreadID})
	// Only a 429 is tried again. After some other failures the message is there already.
	for err == nil {
		var wait time.Duration
		if wait, err = a.post(ctx, e.Reply.URL, body); wait == 0 {
			break
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			err = errors.New("still rate-limited")
		}
	}
	return err
}

// post returns how long to wait, if the message was refused for the rate limit.
func (a *Agent) post(ctx context.Context, address string, body []byte) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+a.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusTooManyRequests {
		if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
			return time.Duration(seconds) * time.Second, nil
		}
		return time.Minute, nil
	}
	if response.StatusCode/100 != 2 {
		return 0, fmt.Errorf("HTTP %d %s", response.StatusCode, response.Header.Get("X-Coline-Error-Code"))
	}
	return 0, nil
}

// Wait returns when the replies under way have ended. Call it after the server has shut down.
func (a *Agent) Wait() {
	a.working.Wait()
}
