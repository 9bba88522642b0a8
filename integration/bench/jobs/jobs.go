// Package jobs measures what people wait for: everyday jobs, each a fixed script of tool calls with a checked
// answer, through the gateway and through a server that has one tool for each REST route.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/fanout"
)

// unlimited lifts Coline's limits, since the jobs follow each other without a pause.
const unlimited = 1_000_000

// Gateway is a running gateway at which one person is signed in.
type Gateway struct {
	URL, Token string
	Stop       func()
}

// Options says what to measure.
type Options struct {
	Size    sandbox.Size
	Latency time.Duration
	// Start returns a gateway that remembers nothing, in front of a Coline that knows Ada by the token.
	Start func(ctx context.Context, colineURL, colineToken string) (Gateway, error)
}

// job is something that a person asks for. It is done twice, cold and then warm.
type job struct {
	name string
	plan func(scene) script
}

// script is a job done both ways. Each gives its answer as a set of facts, which must be those that want gives
// afterwards.
type script struct {
	gateway  func(*assistant) []string
	baseline func(*restAssistant) []string
	want     func() []string
}

// Cost is what one script took.
type Cost struct {
	Calls, Requests, Tokens int
	// Chain is the most requests at Coline that followed one another, and CallChain the most in one tool call.
	Chain, CallChain int
	// Wall is the time of the whole script, and CallWall that of its slowest tool call.
	Wall, CallWall time.Duration
}

// Side is what a job cost one server.
type Side struct{ Cold, Warm Cost }

// Result is one job's costs.
type Result struct {
	Name string
	// HeldOut marks a job that was written after the gateway was tuned to the others.
	HeldOut           bool
	Gateway, Baseline Side
}

// coline is a sandbox behind a meter.
type coline struct {
	*sandbox.Server
	meter  *meter
	server *httptest.Server
}

func newColine(o Options) coline {
	box := sandbox.New(sandbox.Options{URL: "http://127.0.0.1", Size: o.Size, ReadLimit: unlimited, WriteLimit: unlimited})
	m := &meter{next: box, latency: o.Latency}
	return coline{box, m, httptest.NewServer(m)}
}

// Run does every job. Each server has a Coline of its own with the same data, so both make the same changes.
func Run(ctx context.Context, o Options) ([]Result, error) {
	ours, theirs := newColine(o), newColine(o)
	defer ours.server.Close()
	defer theirs.server.Close()
	passThrough := httptest.NewServer(newPassThrough(theirs.server.URL))
	defer passThrough.Close()

	var results []Result
	for i, j := range slices.Concat(tuned, tunedShort, heldOut) {
		result := Result{Name: j.name, HeldOut: i >= len(tuned)+len(tunedShort)}
		gateway, err := o.Start(ctx, ours.server.URL, ours.IssueToken(sandbox.Ada))
		if err != nil {
			return nil, err
		}
		a := &assistant{ctx: ctx, url: gateway.URL, token: gateway.Token, meter: ours.meter}
		result.Gateway, err = j.coldAndWarm(ours, a, func(s script) []string { return s.gateway(a) })
		if gateway.Stop(); err != nil {
			return nil, fmt.Errorf("%q, gateway: %w", j.name, err)
		}
		r := &restAssistant{assistant: assistant{ctx: ctx, url: passThrough.URL, token: theirs.IssueToken(sandbox.Ada), meter: theirs.meter}}
		if result.Baseline, err = j.coldAndWarm(theirs, &r.assistant, func(s script) []string { return s.baseline(r) }); err != nil {
			return nil, fmt.Errorf("%q, baseline: %w", j.name, err)
		}
		results = append(results, result)
	}
	return results, nil
}

func (j job) coldAndWarm(c coline, a *assistant, do func(script) []string) (side Side, err error) {
	for round, cost := range []*Cost{&side.Cold, &side.Warm} {
		s := j.plan(scene{c.View(sandbox.Acme, sandbox.Ada), c.Server, round})
		var answer []string
		a.cost = Cost{}
		c.meter.reset()
		start := time.Now()
		// A script that goes on from a failed call may index an empty reply.
		crash := fanout.Catch(func() { answer = do(s) })
		a.cost.Wall = time.Since(start)
		a.cost.Requests, a.cost.Chain = c.meter.read()
		if err := errors.Join(a.err, crash); err != nil {
			return side, err
		}
		if err := sameFacts(answer, s.want()); err != nil {
			return side, err
		}
		*cost = a.cost
	}
	return side, nil
}

func sameFacts(got, want []string) error {
	got, want = slices.Compact(slices.Sorted(slices.Values(got))), slices.Compact(slices.Sorted(slices.Values(want)))
	if len(want) == 0 {
		return errors.New("the sandbox holds no answer to check against")
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("the answer lacks %.100q and should not have %.100q", without(want, got), without(got, want))
	}
	return nil
}

func without(all, some []string) []string {
	return where(all, func(fact string) bool { return !slices.Contains(some, fact) })
}

func where[T any](all []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !holds(item) })
}

func each[T, U any](all []T, convert func(T) U) (converted []U) {
	for _, item := range all {
		converted = append(converted, convert(item))
	}
	return converted
}
