package events

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/upstream"
)

// previewTimeout is how long a write waits for the read before it.
const previewTimeout = 5 * time.Second

// WriteHook makes each write of a tool a hint to the workspace's other subscribers. It also tells the
// person's own watch what they are about to change, before the change can be seen.
func (s *Service) WriteHook() upstream.Hook {
	return upstream.WriteHook(func(ctx context.Context, coline *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
		var notes []*pendingNote
		for _, write := range r.Writes() {
			note, err := s.noteWrite(ctx, coline, write)
			if err != nil {
				s.settleNotes(ctx, notes, upstream.Outcome{Err: err})
				return nil, err
			}
			if note != nil {
				notes = append(notes, note)
			}
		}
		return func(outcome upstream.Outcome) {
			s.settleNotes(ctx, notes, outcome)
			if outcome.Err == nil || mayHaveApplied(outcome) {
				s.announceWrite(context.WithoutCancel(ctx), r, outcome, coline.PersonID())
			}
		}, nil
	})
}

func mayHaveApplied(outcome upstream.Outcome) bool {
	failure, ok := errors.AsType[*upstream.Error](outcome.Err)
	return ok && failure.MayHaveApplied
}

// announceWrite cannot fail the write, which has been made. What is not hinted is left to polling.
func (s *Service) announceWrite(ctx context.Context, r upstream.Request, outcome upstream.Outcome, actorID string) {
	changes := r.Changes(outcome)
	if len(changes) == 0 {
		return
	}
	workspaceID, err := s.state.WorkspaceID(ctx, r.Workspace())
	for _, change := range changes {
		if hint, ok := watch.HintOf(change); ok && workspaceID != "" && err == nil {
			hint.Actor, hint.At = actorID, s.now()
			err = s.announce(ctx, workspaceID, hint)
		}
	}
	s.logLostHint(err)
}

// AnnounceAgentPost takes an outside agent's message, whose workspace only its conversation shows.
func (s *Service) AnnounceAgentPost(ctx context.Context, change upstream.Change) {
	place, err := s.state.Place(ctx, change.ContainerID)
	if hint, ok := watch.HintOf(change); ok && place.Source == hint.Source {
		err = s.announce(ctx, place.WorkspaceID, hint)
	}
	s.logLostHint(err)
}

func (s *Service) logLostHint(err error) {
	if err != nil {
		s.log.Warn("subscribers were not told of a write, and will find it by polling", zap.Error(err))
	}
}

// pendingNote is that of a write whose outcome is not yet known.
type pendingNote struct {
	watch.Note
	personID, watchID, id string
}

// noteFor returns nil unless the person watches what they write to.
func (s *Service) noteFor(ctx context.Context, personID string, write upstream.Write) (*pendingNote, error) {
	source := watch.SourceOfWrite(write)
	subs, err := s.state.OfPerson(ctx, personID)
	subs = slices.DeleteFunc(subs, func(sub *eventstore.Subscription) bool { return !wants(sub, source) })
	i := indexInWorkspace(subs, write.Workspace)
	if i < 0 {
		return nil, err
	}
	return &pendingNote{Note: watch.Note{Source: source, Begun: s.now()}, personID: personID, watchID: subs[i].WatchID(), id: rand.Text()}, nil
}

func (s *Service) noteWrite(ctx context.Context, coline *upstream.Session, write upstream.Write) (*pendingNote, error) {
	note, err := s.noteFor(ctx, coline.PersonID(), write)
	if note == nil || write.ItemID == "" {
		return note, err
	}
	limited, cancel := context.WithTimeout(ctx, timeoutWithin(ctx, previewTimeout))
	defer cancel()
	if before, after, err := write.Preview(limited, coline); err == nil {
		note.Describe(note.personID, before, after)
	} else if note.DescribeBlind(note.personID, write) != nil {
		return nil, nil // the write must get its own answer
	}
	return note, s.state.SetNote(ctx, note.watchID, note.id, &note.Note)
}

func (s *Service) settleNotes(ctx context.Context, notes []*pendingNote, outcome upstream.Outcome) {
	if mayHaveApplied(outcome) {
		return // a note allows for either outcome
	}
	for _, note := range notes {
		var final *watch.Note
		if outcome.Err == nil {
			if note.Item == "" {
				note.Describe(note.personID, upstream.Item{}, outcome.Created())
			}
			note.Applied, final = true, &note.Note
		}
		if err := s.state.SetNote(context.WithoutCancel(ctx), note.watchID, note.id, final); err != nil {
			s.log.Warn("the outcome of a write was not noted", zap.Error(err))
		}
	}
}
