package when

import (
	"strings"
	"testing"
)

func TestEveryListedZoneOpensInAnyLetterCase(t *testing.T) {
	for name := range strings.FieldsSeq(zoneNames) {
		for _, typed := range []string{name, strings.ToUpper(name), " " + strings.ToLower(strings.ReplaceAll(name, "_", " "))} {
			if zone, known := StoredZone(typed); !known || zone.String() != name {
				t.Errorf("%q: got %v, %t", typed, zone, known)
			}
		}
	}
	for typed, want := range map[string]string{"utc": "UTC", "etc/utc": "Etc/UTC", "us/pacific": "US/Pacific", "japan": "Japan", "Etc/GMT+5": "Etc/GMT+5"} {
		if zone, err := Zone(typed); err != nil || zone.String() != want {
			t.Errorf("%q: got %v, %v", typed, zone, err)
		}
	}
}

func TestZoneRefusesAndSuggests(t *testing.T) {
	const noGuess = "Use one like"
	for typed, want := range map[string]string{
		"Europe/Berln": "is Europe/Berlin", "new york": "is America/New_York", "Europe/Tokyo": "is Asia/Tokyo", "America/NewYork": "is America/New_York",
		"PST": "America/Los_Angeles", "est": "America/New_York", "IST": "Asia/Kolkata, Europe/Dublin", "CET": "Europe/Berlin", "GMT": "UTC or Europe/London",
		"Local": noGuess, "": noGuess, "GMT+2": noGuess, "+02:00": noGuess, "EST5EDT": noGuess, "../../etc/passwd": noGuess,
	} {
		if zone, err := Zone(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", typed, zone, err, want)
		}
	}
}

func FuzzZone(f *testing.F) {
	for _, seed := range []string{"europe/berlin", "Local", "PST", "Asia/../UTC", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if zone, err := Zone(typed); err == nil && (zoneKey(zone.String()) != zoneKey(typed) || !strings.Contains(zoneNames, zone.String()+"\n")) {
			t.Fatalf("%q gave %s", typed, zone)
		}
	})
}

func BenchmarkZone(b *testing.B) {
	for _, typed := range []string{"america/new_york", "America/New_Yrok"} {
		b.Run(typed, func(b *testing.B) {
			for b.Loop() {
				_, _ = Zone(typed)
			}
		})
	}
}
