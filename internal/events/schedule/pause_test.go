package schedule

import (
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/watch"
)

func TestAPauseInPollsDelaysOnlyWhatMustWaitForIt(t *testing.T) {
	for name, c := range map[string]struct {
		readers int
		capped  bool
		want    time.Duration
	}{
		"a board that nobody else polls":   {1, false, 70 * time.Second},
		"a board that others poll":         {20, false, 0},
		"an own list, which borrows reads": {20, true, 0},
	} {
		w := watching(c.readers, map[string]int{"board": 1})
		w.Now, w.PollsResume = start.Add(40*time.Second), start.Add(65*time.Second)
		board := w.source("board:0")
		board.Interest, board.Poll.Partial, board.Cut, board.OwnRead = watch.OwnItems, c.capped, c.capped, start
		onlyTheBoard := func(source watch.Source) watch.Interest {
			if source == board.Name {
				return watch.OwnItems
			}
			return watch.NoInterest
		}
		if got := Assess(w)(onlyTheBoard, 1).Delay; got != c.want {
			t.Errorf("%s: the delay is %v, want %v", name, got, c.want)
		}
	}
}
