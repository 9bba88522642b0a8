package when

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

// zoneNames lists Go's zone database, which package time can open by exact name but cannot list.
//
//go:generate sh -c "names=`unzip -Z1 $GOROOT/lib/time/zoneinfo.zip` && echo \"${DOLLAR}names\" | LC_ALL=C sort -o zones.txt"
//go:embed zones.txt
var zoneNames string

var (
	zonesByKey = indexZones()

	// Offered to someone who typed an abbreviation. Several stand for more than one place.
	usualMeanings = map[string]string{
		"PST PDT PT": "America/Los_Angeles", "MST MDT MT": "America/Denver or America/Phoenix",
		"CST CDT CT": "America/Chicago or Asia/Shanghai", "EST EDT ET": "America/New_York",
		"GMT BST Z": "UTC or Europe/London", "CET CEST": "Europe/Berlin", "EET EEST": "Europe/Athens",
		"IST": "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem", "JST": "Asia/Tokyo", "AEST AEDT": "Australia/Sydney",
	}
)

func indexZones() map[string]func() (*time.Location, error) {
	zones := map[string]func() (*time.Location, error){}
	for name := range strings.FieldsSeq(zoneNames) {
		zones[zoneKey(name)] = sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(name) })
	}
	return zones
}

func zoneKey(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), " ", "_"))
}

// StoredZone opens any name in the IANA database, for a zone that was chosen elsewhere. For any other
// name it returns UTC and false.
func StoredZone(name string) (zone *time.Location, known bool) {
	if load := zonesByKey[zoneKey(name)]; load != nil {
		if zone, err := load(); err == nil {
			return zone, true
		}
	}
	return time.UTC, false
}

// Zone reads an IANA name in any letter case. It refuses abbreviations, even those in the database:
// its EST has no summer time, which is seldom what is meant.
func Zone(typed string) (*time.Location, error) {
	if zone, known := StoredZone(typed); known && (namesPlace(zone.String()) || zone.String() == "UTC") {
		return zone, nil
	}
	problem := suggest.Quote(typed) + " is not an IANA time zone name"
	if nearest := cmp.Or(usualMeaning(typed), nearestZone(typed)); nearest != "" {
		return nil, fmt.Errorf("%s. The nearest is %s", problem, nearest)
	}
	return nil, fmt.Errorf("%s. Use one like Europe/Berlin, America/New_York or UTC", problem)
}

func namesPlace(name string) bool {
	return name != strings.ToUpper(name) && name != "Factory" && name != "Greenwich"
}

func usualMeaning(typed string) string {
	for abbreviations, meaning := range usualMeanings {
		if slices.Contains(strings.Fields(abbreviations), strings.ToUpper(typed)) {
			return meaning
		}
	}
	return ""
}

// nearestZone goes by the city, since that is what tells zones apart and regions are often misplaced.
// It never offers Etc/GMT+2 for GMT+2, whose sign is the opposite.
func nearestZone(typed string) string {
	const shortestCity = 4
	city := path.Base(zoneKey(typed))
	if len(city) < shortestCity || city == "local" {
		return ""
	}
	var names, cities []string
	for name := range strings.FieldsSeq(zoneNames) {
		if strings.Contains(name, "/") && !strings.HasPrefix(name, "Etc/") {
			names, cities = append(names, name), append(cities, path.Base(name))
		}
	}
	if i := slices.Index(cities, suggest.Nearest(city, cities)); i >= 0 {
		return names[i]
	}
	return ""
}
