package pages_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
)

func TestAConnectionShowsHowItsSubscriptionIsDoing(t *testing.T) {
	now, sub := time.Now(), new(eventstore.Subscription)
	sub.Event, sub.WorkspaceSlug, sub.Filter, sub.Host, sub.Expires = "task.created", "acme", "brd_1", "hooks.example", now.Add(72*time.Hour)
	sub.LastDelivery, sub.Lag, sub.LastError, sub.FailingSince = now.Add(-3*time.Hour), 4*time.Second, "timeout", now.Add(-5*time.Minute)
	sub.Dropped, sub.Degraded, sub.Delay = 6, "short of reads", 7*time.Minute
	page := httptest.NewRecorder()
	apps := []pages.Connection{{Subscriptions: []*eventstore.Subscription{sub}}}
	if err := pages.Write(page, http.StatusOK, pages.Connections{Viewer: pages.Viewer{Now: now}, Apps: apps}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"task.created", ">acme<", ">brd_1<", ">hooks.example<", "in 3 days", "3 hours ago, with a lag of 4 seconds",
		"Since 5 minutes ago (timeout)", "6 not delivered", "short of reads", "About 7 minutes",
	} {
		if !strings.Contains(page.Body.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
