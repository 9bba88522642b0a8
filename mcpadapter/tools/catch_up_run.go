package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// maxFailuresNamed bounds the note. More than so many in one call mean that Coline itself is failing.
	maxFailuresNamed = 5
	// stepsAtOnce is also the most reads that are lost when the result fills up.
	stepsAtOnce = 24
	// guessesAtOnce is for reads that may prove needless. So many hits can show the order of a search.
	guessesAtOnce = 6
)

// finishStep puts what a step read into the result and the plan. It is false if the result filled up first,
// and the step has to be taken again.
type finishStep func() bool

// run takes steps, several at once, until none is due or this call can do no more. It fails only if it got nowhere.
func (c *catchUp) run(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok { // what has been read must still be saved and sent
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	var stoppedBy error
	taken, failures := 0, 0
	for stoppedBy == nil && !c.isFull {
		batch := c.nextBatch()
		if len(batch) == 0 {
			break
		}
		var again []catchUpStep
		for i, read := range fanout.EachUpTo(stepsAtOnce, batch, func(step catchUpStep) (finishStep, error) { return c.read(ctx, step) }) {
			switch step, err := batch[i], read.Err; {
			case errors.Is(err, upstream.ErrSignedOut):
				return err
			case err == nil && !read.Result():
				again = append(again, step)
			case toolkit.Forbidden(err):
				step.ConversationID = "" // one sentence for all of them
				c.result.withhold(c.describe(step), err)
			case err == nil, upstream.ItemHidden(err) && (step.ConversationID != "" || step.MessageID != ""):
				taken++ // a public channel that the person has not joined refuses them
			case stopsCatchUp(ctx, step, err), failures == maxFailuresNamed:
				again, stoppedBy = append(again, step), cmp.Or(stoppedBy, err)
			default:
				failures++
				c.result.leaveOut("%s could not be read. %s", c.describe(step), toolkit.Explain(err).Message)
			}
		}
		c.plan.Steps = append(again, c.plan.Steps...)
	}
	if stoppedBy != nil && taken == 0 && !c.isFull {
		return stoppedBy
	}
	if stoppedBy != nil && !toolkit.OutOfReads(stoppedBy) {
		c.result.Note.Add("%s", toolkit.Explain(stoppedBy).Message)
	}
	return nil
}

// stopsCatchUp reports whether a step may work on a later call, while none will on this one.
func stopsCatchUp(ctx context.Context, step catchUpStep, err error) bool {
	// A search counts as a write, so its limit says nothing about the reads.
	return ctx.Err() != nil || toolkit.OutOfReads(err) || upstream.HasStatus(err, http.StatusTooManyRequests) && !step.isSearch()
}

// nextBatch takes out of the plan the steps that can be read now. A step that has to wait keeps its claim to the
// call's reads, so a later kind passes it only if they suffice for both.
func (c *catchUp) nextBatch() (batch []catchUpStep) {
	c.plan.sort()
	unclaimed := c.call.ReadsLeft()
	if unclaimed == 0 {
		return nil
	}
	c.plan.Steps = slices.DeleteFunc(c.plan.Steps, func(step catchUpStep) bool {
		if !c.isDue(step) {
			return false
		}
		if unclaimed--; step.Kind == ownTasks {
			unclaimed -= c.boardCount + fanout.Width
		}
		if len(batch) > 0 && (unclaimed < 0 || len(batch) == stepsAtOnce || c.waitsFor(batch, step)) {
			return false
		}
		batch = append(batch, step)
		return true
	})
	return batch
}

// waitsFor reports whether a batch, which is in order, may make a step needless or should have the room first.
func (c *catchUp) waitsFor(batch []catchUpStep, step catchUpStep) bool {
	first, conversationKind := batch[0], c.conversations[step.ConversationID].Kind
	switch {
	case step.MessageID != "" && slices.ContainsFunc(batch, func(other catchUpStep) bool { return other.MessageID == step.MessageID }):
		return true
	case step.Kind <= ownThread, step.isSearch() && step.Page == 0:
		return false
	case step.Kind == searchHit, step.Kind >= olderPage: // any one of these may make the rest needless
		return first.Kind < step.Kind || len(batch) == guessesAtOnce
	case step.Quiet && c.plan.Stamps[conversationKind] == upstream.StampsUnknown &&
		slices.ContainsFunc(batch, func(other catchUpStep) bool { return c.conversations[other.ConversationID].Kind == conversationKind }):
		return true
	}
	// The first pages show how much of the room mentions and DMs are likely to need.
	return slices.ContainsFunc(batch, func(other catchUpStep) bool { return other.Kind == changedConversation && other.Page == 0 }) ||
		first.Kind <= searchHit && c.room.Left() < fit.RoomTokens*2/3
}

// isDue is false for a step that what has been read makes needless. Later evidence can change that.
func (c *catchUp) isDue(step catchUpStep) bool {
	switch {
	case step.Quiet:
		return c.plan.Stamps[c.conversations[step.ConversationID].Kind] != upstream.StampsFollow
	case step.Kind == olderPage:
		return c.plan.Unexplained[step.ConversationID]
	case step.Kind == searchHit, step.Kind == laterSearchHit:
		return c.needsHit(step)
	case step.Kind >= possibleOwnThread && c.call.Coline.ListsShowThreads():
		return false
	}
	return !c.plan.ThreadsRead[step.MessageID]
}

// read may run beside other steps' reads, so it changes nothing.
func (c *catchUp) read(ctx context.Context, step catchUpStep) (finishStep, error) {
	switch {
	case step.Kind.readsConversation():
		return c.readPage(ctx, step)
	case step.Kind == openInvitations:
		return c.readInvitations(ctx)
	case step.Kind == ownTasks:
		return c.readTasks(ctx, step)
	case step.isSearch():
		return c.searchForMentions(ctx, step)
	}
	return c.readThread(ctx, step)
}

// describe names what a step reads, to begin a sentence.
func (c *catchUp) describe(step catchUpStep) string {
	switch {
	case step.Kind == openInvitations:
		return "Invitations"
	case step.Kind == ownTasks:
		return "Tasks"
	case step.Kind == searchHit, step.Kind == laterSearchHit:
		return "Mentions in older threads"
	case step.ConversationID == "":
		return "Messages"
	}
	return "Messages in " + c.title(c.conversations[step.ConversationID])
}

// describeRest is empty if no step is due.
func (c *catchUp) describeRest() string {
	var rest []string
	pages, threads := 0, 0
	for _, step := range c.plan.Steps {
		switch {
		case !c.isDue(step):
		case step.Kind.readsConversation():
			pages++
		case step.MessageID != "":
			threads++
		case step.Kind == ownTasks && step.Cursor != "":
			rest = append(rest, "tasks on the less likely boards")
		default:
			rest = append(rest, strings.ToLower(c.describe(step)))
		}
	}
	if threads > 0 {
		rest = append(rest, fmt.Sprintf("threads that may have new replies (%d)", threads))
	}
	if pages > 0 {
		rest = slices.Insert(rest, 0, fmt.Sprintf("conversations (%d)", pages))
	}
	return strings.Join(rest, ", ")
}
