package toolkit

import (
	"context"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/text/words"
)

const (
	// NeverCut is the length, in characters, up to which a text that can be written back is always given
	// whole. Nothing need be remembered of such a text, so reading it costs no round trip.
	NeverCut = 1000

	partialTextLife = 7 * 24 * time.Hour
)

type extent bool

const givenWhole, givenInPart extent = true, false

// textsGiven holds, by the item's id, how much of each long text a call gives.
type textsGiven struct {
	mu     sync.Mutex
	byItem map[string]extent
}

// GaveInPart notes that the result has only a part of an item's text. [Call.CheckSeenWhole] then keeps the
// principal from replacing that text.
func (c *Call) GaveInPart(itemID string) {
	c.noteText(itemID, givenInPart)
}

// GaveWhole notes that the result has all of an item's text, or the last of its pages.
func (c *Call) GaveWhole(itemID, text string) {
	if isLong(text) {
		c.noteText(itemID, givenWhole)
	}
}

// Shorten returns an item's text up to a count of characters, at least [NeverCut], and notes if it cut.
func (c *Call) Shorten(itemID, text string, count int) (start string, cut bool) {
	start = words.First(text, max(count, NeverCut))
	if len(start) == len(text) {
		return text, false
	}
	c.GaveInPart(itemID)
	return start + "…", true
}

func isLong(text string) bool {
	return len(text) > NeverCut && utf8.RuneCountInString(text) > NeverCut
}

func (c *Call) noteText(itemID string, given extent) {
	if itemID == "" {
		return
	}
	c.texts.mu.Lock()
	defer c.texts.mu.Unlock()
	if c.texts.byItem == nil {
		c.texts.byItem = map[string]extent{}
	}
	c.texts.byItem[itemID] = given
}

func (c *Call) partialTextKey(itemID string) string {
	return c.Store.Key(c.Principal().ID(), "partial_text", secret.ID(itemID))
}

// saveTextsGiven fails a read rather than give a part of a text that could then be written back.
func (c *Call) saveTextsGiven(ctx context.Context) error {
	if c.texts.byItem == nil || c.Principal().Person == "" {
		return nil
	}
	var keys []string
	given := map[string]extent{}
	for itemID, how := range c.texts.byItem {
		key := c.partialTextKey(itemID)
		keys, given[key] = append(keys, key), how
	}
	_, err := c.Store.DoEach(ctx, keys, func(b valkey.Builder, key string) valkey.Completed {
		if given[key] == givenWhole {
			return b.Del().Key(key).Build()
		}
		return b.Set().Key(key).Value("1").Px(partialTextLife).Build()
	})
	if !c.tool.Hints.ReadOnly {
		return nil // the write was made, and must not be reported as failed
	}
	return err
}

// CheckSeenWhole refuses to let an argument replace an item's text if the principal was last given only a
// part of it. Only then does it call current for the text, which may since have become short. remedy is a
// sentence that says how to read the rest.
func (c *Call) CheckSeenWhole(ctx context.Context, argument, itemID, remedy string, current func() (string, error)) error {
	if partial, err := c.Store.Has(ctx, c.partialTextKey(itemID)); err != nil || !partial {
		return err
	}
	if text, err := current(); err != nil || !isLong(text) {
		return err
	}
	return Refuse("%s: you have seen only a part of the current text, and this would erase the rest. Nothing was changed. %s", argument, remedy)
}
