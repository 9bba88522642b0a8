package upstream_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/upstream"
)

func TestHooksSurroundARequestAndMayStopIt(t *testing.T) {
	var mu sync.Mutex
	var steps []string
	refusal, refuseAt := errors.New("no"), ""
	step := func(name string) error {
		mu.Lock()
		defer mu.Unlock()
		if steps = append(steps, name); name == refuseAt {
			return refusal
		}
		return nil
	}
	coline := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = step("sent")
		_, _ = io.WriteString(w, `{"data":{"task":{"id":"new"},"taskboards":[{"id":"b"}]}}`)
	}))
	defer coline.Close()
	client, err := upstream.New(config.Config{Upstream: coline.URL, SiteURL: coline.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	hook := func(name string) upstream.Hook {
		return upstream.Hook{
			Allow: func(context.Context, upstream.Request) error { return step("allow-" + name) },
			Begin: func(context.Context, *upstream.Session, upstream.Request) (func(upstream.Outcome), error) {
				return func(o upstream.Outcome) { _ = step("end-" + name + ":" + o.CreatedID()) }, step("begin-" + name)
			},
		}
	}
	session := client.As("person", upstream.FixedToken("token")).With(hook("inner")).With(hook("outer"))
	for at, want := range map[string]string{
		"":            "allow-outer allow-inner begin-outer begin-inner sent end-inner:new end-outer:new",
		"allow-inner": "allow-outer allow-inner",
		"begin-inner": "allow-outer allow-inner begin-outer begin-inner end-outer:",
	} {
		steps, refuseAt = nil, at
		_, err := session.CreateTask(t.Context(), "w", "b", upstream.TaskInput{Title: "One"})
		if got := strings.Join(steps, " "); got != want || errors.Is(err, refusal) != (at != "") {
			t.Errorf("refusing at %q: %s (%v)", at, got, err)
		}
	}

	refuseAt = ""
	if _, err := session.Boards("w").Read(t.Context()); err != nil {
		t.Fatal(err)
	}
	refuseAt = "allow-outer"
	if boards, err := session.Boards("w").Recent(t.Context()); !errors.Is(err, refusal) || boards != nil {
		t.Errorf("a cached directory went round the hook: %v, %v", boards, err)
	}
}
