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

// A conversation's list may leave out replies, and does not say which messages have any. So the threads of
// its latest messages are followed: read in turn, a few at each visit.
const (
	maxThreads     = 20
	maxThreadReads = 4
	// A thread is followed for threadLife after its last message.
	threadLife = 7 * day
	// headStart keeps a thread that is likely to go on from being pushed out by a run of other messages.
	headStart = day
	// A thread is due after a quarter of the time for which it has been quiet, within these bounds.
	minThreadPause, maxThreadPause = time.Minute, 30 * time.Minute
	// While there are reads to spare, it is due at every visit for liveFor after its last message.
	liveFor = time.Hour
)

type followedThread struct {
	// Active is the time of its last message.
	Active time.Time `json:"active"`
	// Read is the time of its first message until it has been read.
	Read time.Time `json:"read"`
	// No reply before Floor is news.
	Floor time.Time `json:"floor"`
	// Likely means that it has replies, or that the person wrote or is mentioned in its first message.
	Likely bool `json:"likely,omitzero"`
}

func (t followedThread) rank() time.Time {
	if t.Likely {
		return t.Active.Add(headStart)
	}
	return t.Active
}

// lateness reaches 1 when a thread is due.
func (v *Visit) lateness(t followedThread) float64 {
	quiet := v.Now.Sub(t.Active)
	pause := min(max(quiet/4, minThreadPause), maxThreadPause)
	if quiet < liveFor && v.SpareReads > 0 {
		pause = min(pause, v.Interval)
	}
	return v.Now.Sub(t.Read).Seconds() / pause.Seconds()
}

// threadItem is a thread's name among the items that are set aside.
func threadItem(id string) string {
	return id + "/thread"
}

// threadsBy lists the ids of the threads' first messages, the greatest first.
func (c *conversationState) threadsBy(compare func(a, b followedThread) int) []string {
	return slices.SortedFunc(maps.Keys(c.Threads), func(a, b string) int {
		return cmp.Or(compare(c.Threads[b], c.Threads[a]), cmp.Compare(a, b))
	})
}

// follow adds the threads of listed messages, and keeps the best of all.
func (v *Visit) follow(c *conversationState, messages []upstream.Message) {
	if c.Threads == nil {
		c.Threads = map[string]followedThread{}
	}
	// Known holds each reply since the feed's floor that was reported, so a thread that comes back repeats none.
	me, floor := v.Coline.PersonID(), when.Latest(c.Floor, c.ThreadsFrom)
	for _, m := range messages {
		if _, followed := c.Threads[m.ID]; !followed && (!c.TookOld || v.Now.Sub(m.CreatedAt) <= threadLife) {
			c.Threads[m.ID] = followedThread{Active: m.CreatedAt, Read: m.CreatedAt, Floor: floor, Likely: m.AuthorID == me || mentions(m, me)}
		}
	}
	c.TookOld = true
	// Only a reading shows that a thread has ended.
	maps.DeleteFunc(c.Threads, func(id string, t followedThread) bool {
		return t.Read.Sub(t.Active) > threadLife && v.SetAside[threadItem(id)].Since.IsZero()
	})
	for i, id := range c.threadsBy(func(a, b followedThread) int { return a.rank().Compare(b.rank()) }) {
		if i >= maxThreads {
			delete(c.Threads, id)
		}
	}
}

// readThreads reads the threads that are most overdue: as many as there are reads to spare, or else one.
func (v *Visit) readThreads(ctx context.Context, c *conversationState) error {
	for i, id := range c.threadsBy(func(a, b followedThread) int { return cmp.Compare(v.lateness(a), v.lateness(b)) }) {
		item, thread := threadItem(id), c.Threads[id]
		v.wanted[item] = true // a setback stands until the thread's next turn
		if v.Urgent || v.lateness(thread) < 1 || i >= min(max(v.SpareReads, 1), maxThreadReads) {
			continue
		}
		if _, err := v.readItem(item, func(string) error { return v.readThread(ctx, c, id, &thread) }); err != nil {
			return err
		}
		thread.Read = v.Now
		c.Threads[id] = thread
	}
	return nil
}

func (v *Visit) readThread(ctx context.Context, c *conversationState, id string, followed *followedThread) error {
	thread, err := v.Coline.Thread(ctx, v.Workspace.ID, id)
	if upstream.RefusesThread(err) {
		return nil // the message is gone, or is itself a reply
	}
	if err != nil {
		return err
	}
	if err := v.reportMessages(ctx, &c.feed, thread.Replies, thread.Root.ID, when.Latest(followed.Floor, v.From)); err != nil {
		return err
	}
	if count := len(thread.Replies); count > 0 {
		followed.Active, followed.Likely = thread.Replies[count-1].CreatedAt, true
	}
	followed.Floor = when.Latest(followed.Floor, v.Now.Add(-maxSkew-overlap))
	return nil
}

// lowestFloor is the moment before which no message is news, whether a list or a thread shows it.
func (c *conversationState) lowestFloor() time.Time {
	lowest := c.Floor
	for _, thread := range c.Threads {
		if thread.Floor.Before(lowest) {
			lowest = thread.Floor
		}
	}
	return lowest
}
