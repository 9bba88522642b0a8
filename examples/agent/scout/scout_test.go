package scout_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/colineapp/coline-gateway/examples/agent/scout"
)

const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

// coline records the posts that it gets.
type coline struct {
	*httptest.Server
	mu    sync.Mutex
	posts []string
}

func newColine(t *testing.T, answer func(w http.ResponseWriter, count int)) (*coline, *scout.Agent) {
	c := new(coline)
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		c.posts = append(c.posts, r.Header.Get("Authorization")+" "+string(body))
		count := len(c.posts)
		c.mu.Unlock()
		answer(w, count)
	}))
	t.Cleanup(c.Close)
	agent, err := scout.New(c.URL+"/", "token\n", secret)
	if err != nil {
		t.Fatal(err)
	}
	return c, agent
}

func message(origin, thread string) string {
	return fmt.Sprintf(`{"type":"message.created","message":{"text":"a b","author":{"name":"Dana"}},"reply":{"url":"%s/messages","thread_id":%s}}`, origin, thread)
}

func signed(id, body string, at time.Time) *http.Request {
	signer, _ := standardwebhooks.NewWebhook(secret)
	signature, _ := signer.Sign(id, at, []byte(body))
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header = http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)}, "Webhook-Signature": {signature}}
	return r
}

func deliver(t *testing.T, agent *scout.Agent, r *http.Request, want int) {
	t.Helper()
	recorder := httptest.NewRecorder()
	if agent.ServeHTTP(recorder, r); recorder.Code != want {
		t.Errorf("delivery %s got %d, want %d", r.Header.Get("Webhook-Id"), recorder.Code, want)
	}
}

func TestRepliesOnceToWhatIsSignedAndFresh(t *testing.T) {
	c, agent := newColine(t, func(http.ResponseWriter, int) {})
	elsewhere, _ := newColine(t, func(http.ResponseWriter, int) { t.Error("the token went to another host") })
	now := time.Now()
	forged := signed("other", message(c.URL, "null"), now)
	forged.Header.Set("Webhook-Id", "dm")
	deliver(t, agent, forged, 401)
	deliver(t, agent, signed("old", message(c.URL, "null"), now.Add(-6*time.Minute)), 401)
	deliver(t, agent, signed("large", strings.Repeat(" ", 1<<20), now), 413)
	deliver(t, agent, signed("ping", `{"type":"ping"}`, now), 204)
	deliver(t, agent, signed("elsewhere", message(elsewhere.URL, "null"), now), 204)
	deliver(t, agent, signed("userinfo", message(c.URL+"@"+elsewhere.Listener.Addr().String(), "null"), now), 204)
	for range 2 {
		deliver(t, agent, signed("dm", message(c.URL, "null"), now), 204)
		deliver(t, agent, signed("channel", message(c.URL, `"msg_1"`), now), 204)
	}
	agent.Wait()
	const post = `Bearer token {"text":"Hello, Dana. I counted the words in your message: 2."`
	if slices.Sort(c.posts); !slices.Equal(c.posts, []string{post + `,"thread_id":"msg_1"}`, post + "}"}) {
		t.Errorf("posts: %q", c.posts)
	}
}

func TestAnswersBeforeWorkingAndTakesNoMoreThanItCan(t *testing.T) {
	release := make(chan struct{})
	c, agent := newColine(t, func(http.ResponseWriter, int) { <-release })
	for i := range 64 {
		deliver(t, agent, signed(strconv.Itoa(i), message(c.URL, "null"), time.Now()), 204)
	}
	deliver(t, agent, signed("late", message(c.URL, "null"), time.Now()), 503)
	close(release)
	agent.Wait()
	deliver(t, agent, signed("late", message(c.URL, "null"), time.Now()), 204)
	if agent.Wait(); len(c.posts) != 65 {
		t.Errorf("%d posts, want 65", len(c.posts))
	}
}

func TestPostsAgainOnlyAfterARateLimit(t *testing.T) {
	for status, want := range map[int]int{429: 2, 502: 1, 307: 1} {
		c, agent := newColine(t, func(w http.ResponseWriter, count int) {
			if count == 1 {
				w.Header().Set("Retry-After", "1")
				w.Header().Set("Location", "/moved")
				w.WriteHeader(status)
			}
		})
		deliver(t, agent, signed("id", message(c.URL, "null"), time.Now()), 204)
		if agent.Wait(); len(c.posts) != want {
			t.Errorf("after %d: %d posts, want %d", status, len(c.posts), want)
		}
	}
}
