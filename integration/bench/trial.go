package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// trial is one row of a table, with a sample from each round so far.
type trial struct {
	work         work
	stack, label string
	grants       *grantStore
	// warm tokens have all made a call before timing starts. If there are cold ones, they make the
	// timed calls, one each.
	warm, cold []string
	samples    []sample
}

// sample is one measurement. CPU and log are for one call.
type sample struct {
	cpuMicros, valkeyMicros, perSecond, p50Millis, p99Millis, residentMB, privateMB, logBytes float64
}

// plan lists the chosen trials, with those that are compared next to each other.
func (b *bench) plan(ctx context.Context) ([]*trial, error) {
	var trials []*trial
	add := func(w work, stack string) {
		if slices.Contains(b.work, w.name) && slices.Contains(b.stacks, stack) {
			trials = append(trials, &trial{work: w, stack: stack, label: stack, grants: b.usual, warm: b.usual.tokens})
		}
	}
	for _, w := range []work{oneTask, hundredTasks, listTools} {
		for _, stack := range allStacks {
			if w != listTools || stack != reverseProxy {
				add(w, stack)
			}
		}
	}
	if slices.Contains(b.work, manyGrants.name) && slices.Contains(b.stacks, gateway) {
		large, err := b.newGrantStore(ctx, b.grants)
		if err != nil {
			return nil, err
		}
		warm, cold := large.tokens[:b.callingGrants()], large.tokens[b.callingGrants():]
		for _, t := range []*trial{
			{label: fmt.Sprintf("%d stored, all calling", usualGrants), grants: b.usual, warm: b.usual.tokens},
			{label: fmt.Sprintf("%d stored, %d calling", b.grants, len(warm)), grants: large, warm: warm},
			{label: fmt.Sprintf("%d stored, each token new", b.grants), grants: large, warm: warm[:usualGrants], cold: cold},
		} {
			t.work, t.stack = manyGrants, gateway
			trials = append(trials, t)
		}
	}
	add(idle, gateway)
	add(idle, reverseProxy)
	if len(trials) == 0 {
		return nil, errors.New("none of these stacks does any of this work")
	}
	return trials, nil
}

// callingGrants is how many grants of the large store are in steady use.
func (b *bench) callingGrants() int {
	return b.grants / 10
}

// measure adds a sample. The processes are new, so that no work inherits another's heap.
func (b *bench) measure(ctx context.Context, t *trial) error {
	s, err := b.start(ctx, t.stack, t.grants)
	if err != nil {
		return err
	}
	defer s.stop()
	if t.work == idle {
		time.Sleep(min(b.duration, time.Second))
		used, err := usageOf(s.processes...)
		t.samples = append(t.samples, sample{residentMB: float64(used.residentBytes) / 1e6, privateMB: float64(used.privateBytes) / 1e6})
		return err
	}
	l, err := b.warmUp(ctx, s, t)
	if err != nil {
		return err
	}
	tokens, count := t.warm, maxCalls
	if t.cold != nil {
		count = len(t.cold) / b.rounds
		tokens = t.cold[len(t.samples)*count:][:count]
	}

	before, beforeErr := usageOf(s.processes...)
	valkeyBefore, valkeyBeforeErr := usageOf(t.grants.process)
	start := time.Now()
	latencies, loadErr := l.run(ctx, tokens, b.duration, count)
	elapsed := time.Since(start)
	after, afterErr := usageOf(s.processes...)
	valkeyAfter, valkeyAfterErr := usageOf(t.grants.process)
	if loadErr != nil {
		return loadErr
	}
	if err := errors.Join(beforeErr, valkeyBeforeErr, afterErr, valkeyAfterErr); err != nil {
		return err
	}
	made := float64(len(latencies))
	t.samples = append(t.samples, sample{
		cpuMicros:    (after.cpu - before.cpu).Seconds() * 1e6 / made,
		valkeyMicros: (valkeyAfter.cpu - valkeyBefore.cpu).Seconds() * 1e6 / made,
		perSecond:    made / elapsed.Seconds(),
		p50Millis:    latencies[len(latencies)/2].Seconds() * 1e3,
		p99Millis:    latencies[len(latencies)*99/100].Seconds() * 1e3,
		residentMB:   float64(after.residentBytes) / 1e6,
		logBytes:     float64(after.logBytes-before.logBytes) / made,
	})
	return nil
}

// warmUp checks the stack's answer, then opens its connections and grows its heap.
func (b *bench) warmUp(ctx context.Context, s *stack, t *trial) (load, error) {
	if err := s.showLongList(ctx, t.warm[0]); err != nil {
		return load{}, err
	}
	reply, err := s.ask(ctx, t.work, t.warm[0])
	if err == nil {
		err = b.check(t, reply)
	}
	l := load{stack: s, work: t.work, clients: b.clients, checked: reply}
	if err == nil && t.work == manyGrants {
		// Every row makes as many calls as the one with the most tokens needs, so that none is warmer.
		_, err = l.run(ctx, t.warm, time.Minute, b.callingGrants())
	}
	if err == nil {
		_, err = l.run(ctx, t.warm, b.duration/5, maxCalls)
	}
	return l, err
}

func (b *bench) check(t *trial, reply []byte) error {
	if t.stack != reverseProxy {
		return t.work.compare(reply, b.expected[t.work.name])
	}
	if !bytes.Equal(reply, cannedTasks(t.work.tasks)) {
		return fmt.Errorf("the reply differs from the backend's: %.300s", reply)
	}
	return nil
}
