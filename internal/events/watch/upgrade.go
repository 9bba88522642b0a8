package watch

import (
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
)

// ownThreads migrates a conversation's state from the form in which each person followed threads alone.
// The audience's record starts empty, so it will take every recent reply for new. The person's old floors,
// and the ids that their feed knows, keep those from being sent twice.
type ownThreads struct {
	// Shared is set in every state that has the present form.
	Shared bool `json:"shared,omitzero"`
	// Upgraded is when the state was migrated. It is cleared, with Threads, once no old reply can be hinted.
	Upgraded time.Time `json:"upgraded,omitzero"`
	// No reply before ThreadsFrom is news, unless its thread is among Threads.
	ThreadsFrom time.Time            `json:"threads_from,omitzero"`
	Threads     map[string]ownThread `json:"threads,omitempty"`
}

type ownThread struct {
	Active time.Time `json:"active"`
	Floor  time.Time `json:"floor"`
	Likely bool      `json:"likely,omitzero"`
}

func (c *conversationState) upgrade(v *visit, followed *followedThreads) {
	switch {
	case !c.Shared && len(v.Seen) > 0:
		if c.ThreadsFrom.IsZero() { // it followed none
			c.ThreadsFrom = v.Now
		}
		c.Upgraded, c.ThreadsFrom = v.Now, when.Latest(c.ThreadsFrom, c.Floor)
		for id, own := range c.Threads {
			if _, known := followed.Threads[id]; !known {
				followed.set(id, followedThread{Began: own.Active, Active: own.Active, Read: own.Active, Likely: own.Likely})
			}
		}
	case v.Now.Sub(c.Upgraded) > SightingLife:
		c.Upgraded, c.Threads = time.Time{}, nil
	}
	c.Shared = true
}

func (o *ownThreads) replyFloor(threadID string) time.Time {
	if own, followed := o.Threads[threadID]; followed {
		return own.Floor
	}
	return o.ThreadsFrom
}
