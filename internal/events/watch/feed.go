package watch

import (
	"maps"
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// PageSize is how many items a poll sees.
	PageSize = 50
	// maxPages keeps one visit's events well within a queue.
	maxPages = 10
	// maxSkew is how far Coline's clock may be behind the gateway's before a quiet feed loses items.
	maxSkew = 10 * time.Minute
)

// feed is the place reached in a list that grows at its newest end.
type feed struct {
	// All items up to Through have been read, but one after Floor may still turn up late.
	Through time.Time `json:"through,omitzero"`
	Floor   time.Time `json:"floor,omitzero"`
	// Known holds the items that have been dealt with, for as long as they could be taken for news.
	Known map[string]time.Time `json:"known,omitempty"`
	// Cursor and Top are set while a burst is being read: the next page, and the newest item's time.
	Cursor string    `json:"cursor,omitzero"`
	Top    time.Time `json:"top,omitzero"`
}

// page is the times of a page's oldest and newest items, and the cursor of the one before.
type page struct {
	oldest, newest time.Time
	next           string
}

func (f *feed) knows(id string) bool {
	_, known := f.Known[id]
	return known
}

func (f *feed) isNews(id string, at time.Time) bool {
	return !f.knows(id) && at.After(f.Floor)
}

func (f *feed) note(id string, at time.Time) {
	if f.Known == nil {
		f.Known = map[string]time.Time{}
	}
	f.Known[id] = at
}

// catchUp reads pages, from the newest, until it reaches what it has read before. If it is stopped, the
// next visit first finishes the burst.
func (f *feed) catchUp(v *visit, read func(cursor string) (page, error)) error {
	f.Floor, f.Through = when.Latest(f.Floor, v.From), when.Latest(f.Through, v.From)
	resumed := f.Cursor != ""
	for range maxPages {
		p, err := read(f.Cursor)
		if resumed && upstream.HasStatus(err, http.StatusBadRequest) {
			f.Cursor = "" // it has expired; Known keeps a fresh start from repeating anything
		}
		if err != nil {
			return err
		}
		v.Started = !resumed
		f.Top, v.Latest = when.Latest(f.Top, p.newest), when.Latest(v.Latest, p.newest)
		if f.Cursor = p.next; p.next != "" && !p.oldest.Before(f.Through) {
			continue
		}
		f.Through, f.Cursor, f.Top = when.Latest(f.Through, f.Top), "", time.Time{}
		if resumed {
			return ErrUnfinished // for what has arrived meanwhile
		}
		v.Finished = true
		return nil
	}
	return ErrUnfinished
}

// raiseFloor makes old items no news, unless the visit has left something unread.
func (f *feed) raiseFloor(v *visit) {
	if v.Cut || len(v.Failing) > 0 {
		return
	}
	// By the hour, so that a quiet feed is not stored anew at each visit.
	f.Through = when.Latest(f.Through, v.Now.Add(-maxSkew).Truncate(time.Hour))
	f.Floor = when.Latest(f.Floor, f.Through.Add(-overlap))
}

func (f *feed) forgetUpTo(floor time.Time) {
	maps.DeleteFunc(f.Known, func(_ string, at time.Time) bool { return !at.After(floor) })
}
