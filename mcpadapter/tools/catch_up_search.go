package tools

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream"
)

// Searching for the person's name is the one way to a mention in an old thread. Hits have no time, and
// their order is not published, so each costs a read until they prove to come newest first.
const (
	maxSearchPages = 4
	searchPageSize = 50
	// hitsThatShowOrder would be in order by chance once in 120 times.
	hitsThatShowOrder = 5

	// originFormat is how the memory holds when a message was posted and, for a reply, under which message.
	// Neither ever changes.
	originFormat = "%d %q"
)

func (c *catchUp) searchForMentions(ctx context.Context, step catchUpStep) (finishStep, error) {
	page, err := c.call.Coline.Search(ctx, c.workspace, upstream.SearchQuery{
		Words: words.Query("@" + nameOrEmail(c.members[c.me])), Kinds: []upstream.SourceKind{upstream.MessageSource}, Limit: searchPageSize, Cursor: step.Cursor,
	})
	ids := convert(where(page.Hits, func(hit upstream.SearchHit) bool { return hit.Kind == upstream.MessageSource }), sourceID)
	origins := c.memory.recall(ctx, convert(ids, func(id string) string { return fingerprint(c.workspace, id) })...)
	return func() bool {
		c.plan.Hits = append(c.plan.Hits, ids...)
		for i, id := range ids {
			var nanoseconds int64
			var rootID string
			_, unknown := fmt.Sscanf(origins[i], originFormat, &nanoseconds, &rootID)
			next := catchUpStep{Kind: step.Kind, MessageID: id}
			switch postedAt := time.Unix(0, nanoseconds); {
			case unknown == nil && c.isOld(postedAt):
				c.plan.HitTimes[id] = postedAt
			case rootID != "": // no page will have it, so it need not wait for them
				c.plan.HitTimes[id], next = postedAt, catchUpStep{Kind: ownThread, MessageID: rootID}
			}
			c.plan.add(next)
		}
		if page.NextCursor != "" && step.Page+1 < maxSearchPages {
			c.plan.add(catchUpStep{Kind: step.Kind, Cursor: page.NextCursor, Page: step.Page + 1})
		}
		c.plan.MoreHits = page.NextCursor != "" && step.Page+1 == maxSearchPages
		c.reviewHits()
		return true
	}, err
}

// noteHit records a message that the search gives, or may. Its thread is nil unless that has been read.
func (c *catchUp) noteHit(m upstream.Message, thread *upstream.Thread) {
	if _, known := c.plan.HitTimes[m.ID]; known {
		return
	}
	var rootID string
	if thread != nil && thread.Root.ID != m.ID {
		rootID = thread.Root.ID
	}
	c.plan.HitTimes[m.ID] = m.CreatedAt
	c.memory.learn(fingerprint(c.workspace, m.ID), fmt.Sprintf(originFormat, m.CreatedAt.UnixNano(), rootID))
}

// isOld is false for a mention shortly before since, whose thread may have gone on.
func (c *catchUp) isOld(mentionedAt time.Time) bool {
	return c.plan.Since.Sub(mentionedAt) > liveThreadAge
}

// reviewHits puts off the hits that come after an old one, and notes whether they can be left unread.
func (c *catchUp) reviewHits() {
	var times []time.Time
	afterOld := map[string]bool{}
	seenOld := false
	for _, id := range c.plan.Hits {
		afterOld[id] = seenOld
		if at, known := c.plan.HitTimes[id]; known {
			times, seenOld = append(times, at), seenOld || c.isOld(at)
		}
	}
	c.plan.HitsNewestFirst = len(times) >= hitsThatShowOrder && slices.IsSortedFunc(times, func(a, b time.Time) int { return b.Compare(a) })
	for i, step := range c.plan.Steps {
		if step.Kind == searchHit && (afterOld[step.MessageID] || seenOld && step.isSearch()) {
			c.plan.Steps[i].Kind = laterSearchHit
		}
	}
}

// mayLackMentions reports whether the hits that were never listed could be new.
func (c *catchUp) mayLackMentions() bool {
	reachedOld := slices.ContainsFunc(c.plan.Hits, func(id string) bool {
		at, known := c.plan.HitTimes[id]
		return known && at.Before(c.plan.Since)
	})
	return c.plan.MoreHits && (!c.plan.HitsNewestFirst || !reachedOld)
}

// needsHit is false for one that has been given, or is known to be old.
func (c *catchUp) needsHit(step catchUpStep) bool {
	at, known := c.plan.HitTimes[step.MessageID]
	return !c.plan.Given[step.MessageID] && (!known || !at.Before(c.plan.Since)) && (step.Kind != laterSearchHit || !c.plan.HitsNewestFirst)
}
