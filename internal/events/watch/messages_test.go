package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/upstream"
)

// Whoever sights a message first gets no hint of it, so they must have reported it.
func TestAMessageIsSightedOnlyOnceItIsReported(t *testing.T) {
	now := time.Now()
	var namesWork atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case strings.HasSuffix(r.URL.Path, "/messages"):
			_, _ = fmt.Fprintf(w, `{"data":{"messages":[{"id":"msg_1","createdAt":%q}]}}`, now.Format(time.RFC3339Nano))
		case namesWork.Load():
			_, _ = fmt.Fprint(w, `{"data":{"channels":[{"id":"chn_1"}],"members":[]}}`)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer site.Close()
	coline, err := upstream.New(config.Config{SiteURL: site.URL, Upstream: site.URL, APIPrefix: "/api/v1"})
	if err != nil {
		t.Fatal(err)
	}
	defer coline.Close()
	request := Request{
		Coline: coline.As("usr_1", upstream.FixedToken("token")), Workspace: upstream.Workspace{ID: "ws_1"}, Source: sourceOf(upstream.ChannelKind, "chn_1"),
		Interest: AllChanges, From: now.Add(-time.Minute), Now: now, Interval: time.Minute, Parts: Parts{List: true},
	}

	failed, err := Visit(t.Context(), request, Memory{})
	if err == nil || len(failed.Changes)+len(failed.Sightings) > 0 {
		t.Errorf("while Coline fails: %d changes, %d sightings, error %v", len(failed.Changes), len(failed.Sightings), err)
	}
	namesWork.Store(true)
	if next, err := Visit(t.Context(), request, failed.Memory); err != nil || len(next.Changes) != 1 || len(next.Sightings) != 1 {
		t.Errorf("afterwards: %d changes, %d sightings, error %v", len(next.Changes), len(next.Sightings), err)
	}
}
