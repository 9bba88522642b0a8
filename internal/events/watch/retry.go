package watch

import (
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// An item that Coline fails to show is tried ever less often, and given up after itemTimeout.
	maxItemPause = time.Hour
	itemTimeout  = 7 * day
)

// RetryState is when Coline first failed to show an item, and when it is next tried.
type RetryState struct {
	Since time.Time `json:"since"`
	Retry time.Time `json:"retry"`
}

// readItem sets aside an item that Coline fails to show, so that it holds up no other. It reports whether
// the item is done with, as one that is hidden is.
func (v *visit) readItem(id string, read func(id string) error) (done bool, err error) {
	v.wanted[id] = true
	retry, failedBefore := v.Failing[id]
	if v.Now.Before(retry.Retry) {
		return false, nil
	}
	if !failedBefore {
		retry.Since = v.Now
	}
	switch err, waited := read(id), v.Now.Sub(retry.Since); {
	case upstream.ItemBroken(err) && waited < itemTimeout:
		retry.Retry = v.Now.Add(min(waited, maxItemPause))
		v.Failing[id] = retry
		return false, nil
	case err == nil, Hidden(err), upstream.ItemBroken(err):
		delete(v.Failing, id)
		return true, nil
	default:
		return false, err
	}
}
