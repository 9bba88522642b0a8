package tools

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// A write that replaces a whole text loses whatever its author has not seen. So the gateway keeps, for
// each principal, a digest of the text that it last read whole or wrote. Partial reads need no record:
// a text long enough to have been cut cannot be replaced without one.

const (
	readMemory = 7 * 24 * time.Hour
	// shortFieldLength is in characters. A description or message this short is not remembered, which
	// keeps a plain read at one Valkey round trip.
	shortFieldLength = 2000
	// fragmentLength is how many bytes before an ellipsis identify the place where a text was cut.
	fragmentLength = 24
)

// itemText is the text of an item that one write can replace: a note's body, a doc's text, the
// description of a task or event, or a message.
type itemText struct {
	kind     itemKind
	id, text string
}

func (t itemText) isLongerThan(characters int) bool {
	return len(words.First(t.text, characters)) < len(t.text)
}

func (t itemText) isRemembered() bool {
	return t.kind == noteItem || t.kind == docItem || t.isLongerThan(shortFieldLength)
}

// record returns where a read of the text is remembered, and as what.
func (t itemText) record(call *toolkit.Call) (key, digest string) {
	name := strings.Join([]string{call.Coline.PersonID(), call.ClientID, string(t.kind), t.id}, "\n")
	return call.Store.Key(secret.Digest(name), "read"), fingerprint(name, t.text)
}

// markRead records that the caller has been given all of these texts, or has written them.
func markRead(ctx context.Context, call *toolkit.Call, texts ...itemText) {
	var keys []string
	digests := map[string]string{}
	for _, t := range texts {
		if t.isRemembered() {
			key, digest := t.record(call)
			keys, digests[key] = append(keys, key), digest
		}
	}
	if keys == nil {
		return
	}
	call.WhenGiven(func() {
		// Without the record, a later write is refused until the text is read again.
		_, _ = call.Store.DoEach(context.WithoutCancel(ctx), keys, func(b valkey.Builder, key string) valkey.Completed {
			return b.Set().Key(key).Value(digests[key]).Px(readMemory).Build()
		})
	})
}

// show returns as much of the text as one result holds, and marks it as read if that is all of it.
func (t itemText) show(ctx context.Context, call *toolkit.Call) (shown string, cut bool) {
	if shown = firstPage(t.text); len(shown) < len(t.text) {
		return shown + "…", true
	}
	markRead(ctx, call, t)
	return shown, false
}

// lastRead is how the caller's last whole read stands to a text as it is now.
type lastRead int

const (
	neverRead lastRead = iota
	readEarlierVersion
	readThisVersion
)

func (t itemText) lastRead(ctx context.Context, call *toolkit.Call) (lastRead, error) {
	key, digest := t.record(call)
	switch stored, err := call.Store.Get(ctx, key); {
	case errors.Is(err, store.ErrNotFound):
		return neverRead, nil
	case stored != digest:
		return readEarlierVersion, err
	}
	return readThisVersion, nil
}

// checkReplace refuses a replacement that would lose text which the caller has not seen. t is the
// item as just read under its lock, and field is the argument that holds the replacement.
func (t itemText) checkReplace(ctx context.Context, call *toolkit.Call, field, replacement string) error {
	if replacement == t.text || t.text == "" && !t.isRemembered() {
		return nil
	}
	var read lastRead
	if t.isRemembered() {
		var err error
		if read, err = t.lastRead(ctx, call); err != nil {
			return err
		}
	}
	switch {
	case read == readEarlierVersion:
		return toolkit.Refuse("%s: the %s has changed since you read it, and this would erase that change. Nothing was changed. %s",
			field, t.kind, t.howToRead())
	case read == neverRead && (t.isRemembered() && t.isLongerThan(excerptLength) || holdsCutCopy(replacement, t.text)):
		return toolkit.Refuse("%s: would replace all of the %s's text, and you have not read all of it. Nothing was changed. %s",
			field, t.kind, t.howToRead())
	}
	return nil
}

func (t itemText) howToRead() string {
	switch t.kind {
	case noteItem, docItem:
		return "Change just a part with edit_" + string(t.kind) + ", or fetch every page and make your edit to that text."
	case eventItem:
		return "Read it with get_event and make your edit to that text. If get_event cuts it, the person can edit it in Coline."
	}
	return "Fetch every page of it, and make your edit to that text."
}

// holdsCutCopy reports whether replacement has a piece of text that breaks off with an ellipsis, as an
// excerpt or a search snippet does.
func holdsCutCopy(replacement, text string) bool {
	before, _, found := strings.Cut(replacement, "…")
	if !found || len(before) < fragmentLength {
		return false
	}
	_, rest, found := strings.Cut(text, before[len(before)-fragmentLength:])
	return found && rest != "" && !strings.HasPrefix(rest, "…")
}
