package grant

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	endWidth = 32
	// revokePatience is how long an operator waits for Coline before being told how things stand.
	revokePatience = 20 * time.Second
)

// Ended says what became of the grants that an operator ended.
type Ended struct {
	Connections int `json:"connections"`
	// SignIns is the sum of the next four.
	SignIns int `json:"sign_ins"`
	Revoked int `json:"revoked_at_coline"`
	// Revoking are left to the background.
	Revoking   int `json:"still_revoking"`
	NotRevoked int `json:"not_revoked"`
	// Unreadable are sealed under a key that the gateway lacks, and so cannot be revoked at Coline.
	Unreadable int `json:"unreadable"`
	// Unreplicated is set if a Valkey replica did not confirm.
	Unreplicated bool `json:"unreplicated"`
}

// EndSelected ends the grants that a filter selects, though the caller leaves. All are deleted before
// anything slow is begun. With an error, the result counts those that did end.
func (s *Store) EndSelected(ctx context.Context, filter Filter) (Ended, error) {
	ctx = context.WithoutCancel(ctx)
	grants, err := s.removeSelected(ctx, filter)
	people, agents := map[string]bool{}, map[string]ref{}
	if filter.PersonID != "" {
		people[filter.PersonID] = true // a repeat finishes what a failed run left
	}
	for _, g := range grants {
		people[g.personID], agents[g.agent] = true, g.ref
	}
	revocations := s.revokeAll(ctx, grants)
	err = cmp.Or(err, inParallel(slices.Collect(maps.Keys(people)), func(personID string) error { return s.afterEnd(ctx, personID) }))
	unconfirmed := inParallel(slices.Collect(maps.Values(agents)), func(r ref) error { return s.valkey.AwaitReplicas(ctx, s.slotKey(r)) })

	ended := revocations()
	ended.Connections, ended.Unreplicated = len(agents), unconfirmed != nil
	s.log.Info("an operator ended connections", zap.String("person", filter.PersonID), zap.String("client", filter.ClientID),
		zap.Any("ended", ended), zap.Error(err))
	return ended, err
}

func (s *Store) removeSelected(ctx context.Context, filter Filter) (removed []endedGrant, err error) {
	var mu sync.Mutex
	err = s.eachSelected(ctx, filter, func(grants []listedGrant) error {
		return inParallel(grants, func(g listedGrant) error {
			ended, err := s.remove(ctx, g.ref, "an operator ended it")
			if errors.Is(err, store.ErrNotFound) {
				return nil
			}
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				removed = append(removed, ended)
			}
			return err
		})
	})
	return removed, err
}

// revokeAll begins to revoke at Coline. The function that it returns waits a while, and counts.
func (s *Store) revokeAll(ctx context.Context, grants []endedGrant) func() Ended {
	var mu sync.Mutex
	tally, done := Ended{SignIns: len(grants), Revoking: len(grants)}, make(chan struct{})
	s.detached.Go(func() {
		defer close(done)
		_ = inParallel(grants, func(g endedGrant) error { // failures are counted
			outcome := &tally.NotRevoked
			if token, err := s.open(g.ref, fieldColineRefresh, g.sealedRefresh); err != nil {
				outcome = &tally.Unreadable
			} else if s.revokeOnce(ctx, string(token)) == nil || s.revokeAgain(ctx, string(token)) {
				outcome = &tally.Revoked
			}
			mu.Lock()
			defer mu.Unlock()
			*outcome++
			tally.Revoking--
			return nil
		})
	})
	return func() Ended {
		select {
		case <-done:
		case <-time.After(revokePatience):
		}
		mu.Lock()
		defer mu.Unlock()
		return tally
	}
}

// inParallel begins no more work after a failure, since with Valkey hanging each would wait in turn.
func inParallel[T any](items []T, work func(T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(endWidth)
	for i := 0; i < len(items) && failed.Err() == nil; i++ {
		item := items[i]
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}
