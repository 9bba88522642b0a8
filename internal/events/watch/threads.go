package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/upstream"
)

// A conversation's list may leave out replies, and does not say which messages have any. So its audience
// follows some threads together, and each reply that is found becomes a hint.
const (
	// The threads of the newest messages always have a place, and so do the likeliest of the rest.
	newestThreads, olderThreads = 20, 20
	// A thread is followed for threadLife after its last message.
	threadLife = 7 * day
	// headStart keeps a thread that is likely to go on from being pushed out by a run of other messages.
	headStart = day
	// A thread is due after half of the time for which it has been quiet. Those that have been quiet for
	// coldAfter take turns, one in each coldPause.
	coldAfter, coldPause = time.Hour, 2 * time.Minute
	// Where lists show replies all threads take turns, one in each checkPause, since Coline does not promise it.
	checkPause = 15 * time.Minute
)

type followedThreads struct {
	// Threads are by the ids of their first messages.
	Threads map[string]followedThread `json:"threads,omitempty"`
	// ColdRead is when a cold thread last had its turn.
	ColdRead time.Time `json:"cold_read,omitzero"`
	// TookOld means that messages older than threadLife have had their one chance to be followed.
	TookOld bool `json:"took_old,omitzero"`
	Scan    scan `json:"scan,omitzero"`
}

type followedThread struct {
	// Began is the time of its first message, and Active that of its last.
	Began  time.Time `json:"began"`
	Active time.Time `json:"active"`
	// Read is the time of its first message until it has been read.
	Read time.Time `json:"read"`
	// Likely means that it has replies, or that its first message is a subscriber's or mentions someone.
	Likely bool `json:"likely,omitzero"`
}

func (t followedThread) rank() time.Time {
	if t.Likely {
		return t.Active.Add(headStart)
	}
	return t.Active
}

// threadPace is how long a thread is quiet before it is cold, and the pause between the turns of cold ones.
func (v *visit) threadPace() (quiet, pause time.Duration) {
	if v.Coline.ListsShowThreads() {
		return 0, checkPause
	}
	return coldAfter, coldPause
}

func (t followedThread) due(interval time.Duration) time.Time {
	return t.Read.Add(max(min(t.Read.Sub(t.Active), coldAfter)/2, interval))
}

func (f *followedThreads) nextDue(v *visit) time.Time {
	next := f.Scan.due(v)
	quiet, pause := v.threadPace()
	for _, thread := range f.Threads {
		due := thread.due(v.Interval)
		if when.Latest(due, v.Now).Sub(thread.Active) >= quiet {
			due = when.Latest(due, f.ColdRead.Add(pause))
		}
		if next.IsZero() || due.Before(next) {
			next = due
		}
	}
	return next
}

// sorted lists the ids of the threads' first messages, the greatest first.
func (f *followedThreads) sorted(compare func(a, b followedThread) int) []string {
	return slices.SortedFunc(maps.Keys(f.Threads), func(a, b string) int {
		return cmp.Or(compare(f.Threads[b], f.Threads[a]), cmp.Compare(a, b))
	})
}

func (f *followedThreads) set(id string, thread followedThread) {
	if f.Threads == nil {
		f.Threads = map[string]followedThread{}
	}
	f.Threads[id] = thread
}

// add follows the threads of listed messages, and drops those that lose their places.
func (f *followedThreads) add(v *visit, messages []upstream.Message) {
	for _, m := range messages {
		if _, followed := f.Threads[m.ID]; !followed && (!f.TookOld || v.Now.Sub(m.CreatedAt) <= threadLife) {
			likely := m.AuthorID == v.Coline.PersonID() || len(upstream.Mentioned(m.Content)) > 0
			f.set(m.ID, followedThread{Began: m.CreatedAt, Active: m.CreatedAt, Read: m.CreatedAt, Likely: likely})
		}
	}
	f.TookOld = true
	f.trim()
}

func (f *followedThreads) trim() {
	// Only a reading shows that a thread has ended.
	maps.DeleteFunc(f.Threads, func(_ string, t followedThread) bool { return t.Read.Sub(t.Active) > threadLife })
	if len(f.Threads) <= newestThreads+olderThreads {
		return
	}
	older := f.sorted(func(a, b followedThread) int { return a.Began.Compare(b.Began) })[newestThreads:]
	slices.SortStableFunc(older, func(a, b string) int { return f.Threads[b].rank().Compare(f.Threads[a].rank()) })
	for _, id := range older[olderThreads:] {
		delete(f.Threads, id)
	}
}

// pollThreads reads the threads that are due: live ones first, and then a cold one if it is time.
func (v *visit) pollThreads(ctx context.Context, f *followedThreads) error {
	if v.Threads == 0 {
		return nil
	}
	quiet, pause := v.threadPace()
	// What has waited longest for its age goes first, and the youngest among equals.
	lateness := func(t followedThread) float64 {
		return (v.Now.Sub(t.Read) + time.Second).Seconds() / max(v.Now.Sub(t.Active), time.Second).Seconds()
	}
	var live, cold []string
	for _, id := range f.sorted(func(a, b followedThread) int { return cmp.Compare(lateness(a), lateness(b)) }) {
		switch followed := f.Threads[id]; {
		case followed.due(v.Interval).After(v.Now):
		case v.Now.Sub(followed.Active) < quiet:
			live = append(live, id)
		case len(cold) == 0 || quiet > 0:
			cold = append(cold, id)
		}
	}
	due := slices.Concat(live, cold[:min(len(cold), int(v.Now.Sub(f.ColdRead)/pause))])
	for i, id := range due[:min(len(due), v.Threads)] {
		followed := f.Threads[id]
		switch thread, err := v.Coline.Thread(ctx, v.Workspace.ID, id); {
		case err == nil && thread.Root.ID == id:
			v.sightThread(f, &thread)
		case upstream.ItemBroken(err): // it must neither hold up the others nor be taken to have ended
			followed.Active = when.Latest(followed.Active, v.Now.Add(day-threadLife))
			fallthrough
		case err == nil, upstream.RefusesThread(err): // the message is gone, or is itself a reply
			followed.Read = v.Now
			f.set(id, followed)
		default:
			return err
		}
		if i >= len(live) {
			f.ColdRead = v.Now
		}
	}
	return nil
}

// sightThread notes what a reading of a thread has shown.
func (v *visit) sightThread(f *followedThreads, thread *upstream.Thread) {
	root := thread.Root
	followed := followedThread{Began: root.CreatedAt, Active: root.CreatedAt, Read: v.Now, Likely: f.Threads[root.ID].Likely}
	if count := len(thread.Replies); count > 0 {
		followed.Active, followed.Likely = thread.Replies[count-1].CreatedAt, true
		v.StampsRead = append(v.StampsRead, v.stampOf(root.Message))
	}
	f.set(root.ID, followed)
	f.trim()
	v.sight(thread.Replies, root.ID)
}
