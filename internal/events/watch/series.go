package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

// series is what shows a change to one occurrence. Its times are Unix seconds.
type series struct {
	// Starts holds each occurrence that starts before Until, with its hashes if they are not the series' own.
	Starts map[int64]FieldHashes `json:"starts,omitempty"`
	Until  int64                 `json:"until,omitzero"`
}

func addSeries(events map[string]seenEvent, occurrences []upstream.Occurrence, until time.Time) {
	for i := range occurrences {
		if event := events[occurrences[i].ID]; occurrences[i].Recurrence.Repeats() && event.Series.Starts == nil {
			event.Series = series{Starts: map[int64]FieldHashes{}, Until: until.Unix()}
			events[occurrences[i].ID] = event
		}
	}
	for i := range occurrences {
		if o, event := &occurrences[i], events[occurrences[i].ID]; event.Series.Starts != nil {
			hashes := eventHashes(&o.EventBasics)
			maps.DeleteFunc(hashes, func(field, value string) bool { return event.Hashes[field] == value })
			event.Series.Starts[o.StartsAt.Unix()] = hashes
		}
	}
}

// changesTo names the fields of an event that others have changed. If they have changed only some of its
// occurrences, it gives the starts of those.
func (v *visit) changesTo(seen, current seenEvent, own ownWrites) (fields []string, starts []int64) {
	if len(own) > 0 || !maps.Equal(seen.Hashes, current.Hashes) {
		return own.byOthers(seen.Hashes, current.Hashes), nil
	}
	from, until := v.Now.Add(-day).Unix(), min(seen.Series.Until, current.Series.Until)
	for _, start := range slices.AppendSeq(slices.Collect(maps.Keys(seen.Series.Starts)), maps.Keys(current.Series.Starts)) {
		was, had := seen.Series.Starts[start]
		is, has := current.Series.Starts[start]
		for field := range current.Hashes {
			if start >= from && start < until && (had != has && field == "time" || had == has && was[field] != is[field]) {
				fields, starts = append(fields, field), append(starts, start)
			}
		}
	}
	slices.Sort(fields)
	slices.Sort(starts)
	return slices.Compact(fields), slices.Compact(starts)
}
