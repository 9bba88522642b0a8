package webhook

import (
	"math/rand/v2"
	"time"
)

// Schedule holds the pause after each failed attempt but the last.
type Schedule []time.Duration

// AboutADay makes twelve attempts in about 24 hours.
var AboutADay = Schedule{
	5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 5 * time.Hour, 6 * time.Hour, 6 * time.Hour,
}

// Pause is how long to wait after a number of failed attempts, or false if that was the last. It
// varies by a tenth either way, so that messages which failed together do not return together.
func (s Schedule) Pause(failures int) (time.Duration, bool) {
	if failures > len(s) {
		return 0, false
	}
	pause := s[failures-1]
	return pause - pause/10 + rand.N(pause/5+1), true
}
