package events

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// turnTime is how long a hint that comes during a turn waits behind polls.
	turnTime = time.Second
	// maxPlacings in a turn leave a budget for reading what has been placed.
	maxPlacings = 4
)

// errLeft means that the person is no longer in the workspace.
var errLeft = errors.New("the person has left the workspace")

// turn is one replica's work on one watch: it does each job that is due, as far as the budget goes.
type turn struct {
	*Service
	plan
	access    *grant.Access
	workspace upstream.Workspace

	// blocked holds, for each lane that has run out of reads, until when.
	blocked map[schedule.Lane]time.Time
	// crowded subscriptions have queues that their sources wait for.
	crowded []*eventstore.Subscription
}

// takeTurn returns when the watch is next due.
func (s *Service) takeTurn(ctx context.Context, id string) (next time.Time, err error) {
	t := turn{Service: s, plan: plan{began: s.now()}, blocked: map[schedule.Lane]time.Time{}}
	if t.Watch, err = s.state.Watch(ctx, id); err != nil {
		return time.Time{}, err
	}
	kept, err := s.keepLive(ctx, t.Subscriptions)
	if err != nil {
		return time.Time{}, err
	}
	t.Subscriptions, t.access = kept.subs, kept.access
	if t.shared, err = s.state.Shared(ctx, t.Watch, t.began); err != nil {
		return time.Time{}, err
	}
	if t.access == nil {
		if err := t.save(ctx); err != nil { // it leaves every audience
			return time.Time{}, err
		}
		return time.Time{}, s.state.Forget(ctx, id)
	}
	if s.settings.AppWebhookSecret == "" {
		clear(t.shared.Webhooks)
	}
	newest := t.Subscriptions[len(t.Subscriptions)-1]
	t.workspace, t.personID = upstream.Workspace{ID: newest.WorkspaceID, Slug: newest.WorkspaceSlug}, newest.PersonID

	switch next, err = t.run(ctx); {
	case errors.Is(err, errLeft):
		return time.Time{}, s.endForDeparture(ctx, id, t.began)
	case errors.Is(err, upstream.ErrSignedOut), errors.Is(err, eventstore.ErrConflict):
		return s.now(), nil // another grant may still be live
	}
	return next, err
}

func (t *turn) run(ctx context.Context) (next time.Time, err error) {
	started := time.Now()
	t.tidy()
	placeAgain, err := t.placeHints(ctx)
	if err != nil {
		return next, err
	}
	if err := errors.Join(t.save(ctx), t.measureQueues(ctx)); err != nil {
		return next, err
	}
	type task struct {
		source watch.Source
		lane   schedule.Lane
		parts  watch.Parts
	}
	for done := map[task]bool{}; ; {
		input := t.scheduleInput()
		jobs := schedule.Plan(input)
		i := slices.IndexFunc(jobs, func(job schedule.Job) bool {
			return !job.Due.After(t.began) && t.blocked[job.Lane].IsZero() && !done[task{job.Source, job.Lane, job.Parts}]
		})
		if overtime := time.Since(started) > turnTime && len(done) > 0; i < 0 || overtime {
			return t.nextTurn(jobs, placeAgain), t.finish(ctx, input, i < 0)
		}
		done[task{jobs[i].Source, jobs[i].Lane, jobs[i].Parts}] = true
		if err := t.visit(ctx, jobs[i]); err != nil {
			return next, err
		}
	}
}

func (t *turn) scheduleInput() schedule.Watch {
	coline := t.coline.As(t.personID, t.access)
	return schedule.Watch{
		ID: t.ID, Now: t.began, Interval: time.Duration(t.settings.PollInterval), Budget: t.settings.BackgroundReads, HintReads: t.shared.HintReads,
		PollsResume: t.blocked[schedule.Polls], ListsShowReplies: coline.ListsShowThreads(), DirectoriesShowReplies: coline.DirectoriesShowReplies(),
		Sources: t.sources(t.waitsForRoom, t.isServed),
	}
}

// isServed is false while Coline is known not to serve the routes that a source needs.
func (t *turn) isServed(source watch.Source) bool {
	return t.availability.Serves(source.Operation())
}

