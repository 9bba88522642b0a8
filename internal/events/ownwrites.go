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

// WriteHook tells a person's watch what they are about to change, before the change can be seen.
func (s *Service) WriteHook() upstream.Hook {
	return upstream.WriteHook(func(ctx context.Context, coline *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
		var finishes []func(upstream.Item, error)
		end := func(outcome upstream.Outcome) {
			for _, finish := range finishes {
				finish(outcome.Created(), outcome.Err)
			}
		}
		for _, write := range r.Writes() {
			finish, err := s.noteWrite(ctx, coline, write)
			if err != nil {
				end(upstream.Outcome{Err: err})
				return nil, err
			}
			if finish != nil {
				finishes = append(finishes, finish)
			}
		}
		return end, nil
	})
}

func (s *Service) noteWrite(ctx context.Context, coline *upstream.Session, write upstream.Write) (finish func(upstream.Item, error), err error) {
	note := watch.Note{Source: watch.SourceOfWrite(write), Begun: s.now()}
	subs, err := s.state.OfPerson(ctx, coline.PersonID())
	subs = slices.DeleteFunc(subs, func(sub *eventstore.Subscription) bool { return !wants(sub, note.Source) })
	i := indexInWorkspace(subs, write.Workspace)
	if i < 0 {
		return nil, err
	}
	watchID, id := subs[i].WatchID(), rand.Text()

	if write.ItemID != "" {
		limited, cancel := context.WithTimeout(ctx, timeoutWithin(ctx, previewTimeout))
		before, after, err := write.Preview(limited, coline)
		cancel()
		if err != nil {
			// A note with a guess could hide a colleague's change.
			return nil, nil //nolint:nilerr // the write must get its own answer
		}
		note.Describe(coline.PersonID(), before, after)
		if err := s.state.SetNote(ctx, watchID, id, &note); err != nil {
			return nil, err
		}
	}
	return func(created upstream.Item, err error) {
		if failure, ok := errors.AsType[*upstream.Error](err); ok && failure.MayHaveApplied {
			return // the note allows for either outcome
		}
		var final *watch.Note
		if err == nil {
			if write.ItemID == "" {
				note.Describe(coline.PersonID(), upstream.Item{}, created)
			}
			note.Applied, final = true, &note
		}
		if err := s.state.SetNote(context.WithoutCancel(ctx), watchID, id, final); err != nil {
			s.log.Warn("the outcome of a write was not noted", zap.Error(err))
		}
	}, nil
}
