package watch

import (
	"maps"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// An item that Coline fails to show is tried ever less often, and given up after itemPatience.
	maxItemPause = time.Hour
	itemPatience = 7 * day
)

// Setback is when Coline first failed to show an item, and when it is next tried.
type Setback struct {
	Since time.Time `json:"since"`
	Retry time.Time `json:"retry"`
}

// readItem sets aside an item that Coline fails to show, so that it holds up no other. It reports whether
// the item is done with, as one that is hidden is.
func (v *Visit) readItem(id string, read func(id string) error) (done bool, err error) {
	v.wanted[id] = true
	setback, failedBefore := v.SetAside[id]
	if v.Now.Before(setback.Retry) {
		return false, nil
	}
	if !failedBefore {
		setback.Since = v.Now
	}
	switch err, waited := read(id), v.Now.Sub(setback.Since); {
	case upstream.ItemBroken(err) && waited < itemPatience:
		setback.Retry = v.Now.Add(min(waited, maxItemPause))
		v.SetAside[id] = setback
		return false, nil
	case err == nil, Hidden(err), upstream.ItemBroken(err):
		delete(v.SetAside, id)
		return true, nil
	default:
		return false, err
	}
}

// forgetUnwanted follows a whole visit, and drops the setbacks of items that need no reading any more.
func (v *Visit) forgetUnwanted() {
	maps.DeleteFunc(v.SetAside, func(id string, _ Setback) bool { return !v.wanted[id] })
}
