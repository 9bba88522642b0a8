package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/upstream"
)

// overlap is how much older than the newest item another may be when Coline first shows it.
const overlap = 5 * time.Minute

// maxLookups keeps a visit within one minute's budget.
const maxLookups = 10

// ErrUnfinished means that a visit stopped at its limit of reads, and the next will go on from there.
var ErrUnfinished = errors.New("the source has more to read")

// Request asks for one visit to a source.
type Request struct {
	Coline    *upstream.Session
	Workspace upstream.Workspace
	Source    Source
	Interest  Interest
	// Nothing before From is news.
	From, Now time.Time
	// Interval is the time between polls.
	Interval time.Duration

	// Stamp is the source's updatedAt in its directory.
	Stamp time.Time

	// What Hints name is read beside the Parts.
	Parts
	Hints []Hint
	// Baseline means that a subscription has begun since the last visit, and goes by what this one sees.
	Baseline bool
	// Notes gives the person's own writes to the source. It is called after Coline has been read.
	Notes func(context.Context) ([]Note, error)
}

// Parts says what to read of a source.
type Parts struct {
	// List asks for its list, and Own for the list of the person's own tasks on a board.
	List, Own bool
	// Threads is the most reads to spend on finding replies.
	Threads int
}

// Memory is what one visit leaves for the next.
type Memory struct {
	// Seen is the person's own. Followed is shared by all who watch the source.
	Seen, Followed []byte
	// Failing holds the items that Coline has failed to show.
	Failing map[string]RetryState
}

// Result is what a visit found. Its parts agree with each other even after an error.
type Result struct {
	Memory
	Changes []Change
	// Sightings are the items that were seen. Those that are new to the source's audience become its hints.
	Sightings []Hint
	// StampsRead are those of the threads that were read, which nobody else need read for them.
	StampsRead []Hint
	// Listed holds the sources in a directory.
	Listed map[Source]Listing

	// Started means that the list was read from its start, and Finished that it was read to its end.
	Started, Finished bool
	Extent
	// OwnRead means that the person's own tasks were listed, and OwnCut that Coline may have left some out.
	OwnRead, OwnCut bool
	// Lost means that an item has gone, and that Coline does not say whether it was deleted or hidden.
	Lost bool
	// Latest is when the list's newest item is from, if Coline says.
	Latest time.Time
	// Unread holds the targets of hints that are still to be read.
	Unread []string
	// Compared holds the items whose notes have been used. If it is nil, a finished list has used all.
	Compared map[string]bool
	// ThreadsDue is when a followed thread next is, or zero if none is followed.
	ThreadsDue time.Time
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
	// SinceLastVisit means that this is all that is known of when it happened.
	SinceLastVisit bool
	Data           any
}

type visit struct {
	Request
	Result
	// wanted holds the items that this visit had reason to read.
	wanted map[string]bool
}

// Visit reads a source, and compares it with what was remembered.
func Visit(ctx context.Context, request Request, remembered Memory) (Result, error) {
	v := visit{Request: request, Result: Result{Memory: remembered}, wanted: map[string]bool{}}
	v.Failing = map[string]RetryState{}
	maps.Copy(v.Failing, remembered.Failing)
	for _, hint := range request.Hints {
		if hint.Target() == "" {
			v.List = true
		} else if !slices.Contains(v.Unread, hint.Target()) {
			v.Unread = append(v.Unread, hint.Target())
		}
	}
	read := v.Source.family().read
	if v.Source.IsDirectory() {
		read, v.Listed = v.Source.family().list, map[Source]Listing{}
	}
	err := read(&v, ctx)
	if err == nil {
		maps.DeleteFunc(v.Failing, func(id string, _ RetryState) bool { return !v.wanted[id] })
	}
	return v.Result, err
}

// remembering hands read the state that it left last time, and keeps what it makes of it.
func remembering[State any](read func(*visit, context.Context, *State) error) func(*visit, context.Context) error {
	return func(v *visit, ctx context.Context) error {
		return editJSON(&v.Seen, func(state *State) error { return read(v, ctx, state) })
	}
}

func editJSON[State any](encoded *[]byte, edit func(*State) error) (err error) {
	var state State
	if len(*encoded) > 0 {
		if err := json.Unmarshal(*encoded, &state); err != nil {
			return err
		}
	}
	editErr := edit(&state)
	*encoded, err = json.Marshal(&state, json.Deterministic(true))
	return errors.Join(editErr, err)
}

// hintOn returns the first hint that has a target.
func (v *visit) hintOn(target string) (hint Hint) {
	if i := slices.IndexFunc(v.Hints, func(h Hint) bool { return h.Target() == target }); i >= 0 {
		return v.Hints[i]
	}
	return hint
}

// lookUp reads those of Unread that are not yet accounted for. Each leaves Unread once it is read, so that
// more of them than one budget allows are not read over and over.
func (v *visit) lookUp(accountedFor func(id string) bool, read func(id string) error) error {
	for most := maxLookups; ; {
		v.Unread = slices.DeleteFunc(v.Unread, accountedFor)
		i := slices.IndexFunc(v.Unread, func(id string) bool { return !v.wanted[id] })
		if i < 0 || most == 0 {
			return nil
		}
		id := v.Unread[i]
		done, err := v.readItem(id, read)
		if err != nil {
			return err
		}
		if done {
			v.Unread, most = slices.DeleteFunc(v.Unread, func(item string) bool { return item == id }), most-1
		}
	}
}