// nextTurn is within an interval, so that a watch notices in time that it is its turn to poll.
func (t *turn) nextTurn(jobs []schedule.Job, placeAgain time.Time) time.Time {
	times := []time.Time{t.began.Add(time.Duration(t.settings.PollInterval))}
	for _, sub := range t.Subscriptions {
		times = append(times, sub.Expires)
	}
	for _, job := range jobs {
		times = append(times, slices.MaxFunc([]time.Time{job.Due, t.blocked[job.Lane], t.began}, time.Time.Compare))
	}
	if len(t.crowded) > 0 {
		times = append(times, t.began.Add(crowdingPause))
	}
	if !placeAgain.IsZero() {
		times = append(times, placeAgain)
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// endsTurn returns a read's error if it concerns more than its source.
func (t *turn) endsTurn(ctx context.Context, coline *upstream.Session, err error) error {
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	switch {
	case err != nil && ctx.Err() != nil, errors.Is(err, upstream.ErrSignedOut):
		return err
	case hasLeft(limited, coline, t.workspace.ID, err):
		return errLeft
	}
	return nil
}

// placeHints finds the conversations of messages that hints name by id alone. It returns when to go on, if
// some wait for that.
func (t *turn) placeHints(ctx context.Context) (again time.Time, err error) {
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	tried, placed := 0, 0
	for id, hint := range t.Hints {
		if hint.Source != watch.Channels {
			continue
		}
		if tried++; tried > maxPlacings {
			if placed > 0 {
				again = t.began
			}
			break
		}
		coline := t.reader(t.access, t.ID, schedule.Hints, 1)
		found, err := watch.Place(limited, coline, t.workspace.ID, hint)
		if err := t.endsTurn(ctx, coline, err); err != nil {
			return again, err
		}
		if again = t.postponement(ctx, t.ID, err); !again.IsZero() {
			break
		}
		if err == nil || watch.Hidden(err) || t.began.Sub(hint.Queued) > watch.SightingLife {
			if placed++; err != nil || !found.Source.IsShared() { // it is hidden, or a comment on something else
				found = watch.Hint{Source: watch.Channels}
			}
			found.Existed = time.Time{}
			t.setHint(id, found)
		}
	}
	t.dropHints(func(hint watch.Hint) bool { return !t.isUseful(hint) })
	return again, nil
}

// save brings the watch's memberships into line with its plan, and stores that. A source is in the stored
// plan for as long as the watch may be in its audience.
func (t *turn) save(ctx context.Context) error {
	var changed []watch.Source
	for source, progress := range t.Plan {
		if interest := t.membership(source); interest != progress.Joined || interest != watch.NoInterest && t.shared.Polls[source].Readers == 0 || t.unwanted(source) {
			changed = append(changed, source)
		}
	}
	if err := t.advance(ctx); err != nil {
		return err
	}
	for _, source := range changed {
		progress := t.edit(source)
		if progress.Joined == watch.NoInterest && !progress.Hidden {
			progress.ReadSoon = true // it has had no hints so far
		}
		if err := t.recordTurn(ctx, source, eventstore.Turn{}); err != nil {
			return err
		}
		if t.unwanted(source) {
			delete(t.Plan, source)
		}
	}
	return t.advance(ctx)
}

func (t *turn) advance(ctx context.Context) error {
	defer func() { t.unsaved = eventstore.Advance{} }()
	return t.state.Advance(ctx, t.Watch, t.unsaved)
}

func (t *turn) recordTurn(ctx context.Context, source watch.Source, record eventstore.Turn) (err error) {
	if !source.IsShared() {
		return nil
	}
	progress := t.edit(source)
	record.Interest, record.Proven = t.membership(source), progress.Covers > 0
	if t.shared.Polls[source], err = t.state.RecordTurn(ctx, t.ID, source, record, t.now()); err != nil {
		return err
	}
	if progress.Joined = record.Interest; record.Polled.IsZero() || !source.HoldsMessages() {
		return nil
	}
	return t.state.SetSourcePlace(ctx, eventstore.Place{WorkspaceID: t.workspace.ID, Source: source})
}

// finish stores each subscription's status. A new one has its first only when nothing more could be read.
func (t *turn) finish(ctx context.Context, input schedule.Watch, idle bool) error {
	statusOf, settled := schedule.Assess(input), true
	for _, sub := range t.Subscriptions {
		for _, source := range startingPoints(sub) {
			settled = settled && (!source.IsDirectory() || t.Plan[source].Covers >= sub.Serial)
		}
		status := statusOf(func(source watch.Source) watch.Interest { return interestOf(sub, source) }, sub.Serial)
		switch {
		case !t.isServed(startingPoints(sub)[0]):
			status = schedule.Status{Degraded: "This Coline does not serve what " + sub.Event + " needs. The subscription is paused until it does."}
		case len(t.Hints) >= eventstore.MaxHints:
			status.Degraded = strings.TrimSpace(status.Degraded + " More is changing than can be read. Thread replies can be missed.")
		}
		if sub.Watched && status != sub.Status.Status || !sub.Watched && idle {
			if err := t.state.MarkWatched(ctx, sub.ID, status); err != nil {
				return err
			}
		}
		if err := t.state.Reseal(ctx, sub); err != nil {
			t.log.Error("a subscription was not resealed; is its key in previous_secret_keys?", logField(sub), zap.Error(err))
		}
	}
	if t.shared.Settled || !settled {
		return nil
	}
	return errors.Join(t.state.SetWorkspacePlace(ctx, t.Subscriptions[len(t.Subscriptions)-1].Terms), t.state.MarkSettled(ctx, t.Watch))
}
