// Package when reads dates, times and time zones as people and models write them.
package when

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

// Precision is how much of an instant a text gives.
type Precision int

// The precisions.
const (
	Day       Precision = iota + 1 // a date alone
	WallClock                      // a date and time with no offset
	Instant                        // a date and time with an offset
)

// Written is a date or time as it was given.
type Written struct {
	// Time is in the written offset, or in UTC if none was written.
	Time      time.Time
	Precision Precision
}

var (
	dateLayouts  = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006"}
	clockLayouts = []string{"15:04:05", "15:04", "3:04PM", "3PM", "3:04:05PM", "150405"}
	zoneLayouts  = []string{"Z07:00", "Z0700", "Z07"}

	ordinal     = regexp.MustCompile(`(\d)(ST|ND|RD|TH)\b`)
	timeMark    = regexp.MustCompile(`(\d)T(\d)`)
	clockSuffix = regexp.MustCompile(` (AM|PM|Z$|[+-]\d)`)
	agePattern  = regexp.MustCompile(`^(\d{1,4}) *(m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?$`)
	yearLast    = regexp.MustCompile(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b`)
)

// Parse reads ISO 8601, and dates that name their month. It refuses 01/02/2027, which is one day in
// the United States and another elsewhere.
func Parse(text string) (Written, error) {
	if instant, err := time.Parse(time.RFC3339, text); err == nil {
		return Written{instant, Instant}, nil
	}
	tidy := tidied(text)
	if yearLast.MatchString(tidy) {
		return Written{}, fmt.Errorf("%s could put the day or the month first. Write the year first, like 2027-01-15", suggest.Quote(text))
	}
	for _, date := range dateLayouts {
		if parsed, err := time.Parse(date, tidy); err == nil {
			return Written{parsed, Day}, nil
		}
		for _, clock := range clockLayouts {
			if parsed, err := time.Parse(date+" "+clock, tidy); err == nil {
				return Written{parsed, WallClock}, nil
			}
			for _, zone := range zoneLayouts {
				if parsed, err := time.Parse(date+" "+clock+zone, tidy); err == nil {
					return Written{parsed, Instant}, nil
				}
			}
		}
	}
	return Written{}, fmt.Errorf("%s is not a date that exists, in a form like 2027-01-15 or 2027-01-15T09:30:00+01:00", suggest.Quote(text))
}

// Age reads a length of time such as 90m, 3h or "2 days ago".
func Age(text string) (age time.Duration, ok bool) {
	match := agePattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, false
	}
	count, _ := strconv.Atoi(match[1]) // the pattern allows only a few digits
	return time.Duration(count) * map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': oneDay, 'w': 7 * oneDay}[match[2][0]], true
}

// TimeOfDay reads a time such as 09:30, 9am or 17, and returns how long after midnight it is.
func TimeOfDay(text string) (time.Duration, error) {
	tidy := tidied(text)
	if tidy == "24:00" || tidy == "24" {
		return oneDay, nil
	}
	for _, layout := range append([]string{"15"}, clockLayouts...) {
		if parsed, err := time.Parse(layout, tidy); err == nil {
			return parsed.Sub(Date(parsed)), nil
		}
	}
	return 0, fmt.Errorf("%s is not a time of day like 09:30", suggest.Quote(text))
}

// tidied removes the differences of spelling that the layouts do not allow for.
func tidied(text string) string {
	text = strings.Join(strings.Fields(strings.ToUpper(strings.ReplaceAll(text, ",", " "))), " ")
	if bare, ok := strings.CutSuffix(text, "UTC"); ok {
		text = bare + "Z"
	}
	text = ordinal.ReplaceAllString(text, "$1")
	text = timeMark.ReplaceAllString(text, "$1 $2")
	return clockSuffix.ReplaceAllString(text, "$1")
}
