package watch

import (
	"context"
	"errors"
	"slices"

	"github.com/colineapp/coline-gateway/upstream"
)

// family holds all that differs between the sources of one root and those of another.
type family struct {
	// holds is the kind of item that its events give.
	holds upstream.Kind
	// needsBaseline means that changes can be told only by comparing two reads.
	needsBaseline bool

	check   func(ctx context.Context, coline *upstream.Session, workspace, filter string) (Source, error)
	recheck func(ctx context.Context, coline *upstream.Session, workspace, sourceID, item string) error
	// list reads a directory, and read any other source.
	list, read func(*visit, context.Context) error
}

var families = map[Source]*family{Channels: &conversations, DMs: &conversations, Boards: &boards, Calendar: &calendar, Mail: &mail}

func (s Source) family() *family {
	return families[s.Root()]
}

// NeedsBaseline reports whether the source's first read should follow a subscription at once.
func (s Source) NeedsBaseline() bool {
	return s.family().needsBaseline
}

// Operation is the read that gives what the source holds.
func (s Source) Operation() upstream.Operation {
	return upstream.Get.On(s.family().holds)
}

// Operation is the read that gives what the event holds, and whose rules it therefore keeps.
func (d *Definition) Operation() upstream.Operation {
	return d.Roots[0].Operation()
}

// Check asks Coline whether the person can read what a subscription would watch. It returns the one
// source that the filter names, if it names one.
func (d *Definition) Check(ctx context.Context, coline *upstream.Session, workspace, filter string) (Source, error) {
	return d.Roots[0].family().check(ctx, coline, workspace, filter)
}

// Recheck reads the item of a [Change] again, to learn whether the person can still see it.
func Recheck(ctx context.Context, coline *upstream.Session, workspace string, source Source, item string) error {
	return source.family().recheck(ctx, coline, workspace, source.ID(), item)
}

var errHidden = errors.New("nothing that the person can see has this id")

// Hidden reports whether an error means that the person cannot see one item or list.
func Hidden(err error) bool {
	return errors.Is(err, errHidden) || upstream.ItemHidden(err)
}

func among[Item any](items []Item, matches func(Item) bool) error {
	if !slices.ContainsFunc(items, matches) {
		return errHidden
	}
	return nil
}
