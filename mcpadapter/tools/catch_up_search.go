package tools

import (
	"context"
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
	hitsAtOnce     = 3
	// hitsThatShowOrder would be in order by chance once in 120 times.
	hitsThatShowOrder = 5
)

func (c *catchUp) searchForMentions(ctx context.Context, step catchUpStep) (finishStep, error) {
	page, err := c.call.Coline.Search(ctx, c.workspace, upstream.SearchQuery{
		Words: words.Query("@" + nameOrEmail(c.members[c.me])), Kinds: []upstream.SourceKind{upstream.MessageSource}, Limit: searchPageSize, Cursor: step.Cursor,
	})
	return func() bool {
		for _, hit := range page.Hits {
			if hit.Kind == upstream.MessageSource {
				c.plan.Hits = append(c.plan.Hits, hit.SourceID)
				c.plan.add(catchUpStep{Kind: step.Kind, MessageID: hit.SourceID})
			}
		}
		if page.NextCursor != "" && step.Page+1 < maxSearchPages {
			c.plan.add(catchUpStep{Kind: step.Kind, Cursor: page.NextCursor, Page: step.Page + 1})
		}
		c.plan.MoreHits = page.NextCursor != "" && step.Page+1 == maxSearchPages
		c.reviewHits()
		return true
	}, err
}

func (c *catchUp) noteHit(messageID string, thread upstream.Thread) {
	for _, m := range thread.Messages() {
		if m.ID == messageID {
			c.plan.HitTimes[m.ID] = m.CreatedAt
		}
	}
	c.reviewHits()
}

// reviewHits puts off the hits that come after an old one, and notes whether they can be left unread.
func (c *catchUp) reviewHits() {
	var times []time.Time
	afterOld := map[string]bool{}
	seenOld := false
	for _, id := range c.plan.Hits {
		afterOld[id] = seenOld
		if at, known := c.plan.HitTimes[id]; known {
			times, seenOld = append(times, at), seenOld || at.Before(c.plan.Since)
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
