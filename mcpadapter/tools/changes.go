package tools

import (
	"cmp"
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// clearList is the clear argument of an update. Models fill unused arguments with "", [] or null,
// so those mean "unchanged", and emptying a field has to be asked for by name.
type clearList []string

func (c clearList) has(field string) bool {
	return slices.Contains(c, field)
}

// check refuses a field that is both cleared and given a value.
func (c clearList) check(given map[string]bool) error {
	for _, field := range c {
		if given[field] {
			return toolkit.Refuse("clear: %s is also given a value. Either set it or clear it.", field)
		}
	}
	return nil
}

// listChange is what an update asks of a list: to replace it, or to add and remove items.
type listChange struct {
	field            string
	set, add, remove []string
	clear            bool
}

func (c listChange) asked() bool {
	return c.replaces() || c.needsCurrent()
}

func (c listChange) replaces() bool {
	return c.clear || len(c.set) > 0
}

func (c listChange) needsCurrent() bool {
	return !c.replaces() && len(c.add)+len(c.remove) > 0
}

// apply returns the new list, or nil if no change was asked. current is nil if Coline did not
// report it.
func (c listChange) apply(current []string, same func(a, b string) bool) ([]string, error) {
	wanted := slices.Concat(c.set, c.add)
	if len(edited(wanted, nil, c.remove, same)) < len(wanted) {
		return nil, toolkit.Refuse("remove_%s: names something that is also being set or added. Leave it out of one of them.", c.field)
	}
	switch {
	case !c.asked():
		return nil, nil
	case c.replaces():
		current = nil
	case current == nil:
		return nil, toolkit.Refuse("%s: Coline did not report the current ones, so adding or removing could erase others. Pass the whole list as %[1]s.", c.field)
	}
	return edited(current, wanted, c.remove, same), nil
}

// applyToPeople is apply for a change that is written in emails. It returns user ids. Someone who is
// on the list can be kept or removed even if they have left the workspace.
func (c listChange) applyToPeople(current, members roster) ([]string, error) {
	known := slices.Concat(members, current)
	var setErr, addErr, removeErr error
	c.set, setErr = known.ids(c.field, c.set)
	c.add, addErr = known.ids("add_"+c.field, c.add)
	c.remove, removeErr = known.ids("remove_"+c.field, c.remove)
	if err := cmp.Or(setErr, addErr, removeErr); err != nil {
		return nil, err
	}
	var currentIDs []string
	if current != nil {
		currentIDs = convert(current, func(p upstream.Person) string { return p.ID })
	}
	return c.apply(currentIDs, sameID)
}

func nothingToChange() error {
	return toolkit.Refuse("Nothing to change was given. Empty values mean unchanged; to empty a field, name it in clear.")
}
