package events

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/upstream"
)

// visit does one job: it reads a source as the person, queues their events, and hints the rest of its audience.
func (t *turn) visit(ctx context.Context, job schedule.Job) error {
	source, need := job.Source, t.need(job.Source)
	remembered, err := t.state.Memory(ctx, t.Watch, source)
	if err != nil {
		return err
	}
	request := watch.Request{
		Coline: t.reader(t.access, t.ID, job.Lane, t.Plan[source].Reads(job.Parts)), Workspace: t.workspace, Source: source, Interest: need.interest,
		From: t.from(source), Now: t.began, Interval: time.Duration(t.settings.PollInterval),
		Stamp: t.Plan[source].Stamp, Parts: job.Parts, Hints: t.hintsOn(source), Baseline: t.awaitsBaseline(source, need),
		Notes: func(ctx context.Context) ([]watch.Note, error) { return t.notesOn(ctx, source) },
	}
	request.List = request.List || t.Plan[source].Hidden
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	result, readErr := watch.Visit(limited, request, remembered)
	cancel()
	if err := t.endsTurn(ctx, request.Coline, readErr); err != nil {
		return err
	}

	// Once its events are queued the watch must advance, or they would be found again.
	ctx = context.WithoutCancel(ctx)
	if err := errors.Join(t.report(ctx, source, result.Changes), t.noteWebhooks(ctx, source, request.Hints)); err != nil {
		return err
	}
	if err := t.shareSightings(ctx, source, result.Sightings, request.From); err != nil {
		return err
	}
	if err := t.confirmSightings(ctx, source, result.StampsRead); err != nil {
		return err
	}
	t.recordResult(source, &result, t.now())
	if !bytes.Equal(result.Seen, remembered.Seen) {
		t.unsaved.Seen = map[watch.Source][]byte{source: result.Seen}
	}
	record := eventstore.Turn{GiveUp: t.recordOutcome(ctx, job, readErr), ThreadsDue: result.ThreadsDue, Finished: result.Finished, Partial: result.Partial()}
	// A poll that was broken off is still due, for whoever has a budget.
	if result.Started && !record.GiveUp && (result.Finished || errors.Is(readErr, watch.ErrUnfinished)) {
		record.Polled = t.began
	}
	if !bytes.Equal(result.Followed, remembered.Followed) || !result.ThreadsDue.Equal(t.shared.Polls[source].ThreadsDue) {
		record.Followed = result.Followed
	}
	if err := t.recordTurn(ctx, source, record); err != nil {
		return err
	}
	return t.save(ctx)
}

// recordOutcome notes how a job's reading ended, and reports whether another watch should poll in its place.
func (t *turn) recordOutcome(ctx context.Context, job schedule.Job, err error) (giveUp bool) {
	progress := t.edit(job.Source)
	switch until := t.postponement(ctx, t.ID, err); {
	case !until.IsZero():
		t.blocked[job.Lane] = until
	case errors.Is(err, watch.ErrUnfinished):
		progress.Tried, progress.Fault, progress.ReadSoon = t.began, "", true
	case err == nil:
		progress.Fault = ""
	case watch.Hidden(err):
		t.recordHidden(job.Source)
	default:
		if giveUp = true; progress.Fault == "" {
			t.log.Warn("a watch cannot read from Coline", zap.String("watch", t.ID), zap.String("source", string(job.Source)), zap.Error(err))
		}
		progress.Tried, progress.Fault = t.began, faultOf(err)
	}
	return giveUp
}

func faultOf(err error) string {
	if failure, ok := errors.AsType[*upstream.Error](err); ok {
		return failure.Route.Name + ": " + string(failure.Fault)
	}
	return "a fault in the gateway"
}

// noteWebhooks records which kinds of change webhooks have brought. Only a watch knows a channel's kind.
func (t *turn) noteWebhooks(ctx context.Context, source watch.Source, hints []watch.Hint) error {
	for _, hint := range hints {
		kind, at := watch.KindOfChange(source, t.Plan[source].Listing, hint.Created), cmp.Or(hint.At, hint.Queued)
		if hint.Webhook && at.After(t.shared.Webhooks[kind].Heard) {
			if err := t.state.NoteWebhook(ctx, t.ID, kind, at); err != nil {
				return err
			}
			t.shared.Webhooks[kind] = schedule.Webhooks{Heard: at}
		}
	}
	return nil
}

// notesOn counts a write as applied only if it was before the turn began, and so before Coline was read.
func (t *turn) notesOn(ctx context.Context, source watch.Source) (notes []watch.Note, err error) {
	if err := t.awaitPassing(ctx, t.ID, source); err != nil {
		return nil, err
	}
	current, err := t.state.Notes(ctx, t.ID)
	for id, note := range current {
		if note.Source == source {
			note.Applied = t.Notes[id].Applied
			notes = append(notes, note)
		}
	}
	return notes, err
}

// report queues a visit's changes for the subscriptions that were there when each happened.
func (t *turn) report(ctx context.Context, source watch.Source, found []watch.Change) error {
	if len(found) == 0 {
		return nil
	}
	slices.SortStableFunc(found, func(a, b watch.Change) int { return a.At.Compare(b.At) })
	for _, sub := range t.Subscriptions {
		changes := slices.DeleteFunc(slices.Clone(found), func(change watch.Change) bool {
			wanted := change.Event.Name == sub.Event && (sub.Filter == "" || sub.Filter == change.Filter)
			return !wanted || !change.At.After(sub.Since) && (!change.SinceLastVisit || sub.Serial > t.Plan[source].Covers)
		})
		if len(changes) > 0 {
			if err := t.enqueue(ctx, sub, source, changes); err != nil {
				return err
			}
		}
	}
	return t.measureQueues(ctx)
}
