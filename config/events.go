package config

import (
	"cmp"
	"time"
)

const (
	minPollInterval    = 50 * time.Millisecond
	maxPollInterval    = time.Hour
	minBackgroundReads = 10
	minAppSecretLength = 16
)

// Events says how events are found and delivered.
type Events struct {
	// How often each watched list is read, as far as background_reads allows. Default: 30s.
	PollInterval Duration `json:"poll_interval,omitzero"`

	// The most reads that watches and retries make in any minute, per person and workspace.
	// Default: 50, a quarter of what Coline allows.
	BackgroundReads int `json:"background_reads,omitempty"`

	// The pause after each failed delivery. Default: eleven pauses that add up to about a day.
	RetrySchedule []Duration `json:"retry_schedule,omitempty"`

	// The COLINE_DELIVERY_SECRET of a Coline app that posts to /coline/events or /coline/app. Without
	// it, those accept nothing.
	AppWebhookSecret string `json:"app_webhook_secret,omitempty"`
}

func (r *resolver) events(c Events) Events {
	c.PollInterval = cmp.Or(c.PollInterval, Duration(30*time.Second))
	if interval := time.Duration(c.PollInterval); interval < minPollInterval || interval > maxPollInterval {
		r.refuse("events poll_interval", "%s is out of range; use %s to %s", interval, minPollInterval, maxPollInterval)
	}
	if c.BackgroundReads = cmp.Or(c.BackgroundReads, 50); c.BackgroundReads < minBackgroundReads {
		r.refuse("events background_reads", "%d is too few to read one large board; give at least %d", c.BackgroundReads, minBackgroundReads)
	}
	for _, pause := range c.RetrySchedule {
		if pause <= 0 {
			r.refuse("events retry_schedule", "%s is not a pause; list durations like 5s 1m 1h", time.Duration(pause))
		}
	}
	if c.AppWebhookSecret != "" {
		const remedy = "copy the app's COLINE_DELIVERY_SECRET, or remove the setting"
		c.AppWebhookSecret = r.required("events app_webhook_secret", c.AppWebhookSecret, remedy)
		if length := len(c.AppWebhookSecret); length > 0 && length < minAppSecretLength {
			r.refuse("events app_webhook_secret", "has %d characters and needs at least %d; %s", length, minAppSecretLength, remedy)
		}
	}
	return c
}
