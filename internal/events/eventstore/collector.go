package eventstore

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// scrapeTimeout leaves most of Prometheus's default ten seconds for the rest of a scrape.
const scrapeTimeout = 2 * time.Second

func gauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("coline_event_queue_"+name, help, nil, nil)
}

var (
	queueUp      = gauge("up", "1 if the queues could be read from Valkey. Otherwise the other queue metrics are absent.")
	queueCut     = gauge("cut", "1 if there were too many queues to measure, so that the other queue metrics are lower bounds.")
	queueDepth   = gauge("depth", "Deliveries that are queued, over all replicas.")
	queueAge     = gauge("oldest_age_seconds", "Longest that a delivery has waited since it became due.")
	queueFailing = gauge("failing", "Queues whose receiver failed its last attempt.")
	failureAge   = gauge("oldest_failure_age_seconds", "Longest that a receiver with queued deliveries has been failing.")

	degradedCount = prometheus.NewDesc("coline_event_subscriptions_degraded", "Subscriptions whose events can be missed or late.", nil, nil)
	degradedDelay = prometheus.NewDesc("coline_event_expected_delay_seconds", "Longest expected delay of a subscription, or 0 if none is over twice poll_interval.", nil, nil)
)

// QueueCollector measures the event queues, and how subscriptions are degraded, when it is scraped.
type QueueCollector struct {
	Events *Store
	Now    func() time.Time
}

// Describe touches no network.
func (QueueCollector) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{queueUp, queueCut, queueDepth, queueAge, queueFailing, failureAge, degradedCount, degradedDelay} {
		to <- desc
	}
}

// Collect reports a failure as a value: an error would fail the whole scrape, just when it is needed.
func (c QueueCollector) Collect(to chan<- prometheus.Metric) {
	report := func(desc *prometheus.Desc, value float64) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	queues, cut, err := c.Events.backlog(ctx)
	degraded, delay, degradedErr := c.Events.degraded(ctx)
	if err != nil || degradedErr != nil {
		report(queueUp, 0)
		return
	}
	now := c.Now()
	var depth, failing, age, failingAge, partial float64
	for _, queue := range queues {
		if queue.Depth == 0 {
			continue
		}
		depth += float64(queue.Depth)
		age = max(age, now.Sub(queue.FirstDue).Seconds())
		if !queue.FailingSince.IsZero() {
			failing++
			failingAge = max(failingAge, now.Sub(queue.FailingSince).Seconds())
		}
	}
	if cut {
		partial = 1
	}
	report(queueUp, 1)
	report(queueCut, partial)
	report(queueDepth, depth)
	report(queueAge, age)
	report(queueFailing, failing)
	report(failureAge, failingAge)
	report(degradedCount, degraded)
	report(degradedDelay, delay)
}

var _ prometheus.Collector = QueueCollector{}
