package pages

import (
	"fmt"
	"html/template"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/invisible"
)

// visible escapes text, and names each character that would hide something or reorder its neighbours.
func visible(text string) template.HTML {
	return template.HTML(invisible.Replace(text, template.HTMLEscapeString, func(r rune) string {
		return fmt.Sprintf(`<mark dir="ltr">%U</mark>`, r)
	}))
}

func date(t time.Time) string {
	return t.UTC().Format("2 Jan 2006, 15:04 UTC")
}

// relative needs no time zone, which a page without script cannot know.
func relative(now, t time.Time) string {
	switch ahead := t.Sub(now); {
	case ahead >= time.Second:
		return "in " + span(ahead)
	case ahead > -time.Minute:
		return "just now"
	default:
		return span(-ahead) + " ago"
	}
}

// span rounds down, so that an expiry is never promised later than it is.
func span(d time.Duration) string {
	count, unit := d/time.Second, "second"
	switch {
	case d >= 48*time.Hour:
		count, unit = d/(24*time.Hour), "day"
	case d >= 2*time.Hour:
		count, unit = d/time.Hour, "hour"
	case d >= time.Minute:
		count, unit = d/time.Minute, "minute"
	case d < time.Second:
		return "less than a second"
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", count, unit)
}
