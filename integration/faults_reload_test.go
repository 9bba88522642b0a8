package integration

import (
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// figureAfter is the number that follows a label at the start of a line.
func figureAfter(t testing.TB, label, text string) int {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + label + `\s*([\d.e+]+)`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("%s is missing from: %.2000s", label, text)
	}
	figure, err := strconv.ParseFloat(match[1], 64)
	must(t, err)
	return int(figure)
}

// heldByCaddy is what a reload could leak. Files include the connections to Coline and to receivers.
type heldByCaddy struct {
	Goroutines, Files, ValkeyConnections int
}

func (r *replica) holdings(valkey *valkeytest.Server) heldByCaddy {
	r.t.Helper()
	metrics := r.metrics()
	clients, err := valkey.Command("INFO", "clients")
	must(r.t, err)
	return heldByCaddy{figureAfter(r.t, "go_goroutines", metrics), figureAfter(r.t, "process_open_fds", metrics), figureAfter(r.t, "connected_clients:", clients)}
}

func TestReloadsDropNothingInFlightAndLeakNothing(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newFaultStack(t, setup{Valkey: valkey.URL()})
	reloadInUse := func(times int) {
		s.startPosting(s.replica)
		for range times {
			finishDelivery, finishPost := s.holdNext(&s.deliveryGate), s.holdNext(&s.postGate)
			s.reload()
			finishPost()
			finishDelivery()
			s.awaitDeliveries(2)
		}
		// These clients pause between calls, so one may reuse an idle connection just as Caddy closes
		// it, as docs/deployment.md says. That must stay rare.
		if unanswered := s.expectNothingInFlightDropped(); unanswered > 8 {
			t.Errorf("%d calls met a closed connection", unanswered)
		}
		// With no load, a reload leaves no idle connection to Coline or to the receiver.
		s.calls.CloseIdleConnections()
		s.reload()
	}

	reloadInUse(1)
	before := s.holdings(valkey)
	for range 20 { // the least that is seen while the old configuration winds down
		time.Sleep(50 * time.Millisecond)
		now := s.holdings(valkey)
		before = heldByCaddy{min(before.Goroutines, now.Goroutines), min(before.Files, now.Files), min(before.ValkeyConnections, now.ValkeyConnections)}
	}
	reloadInUse(20)
	// Polling makes the figures vary, by far less than one leak in each reload would add.
	var after heldByCaddy
	defer func() { t.Logf("before 20 reloads %+v, after %+v", before, after) }()
	eventually(t, "Caddy holds no more than before", func() bool {
		after = s.holdings(valkey)
		return after.Goroutines <= before.Goroutines+8 && after.Files <= before.Files+4 && after.ValkeyConnections <= before.ValkeyConnections+2
	})
}

func TestShutdownFinishesCallsAndDeliveries(t *testing.T) {
	t.Parallel()
	s := newFaultStack(t, setup{})
	s.startPosting(s.replica)
	s.awaitDeliveries(20)
	finishDelivery, finishPost := s.holdNext(&s.deliveryGate), s.holdNext(&s.postGate)

	must(t, s.process.Process.Signal(syscall.SIGTERM))
	s.awaitFailures(4) // Caddy has stopped listening
	finishPost()
	s.stopPosting()
	select {
	case <-s.exited:
		t.Error("Caddy left with a delivery in flight")
	default:
	}
	finishDelivery()
	receive(t, "Caddy to exit", s.exited)
	equal(t, "the exit code", s.process.ProcessState.ExitCode(), 0)

	s.start()
	s.startPosting(s.replica)
	s.awaitDeliveries(20)
	s.expectNothingInFlightDropped()
}

// expectNothingInFlightDropped allows only calls that got no reply and did not run, and counts those.
func (s *faultStack) expectNothingInFlightDropped() (unanswered int) {
	s.t.Helper()
	tally := s.settle()
	equal(s.t, "writes whose caller was not told", tally.unconfirmed, 0)
	equal(s.t, "repeated deliveries", tally.repeatedDeliveries, 0)
	for _, failure := range tally.failures {
		failure.expect(s.t, 0)
	}
	return len(tally.failures)
}
