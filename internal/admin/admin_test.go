package admin

import (
	"fmt"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/colineapp/coline-gateway/internal/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/localvalkey"
	"github.com/colineapp/coline-gateway/internal/seal"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/valkeytest"
)

var epoch = time.Unix(1_800_000_000, 0)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// queued stores subscriptions, of which the first have two deliveries each, and scrapes a minute later.
func queued(t testing.TB, url string, subscriptions, busy int) (events *eventstore.Store, scrape func() string) {
	t.Helper()
	keys, err := seal.NewKeyring(secret.New())
	must(t, err)
	events = eventstore.New(valkeytest.Open(t, url), keys)
	for i := range subscriptions {
		id := fmt.Sprint("sub_", i)
		must(t, events.Save(t.Context(), id, eventstore.Terms{PersonID: id}, eventstore.Target{}, epoch))
		if i < busy {
			_, err := events.Enqueue(t.Context(), id, []eventstore.Delivery{{EventID: "a", Body: []byte("{}")}, {EventID: "b", Body: []byte("{}")}}, epoch)
			must(t, err)
		}
	}
	registry := prometheus.NewPedanticRegistry()
	must(t, registry.Register(QueueCollector{Events: events, Now: func() time.Time { return epoch.Add(time.Minute) }}))
	return events, func() (values string) {
		families, err := registry.Gather()
		must(t, err)
		for _, family := range families {
			values += fmt.Sprintf("%s=%.0f ", strings.TrimPrefix(family.GetName(), "coline_event_queue_"), family.GetMetric()[0].GetGauge().GetValue())
		}
		return values
	}
}

func TestTheCollectorMeasuresQueues(t *testing.T) {
	t.Parallel()
	substitute, err := localvalkey.Start(t.Context())
	must(t, err)
	for _, url := range []string{valkeytest.URL(t), substitute} {
		events, scrape := queued(t, url, 5, 3)
		var failure eventstore.Settlement
		failure.Failed("timeout", epoch.Add(20*time.Second))
		failure.Postpone(&eventstore.Delivery{EventID: "a", Failures: 1}, epoch.Add(time.Hour))
		_, err := events.Settle(t.Context(), "sub_0", failure)
		must(t, err)
		if got := scrape(); got != "cut=0 depth=6 failing=1 oldest_age_seconds=60 oldest_failure_age_seconds=40 up=1 " {
			t.Error(got)
		}
		if all, err := events.All(t.Context()); len(all) != 5 {
			t.Errorf("found %d subscriptions; error %v", len(all), err)
		}
	}
}

func TestAScrapeOutlivesAHangingValkey(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	_, scrape := queued(t, valkey.URL(), 1, 1)
	valkey.Signal(syscall.SIGSTOP)
	defer valkey.Signal(syscall.SIGCONT)
	if got := scrape(); got != "up=0 " {
		t.Error(got)
	}
}

func BenchmarkScrape(b *testing.B) {
	for _, busy := range []int{0, 100, eventstore.MaxMeasured} {
		b.Run(fmt.Sprint(busy, " of 10000 queues"), func(b *testing.B) {
			_, scrape := queued(b, valkeytest.URL(b), eventstore.MaxMeasured, busy)
			for b.Loop() {
				scrape()
			}
		})
	}
}

func TestAClientNameCannotSteerATerminal(t *testing.T) {
	t.Parallel()
	row := describe(grant.Connection{Terms: grant.Terms{ClientName: "Zoë\x1b[2J\r\n\t\u009b\u202e\xff", ClientID: "a\nb"}})
	text := Connections{Connections: []Connection{row}}.Text()
	if row.ClientName != "Zoë�[2J������" || strings.Count(text, "\n") != 2 {
		t.Errorf("%q in %q", row.ClientName, text)
	}
}

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"", "all=true", "person=&all=1", "person=a;b", "client=%20x&limit=5", "person=a&person=b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		q, err := parseQuery(raw, []string{"person", "client", "all", "failing", "subscription", "limit"})
		if err != nil {
			return
		}
		given, _ := url.ParseQuery(raw)
		if given.Has("person") != (q.PersonID != "") || given.Has("client") != (q.ClientID != "") || q.all && !given.Has("all") || q.limit < 1 || q.limit > MaxLimit {
			t.Errorf("%q was read as %+v", raw, q)
		}
	})
}
