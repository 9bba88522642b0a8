// Package metrics holds the gateway's Prometheus series. They belong to the process, so that they
// go on counting across reloads. No label may take a value that a caller chose.
package metrics

import (
	"errors"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

var latencyBuckets = []float64{.005, .025, .1, .25, .5, 1, 2.5, 10, 30}

// The series.
var (
	ToolCalls      = counter("tool_calls_total", "Tool calls, by how they ended.", "tool", "outcome")
	ToolSeconds    = histogram("tool_call_duration_seconds", "How long tool calls took, Coline's time included.", "tool")
	ColineFailures = counter("upstream_failures_total", "Requests to Coline that failed.", "route", "fault")
	ColineSeconds  = histogram("upstream_request_duration_seconds", "How long requests to Coline took.", "route")
	Limited        = counter("limited_total", "Requests refused by one of the gateway's limits.", "limit")
	SignIns        = counter("token_requests_total", "Sign-ins and refreshes at /token.", "grant_type", "outcome")
	Deliveries     = counter("event_deliveries_total", "Attempts to deliver an event, by how they ended.", "outcome")
	InFlight       = collect(prometheus.NewGauge(prometheus.GaugeOpts{Name: "coline_calls_in_flight", Help: "Calls that are running."}))
)

var all []prometheus.Collector

func collect[C prometheus.Collector](collector C) C {
	all = append(all, collector)
	return collector
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return collect(prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "coline", Name: name, Help: help}, labels))
}

func histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	return collect(prometheus.NewHistogramVec(prometheus.HistogramOpts{Namespace: "coline", Name: name, Help: help, Buckets: latencyBuckets}, labels))
}

// Register adds every series, and one configuration's own collectors, to a registry.
func Register(registry prometheus.Registerer, more ...prometheus.Collector) error {
	var failures []error
	for _, collector := range slices.Concat(all, more) {
		failures = append(failures, registry.Register(collector))
	}
	return errors.Join(failures...)
}
