// Package fanout runs independent calls at the same time, a bounded number at once.
package fanout

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Width is the most calls that [All] and [Each] have in flight.
const Width = 6

// All runs every job and returns the error of the earliest one in the list that failed, so that the
// same input always gets the same message.
func All(jobs ...func() error) error {
	for _, outcome := range Each(jobs, func(job func() error) (struct{}, error) { return struct{}{}, job() }) {
		if outcome.Err != nil {
			return outcome.Err
		}
	}
	return nil
}

// Outcome is what a job gave for one item.
type Outcome[Result any] struct {
	Result Result
	Err    error
}

// Guarded runs a job and makes an error of its panic, which on a goroutine of its own would end the server.
func Guarded[Result any](job func() (Result, error)) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return job()
}

// Catch is [Guarded] for a job that returns nothing.
func Catch(job func()) error {
	_, err := Guarded(func() (struct{}, error) { job(); return struct{}{}, nil })
	return err
}

// Each runs job on every item, [Guarded], and returns the outcomes in the items' order.
func Each[Item, Result any](items []Item, job func(Item) (Result, error)) []Outcome[Result] {
	return EachUpTo(Width, items, job)
}

// EachUpTo is [Each] with another width, for a caller that needs every outcome and has bounded their number.
func EachUpTo[Item, Result any](width int, items []Item, job func(Item) (Result, error)) []Outcome[Result] {
	if len(items) == 0 {
		return nil
	}
	outcomes := make([]Outcome[Result], len(items))
	run := func(i int) {
		outcomes[i].Result, outcomes[i].Err = Guarded(func() (Result, error) { return job(items[i]) })
	}
	if len(items) == 1 {
		run(0)
		return outcomes
	}
	var group errgroup.Group
	group.SetLimit(width)
	for i := range items {
		group.Go(func() error { run(i); return nil })
	}
	_ = group.Wait() // errors are in outcomes
	return outcomes
}

// ErrIfAllFailed returns the first error if no job succeeded, for callers that can use a part.
func ErrIfAllFailed[Result any](outcomes []Outcome[Result]) error {
	if len(outcomes) == 0 || slices.ContainsFunc(outcomes, func(o Outcome[Result]) bool { return o.Err == nil }) {
		return nil
	}
	return outcomes[0].Err
}

// UntilFailure runs job on the items, [Guarded] and up to width at once. It begins no more after one has
// failed, since with a server hanging each would wait in turn.
func UntilFailure[Item any](width int, items []Item, job func(Item) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(width)
	for i := 0; i < len(items) && failed.Err() == nil; i++ {
		group.Go(func() error {
			_, err := Guarded(func() (struct{}, error) { return struct{}{}, job(items[i]) })
			return err
		})
	}
	return group.Wait()
}
