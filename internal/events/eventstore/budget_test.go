package eventstore

import (
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
)

// A large board's reads are wasted if they are broken off, and the waste would slow all other polls.
func TestAVisitBeginsOnlyWhenThereIsRoomForAllItsReads(t *testing.T) {
	t.Parallel()
	events, _ := queued(t, valkeytest.URL(t), 0, 0)
	wait := func(second, needed int) time.Duration {
		now := epoch.Add(time.Duration(second) * time.Second)
		retry, err := events.SpendRead(t.Context(), "watch", schedule.Polls, needed, 50, now)
		must(t, err)
		return max(retry.Sub(now), 0)
	}
	for second := range 12 { // of a burst of 15 in 20 seconds
		wait(second, 1)
	}
	if large, small, later := wait(12, 6), wait(12, 1), wait(23, 6); large != 10*time.Second || small != 0 || later != 0 {
		t.Errorf("six reads wait %v, one waits %v, and six then wait %v", large, small, later)
	}
}
