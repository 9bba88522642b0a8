package sandbox

import (
	"net/http"
	"strconv"
	"time"
)

var errRateLimited = &apiError{http.StatusTooManyRequests, "RATE_LIMIT_EXCEEDED", "Too many requests."}

type rateKey struct {
	person    *person
	agent     *agent
	workspace *workspace
	write     bool
}

type rateWindow struct {
	ends time.Time
	used int
}

// rateLimited answers if the minute's budget allows. Like Coline, it sends no Retry-After.
func (c *call) rateLimited(answer func() reply) reply {
	s := c.server
	key := rateKey{c.person, c.agent, c.workspace, c.Method != http.MethodGet}
	limit, writeLimit := s.opts.ReadLimit, s.opts.WriteLimit
	if c.agent != nil {
		limit, writeLimit = s.opts.AgentReadLimit, s.opts.AgentPostLimit
	}
	if key.write {
		limit = writeLimit
	}
	window := s.windows[key]
	if now := s.opts.Now(); !now.Before(window.ends) {
		// Opening at the first request, not on the minute, keeps a burst in one window.
		window = rateWindow{ends: now.Truncate(time.Second).Add(time.Minute)}
	}
	allowed := window.used < limit
	s.count(c.person, key.write, allowed)
	if allowed {
		window.used++
		s.windows[key] = window
		if c.unkind() {
			return answer()
		}
	} else {
		answer = errRateLimited.reply
	}
	return answer().
		with("X-RateLimit-Limit", strconv.Itoa(limit)).
		with("X-RateLimit-Remaining", strconv.Itoa(limit-window.used)).
		with("X-RateLimit-Reset", strconv.FormatInt(window.ends.Unix(), 10))
}
