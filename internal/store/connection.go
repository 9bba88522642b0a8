package store

import (
	"context"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/fanout"
)

const (
	// redialInterval spares an address that keeps leading to a replica from a new connection for each call.
	redialInterval = 500 * time.Millisecond
	// The pauses after TRYAGAIN double from the first to the last, and add up to about 2.5 seconds.
	firstPause, lastPause = 10 * time.Millisecond, 1280 * time.Millisecond
)

type connection struct {
	valkey.Client
	dialed time.Time
}

// attempt runs commands, and repeats them only after a reply which shows that they did nothing.
func attempt[Reply any](ctx context.Context, s *Store, commands func(valkey.Client) (Reply, error)) (reply Reply, err error) {
	for pause := firstPause; ; pause *= 2 {
		current, err := s.connect(ctx)
		if err != nil {
			return reply, err
		}
		switch reply, err = commands(current.Client); {
		case err == nil:
			return reply, nil
		case valkey.IsValkeyNil(err):
			return reply, ErrNotFound
		case s.closed.Load():
			return reply, unavailable(ErrClosed)
		case pause > lastPause || !s.prepareRetry(ctx, current, err, pause):
			return reply, unavailable(err)
		}
	}
}

func (s *Store) prepareRetry(ctx context.Context, used *connection, err error, pause time.Duration) bool {
	refusal, ok := valkey.IsValkeyErr(err)
	if !ok {
		return false
	}
	switch errorCode(refusal) {
	case "READONLY", "MASTERDOWN": // after a failover, the same address leads to the new primary
		if time.Since(used.dialed) < redialInterval {
			return false
		}
		if s.current.CompareAndSwap(used, nil) {
			used.Close()
		}
		return true
	case "TRYAGAIN": // a cluster is moving the keys' slot
		select {
		case <-time.After(pause):
			return true
		case <-ctx.Done():
		}
	}
	return false
}

func errorCode(refusal *valkey.ValkeyError) string {
	code, _, _ := strings.Cut(refusal.Error(), " ")
	return code
}

// Client returns the connected client, for what Do and Run cannot express. Do not keep it: a failover
// replaces it.
func (s *Store) Client(ctx context.Context) (valkey.Client, error) {
	current, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return current.Client, nil
}

func (s *Store) connect(ctx context.Context) (*connection, error) {
	if current := s.current.Load(); current != nil {
		return current, nil
	}
	select {
	case dialed := <-s.dialing.DoChan("", func() (any, error) { return fanout.Guarded(s.dial) }):
		if dialed.Err != nil {
			return nil, unavailable(dialed.Err)
		}
		return dialed.Val.(*connection), nil
	case <-ctx.Done():
		return nil, unavailable(ctx.Err())
	}
}

func (s *Store) dial() (*connection, error) {
	if current := s.current.Load(); current != nil {
		return current, nil
	}
	if s.closed.Load() {
		return nil, ErrClosed
	}
	client, err := valkey.NewClient(s.options)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Load() {
		client.Close()
		return nil, ErrClosed
	}
	dialed := &connection{Client: client, dialed: time.Now()}
	s.current.Store(dialed)
	return dialed, nil
}

// Close ends the connections. Later commands fail with [ErrUnavailable].
func (s *Store) Close() {
	s.Local.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed.Store(true)
	if current := s.current.Load(); current != nil {
		current.Close()
	}
}
