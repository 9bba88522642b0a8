package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// saveProfile has a run of its own, since profiling costs CPU.
func (b *bench) saveProfile(ctx context.Context, trials []*trial) error {
	first := slices.IndexFunc(trials, func(t *trial) bool { return t.work != idle && (t.stack == gateway || t.stack == gatewayAudit) })
	if first < 0 {
		return errors.New("choose a gateway stack, and work with calls")
	}
	t, duration := trials[first], max(b.duration.Round(time.Second), time.Second)
	log.Printf("profiling %s, %s", t.work.name, t.label)
	s, err := b.start(ctx, t.stack, t.grants)
	if err != nil {
		return err
	}
	defer s.stop()
	l, err := b.warmUp(ctx, s, t)
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := l.run(ctx, t.warm, duration, maxCalls)
		return err
	})
	for kind, file := range map[string]string{"profile": b.profile, "allocs": b.profile + ".allocs"} {
		group.Go(func() error {
			return download(ctx, fmt.Sprintf("http://%s/debug/pprof/%s?seconds=%.0f", s.adminAddress, kind, duration.Seconds()), file)
		})
	}
	return group.Wait()
}

func download(ctx context.Context, target, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if err := fetch(request, &body); err != nil {
		return err
	}
	return os.WriteFile(file, body.Bytes(), 0o600)
}
