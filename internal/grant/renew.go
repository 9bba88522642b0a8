package grant

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	colineTimeout = 30 * time.Second
	// leaseLifetime covers takeoverDelay, the request to Coline and storing its answer.
	leaseLifetime = 45 * time.Second
	leasePoll     = 25 * time.Millisecond
	// The holder of a lapsed lease may have a new pair in memory and be waiting for Valkey to come back.
	// takeoverDelay lets its next attempt land before the spent refresh token is tried again.
	takeoverDelay = 3 * time.Second
	saveInterval  = 250 * time.Millisecond
	saveTimeout   = time.Hour
)

// What leaseScript returns.
const (
	leaseBusy = iota
	leaseTaken
	leaseTakenOver
)

var leaseScript = valkey.NewLuaScript(`
if redis.call('EXISTS', KEYS[1]) == 0 then return false end
local now = tonumber(redis.call('TIME')[1])
local held = redis.call('HGET', KEYS[1], 'lease_until')
if held and tonumber(held) > now then return 0 end
redis.call('HSET', KEYS[1], 'lease', ARGV[1], 'lease_until', string.format('%d', now + tonumber(ARGV[2])))
return held and 2 or 1`)

// renew returns a Coline access token other than the rejected one. Coline's refresh token works once,
// so one renewal runs at a time across replicas, and runs to its end though the caller leaves.
func (s *Store) renew(ctx context.Context, r ref, rejected string) (colineAccess, error) {
	done := make(chan singleflight.Result, 1)
	s.detached.Go(func() {
		done <- <-s.renewals.DoChan(r.String()+rejected, func() (any, error) {
			return fanout.Guarded(func() (colineAccess, error) { return s.renewInTurn(context.WithoutCancel(ctx), r, rejected) })
		})
	})
	select {
	case <-ctx.Done():
		return colineAccess{}, ctx.Err()
	case result := <-done:
		if errors.Is(result.Err, store.ErrNotFound) {
			return colineAccess{}, upstream.ErrSignedOut
		}
		return result.Val.(colineAccess), result.Err
	}
}

func (s *Store) renewInTurn(ctx context.Context, r ref, rejected string) (colineAccess, error) {
	owner, release := secret.New(), true
	defer func() {
		if release {
			// A lease that cannot be released lapses.
			_, _ = s.apply(ctx, r, change{guard: fieldLease, expected: owner, set: record{fieldLease: "", fieldLeaseUntil: ""}})
		}
	}()
	// A failure may come after the lease was taken.
	if err := s.takeLease(ctx, r, owner); err != nil {
		return colineAccess{}, err
	}

	rec, err := s.read(ctx, r)
	if err != nil {
		return colineAccess{}, err
	}
	if len(rec) == 0 {
		return colineAccess{}, store.ErrNotFound
	}
	stored, err := s.openColineAccess(r, []byte(rec[fieldColineAccess]))
	if err != nil || stored.token != rejected && !stored.due(s.Now()) {
		return stored, err
	}
	tokens, err := s.refreshAtColine(ctx, r, rec)
	if err != nil {
		return colineAccess{}, err
	}
	release = false // storing the pair does it
	renewed := s.newColineAccess(tokens)
	return renewed, s.keepPair(ctx, r, rec[fieldColineVersion], renewed, tokens.Refresh)
}

func (s *Store) takeLease(ctx context.Context, r ref, owner string) error {
	giveUp := time.Now().Add(leaseLifetime + time.Second)
	for pause := leasePoll; time.Now().Before(giveUp); pause = min(2*pause, saveInterval) {
		state, err := store.Int(s.Store.Run(ctx, leaseScript, []string{s.key(r)}, []string{owner, store.Seconds(leaseLifetime)}))
		if err != nil {
			return err
		}
		switch state {
		case leaseTaken:
			return nil
		case leaseTakenOver:
			time.Sleep(takeoverDelay)
			return nil
		case leaseBusy:
			time.Sleep(pause)
		}
	}
	return errors.New("other replicas keep refreshing this sign-in at Coline")
}

// refreshAtColine ends the grant if, and only if, Coline says that the refresh token is no good.
func (s *Store) refreshAtColine(ctx context.Context, r ref, rec record) (upstream.Tokens, error) {
	refreshToken, err := s.open(r, fieldColineRefresh, []byte(rec[fieldColineRefresh]))
	if err != nil {
		return upstream.Tokens{}, err
	}
	limited, cancel := context.WithTimeout(ctx, colineTimeout)
	defer cancel()
	tokens, err := s.Coline.Refresh(limited, string(refreshToken))
	switch {
	case err == nil:
		return tokens, nil
	case errors.Is(err, upstream.ErrSignedOut):
		return upstream.Tokens{}, s.endSignedOut(ctx, r, rec[fieldColineVersion])
	default:
		s.Log.Error("Coline did not refresh a sign-in; the grant stands", r.logField(), zap.Error(err))
		return upstream.Tokens{}, fmt.Errorf("refreshing the sign-in at Coline: %w", err)
	}
}

// keepPair stores the pair that follows a version. It is the only copy, so until Valkey and its
// replicas have it the attempts go on in the background. One that follows a failover puts it back.
func (s *Store) keepPair(ctx context.Context, r ref, version string, access colineAccess, refreshToken string) error {
	count, _ := strconv.Atoi(version) // colineFields wrote it
	fields := s.colineFields(r, access, refreshToken, count+1)
	fields[fieldLease], fields[fieldLeaseUntil] = "", ""
	save := func() error {
		_, err := s.apply(ctx, r, change{guard: fieldColineVersion, expected: version, set: fields})
		if errors.Is(err, store.ErrNotFound) {
			s.RevokeAtColine(ctx, refreshToken) // the grant ended meanwhile
		}
		if err != nil {
			return err
		}
		return s.Store.RequireReplicas(ctx, s.slotKey(r))
	}

	err := save()
	if !errors.Is(err, store.ErrUnavailable) {
		return err
	}
	s.Log.Warn("Coline's new tokens wait in memory for Valkey", r.logField(), zap.Error(err))
	s.detached.Go(func() {
		for giveUp := time.Now().Add(saveTimeout); errors.Is(err, store.ErrUnavailable); err = fanout.All(save) {
			if errors.Is(err, store.ErrClosed) || time.Now().After(giveUp) {
				s.Log.Error("Coline's new tokens were lost; the person will have to sign in again", r.logField(), zap.Error(err))
				return
			}
			time.Sleep(saveInterval)
		}
	})
	return nil
}
