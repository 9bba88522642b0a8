package when

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestParseReadsEachSpelling(t *testing.T) {
	for _, c := range []struct {
		want      string
		precision Precision
		spellings []string
	}{
		{"2027-08-01T00:00:00Z", Day, []string{"2027-08-01", " 2027/8/1\r\n", "2027.08.01", "20270801", "August 1st, 2027", "1 aug 2027"}},
		{"2027-08-01T14:30:00Z", WallClock, []string{"2027-08-01T14:30", "2027-08-01t14:30:00.000", "2027-08-01 2:30 pm", "Aug 1, 2027 2:30:00 PM", "20270801T143000"}},
		{"2027-08-01T14:30:00Z", Instant, []string{"2027-08-01T14:30:00Z", "2027-08-01t14:30z", "2027-08-01 14:30 utc", "20270801T143000Z"}},
		{"2027-08-01T14:00:00-04:00", Instant, []string{"2027-08-01T14:00-04:00", "2027-08-01 14:00:00 -0400", "2027-08-01 2pm -04"}},
	} {
		for _, text := range c.spellings {
			if got, err := Parse(text); err != nil || Format(got.Time) != c.want || got.Precision != c.precision {
				t.Errorf("%q: got %v, %v; want %s with precision %d", text, got, err, c.want, c.precision)
			}
		}
	}
}

func TestParseRefusesWhatItWouldHaveToGuess(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2027": "day or the month first", "1.2.27 10:00": "day or the month first",
		"2027-02-29": "not a date that exists", "2027-01-15T25:00": "not a date", "2027-01-15 9:00 PST": "not a date",
		"tomorrow": "not a date", "Jan 15": "not a date", "": "not a date",
	} {
		if got, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestEverySpellingOfAMomentGivesThatMoment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		moment := time.Unix(random.Int64N(1<<32)/60*60, 0).In(time.FixedZone("", (random.IntN(105)-48)*15*60))
		for _, layout := range []string{time.RFC3339, "2006-01-02 15:04 -0700", "January 2, 2006 3:04 pm -07:00", "20060102T150405Z0700"} {
			if got, err := Parse(moment.Format(layout)); err != nil || !got.Time.Equal(moment) {
				t.Fatalf("%q: got %v, %v", moment.Format(layout), got, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2027-03-14T02:30", "2027-11-07 1:30am", "March 3rd, 2027", "0000-01-01", "9999-12-31T23:59:59-23:59", "1/2/27", "\xff"} {
		f.Add(seed)
	}
	zone, _ := StoredZone("America/New_York")
	f.Fuzz(func(t *testing.T, text string) {
		written, err := Parse(text)
		var moment time.Time
		if err == nil {
			moment, err = written.In(zone)
		}
		if err != nil {
			if message := err.Error(); !utf8.ValidString(message) || len(message) > 1500 {
				t.Fatalf("%q: unusable message %q", text, message)
			}
			return
		}
		if again, err := Parse(Format(moment)); err != nil || again.Precision != Instant || !again.Time.Equal(moment) {
			t.Fatalf("%q is shown as %s, which reads as %v, %v", text, Format(moment), again, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{
		"instant": "2027-01-15T09:30:00+01:00", "wall clock": "2027-01-15T09:30", "words": "15 January 2027 3pm", "junk": strings.Repeat("9 ", 500),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = Parse(text)
			}
		})
	}
}
