package caddymodule

import (
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/colineapp/coline-gateway/config"
)

// eventSettings reads the events block. Syntax:
//
//	events {
//		poll_interval      <duration>
//		background_reads   <count>
//		retry_schedule     <duration...>
//		app_webhook_secret <secret>
//	}
func eventSettings(c *config.Events) block {
	return block{
		"poll_interval":      duration(&c.PollInterval),
		"background_reads":   count(&c.BackgroundReads),
		"retry_schedule":     durations(&c.RetrySchedule),
		"app_webhook_secret": text(&c.AppWebhookSecret),
	}
}

func durations(field *[]config.Duration) setting {
	return func(d *caddyfile.Dispenser) error {
		name := d.Val()
		var written []string
		if err := list(&written)(d); err != nil {
			return err
		}
		for _, value := range written {
			var parsed config.Duration
			if err := parsed.UnmarshalText([]byte(value)); err != nil {
				return d.Errf("%s: %v", name, err)
			}
			*field = append(*field, parsed)
		}
		return nil
	}
}
