package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/upstream"
)

// overlap is how much older than the newest item another may be when Coline first shows it.
const overlap = 5 * time.Minute

// maxLookups keeps a visit to a board or the calendar within one minute's budget.
const maxLookups = 10

// ErrUnfinished means that a visit stopped at its limit of pages, and the next will go on from there.
var ErrUnfinished = errors.New("the source has more to read")

// Visit is one reading of a source. The fields above the results are the caller's to set.
type Visit struct {
	Coline    *upstream.Session
	Workspace upstream.Workspace
	Source    Source
	// Nothing before From is news.
	From, Now time.Time
	// Interval is the time between routine visits.
	Interval time.Duration
	// Baseline means that a subscription has begun since the last visit, and goes by what this one sees.
	Baseline bool
	// Urgent means that a webhook or a new subscription has asked for the visit, so that it reads only
	// what cannot wait.
	Urgent bool
	// SpareReads is how many it can make beyond its list without delaying another source.
	SpareReads int
	// Items are those that Coline's webhooks have named, and become those still to be looked up.
	Items []string
	// Announced is when those webhooks say that each changed.
	Announced map[string]time.Time
	// SetAside holds the items that Coline has failed to show, and becomes those that it still does.
	SetAside map[string]Setback
	// Notes gives the person's own writes to the source. It is called after Coline has been read.
	Notes func(context.Context) ([]Note, error)
	// Seen is what the last visit left, and becomes what this one leaves.
	Seen []byte

	// The results. Changes and Seen agree with each other even after an error.
	Changes []Change
	// Listed holds the sources in a directory.
	Listed []Source
	// Latest is when the newest message or change is from, if Coline says.
	Latest time.Time
	// Cut means that Coline may have left out part of the list.
	Cut bool

	// wanted holds the items that this visit had reason to read.
	wanted map[string]bool
}

// Change is one occurrence of an event.
type Change struct {
	Event *Definition
	// Key tells it from all others, and is the same if the visit has to be repeated.
	Key string
	// Item is what [Recheck] takes, and Filter the value of a filter that selects it.
	Item, Filter string
	// At is zero if Coline does not say when it happened.
	At time.Time
	// Compared means that it is known only to have happened since the last visit.
	Compared bool
	Data     any
}

// Run reads the source.
func (v *Visit) Run(ctx context.Context) error {
	family := v.Source.family()
	if family.list != nil && v.Source == v.Source.Root() {
		return family.list(v, ctx)
	}
	return family.read(v, ctx)
}

// remembering hands read the state that it left last time, and keeps what it makes of it.
func remembering[State any](read func(*Visit, context.Context, *State) error) func(*Visit, context.Context) error {
	return func(v *Visit, ctx context.Context) error {
		var state State
		if v.Seen != nil {
			if err := json.Unmarshal(v.Seen, &state); err != nil {
				return err
			}
		}
		if v.wanted = map[string]bool{}; v.SetAside == nil {
			v.SetAside = map[string]Setback{}
		}
		readErr := read(v, ctx, &state)
		if readErr == nil {
			v.forgetUnwanted()
		}
		seen, err := json.Marshal(&state, json.Deterministic(true))
		v.Seen = seen
		return errors.Join(readErr, err)
	}
}

// lookUp reads, up to a number, those of Items that are not yet accounted for. Each leaves Items once it is
// read, so that more of them than one budget allows are not read over and over.
func (v *Visit) lookUp(most int, accountedFor func(id string) bool, read func(id string) error) error {
	for {
		v.Items = slices.DeleteFunc(v.Items, accountedFor)
		i := slices.IndexFunc(v.Items, func(id string) bool { return !v.wanted[id] })
		if i < 0 || most == 0 {
			return nil
		}
		id := v.Items[i]
		done, err := v.readItem(id, read)
		if err != nil {
			return err
		}
		if done {
			v.Items, most = slices.DeleteFunc(v.Items, func(item string) bool { return item == id }), most-1
		}
	}
}
