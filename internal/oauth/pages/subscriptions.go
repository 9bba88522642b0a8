package pages

import "time"

// Subscription is an event that an app is sent. Only the callback's host is shown, since its URL may
// hold a secret.
type Subscription struct {
	Event, Workspace, Filter, Host      string
	Expires, LastDelivery, FailingSince time.Time
	Lag                                 time.Duration
	LastError, Degraded                 string
	Dropped                             int
}

// RoundLag is the lag as finely as a person cares about it.
func (s Subscription) RoundLag() time.Duration {
	if s.Lag < time.Second {
		return s.Lag
	}
	return s.Lag.Round(time.Second)
}
