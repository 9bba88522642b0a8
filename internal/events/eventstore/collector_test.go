package eventstore

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/colineapp/coline-gateway/integration/localvalkey"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/secret"
)

var epoch = time.Unix(1_800_000_000, 0)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// queued stores subscriptions, of which the first have two deliveries each, and scrapes a minute later.
func queued(t testing.TB, url string, subscriptions, busy int) (events *Store, scrape func() string) {
	t.Helper()
	keys, err := secret.NewKeyring(secret.New())
	must(t, err)
	events = New(valkeytest.Open(t, url), keys)
	for i := range subscriptions {
		id := fmt.Sprint("sub_", i)
		must(t, events.Save(t.Context(), id, Terms{PersonID: id}, Target{}, epoch))
		if i < busy {
			_, err := events.Enqueue(t.Context(), id, []Delivery{{EventID: "a", Body: []byte("{}")}, {EventID: "b", Body: []byte("{}")}}, epoch)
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
		var failure Settlement
		failure.Failed("timeout", epoch.Add(20*time.Second))
		failure.Postpone(&Delivery{EventID: "a", Failures: 1}, epoch.Add(time.Hour))
		_, err := events.Settle(t.Context(), "sub_0", failure)
		must(t, err)
		if got := scrape(); got != "coline_event_expected_delay_seconds=0 cut=0 depth=6 failing=1 oldest_age_seconds=60 "+
			"oldest_failure_age_seconds=40 up=1 coline_event_subscriptions_degraded=0 " {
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
	for _, busy := range []int{0, 100, maxMeasured} {
		b.Run(fmt.Sprint(busy, " of 10000 queues"), func(b *testing.B) {
			_, scrape := queued(b, valkeytest.URL(b), maxMeasured, busy)
			for b.Loop() {
				scrape()
			}
		})
	}
}
