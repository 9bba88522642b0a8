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
// without a whole read, a text of several pages cannot be replaced at all, and a shorter one not by
// anything that quotes it.

const (
	readMemory = 7 * 24 * time.Hour
	// shortFieldLength is in characters. A description or message this short is never cut, and Valkey is
	// not told that it was read, which keeps a plain read at one round trip.
	shortFieldLength = 2000
	// fragmentLength is how many bytes in a row two texts share only if one quotes the other.
	fragmentLength = 24

	changedSinceRead = "has changed since you read it, and this would erase that change"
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

func (t itemText) isRecordedInValkey() bool {
	return t.isFile() || t.isLongerThan(shortFieldLength)
}

func (t itemText) isFile() bool {
	return t.kind == noteItem || t.kind == docItem
}

// record returns where a read of the text is remembered, and as what.
func (t itemText) record(call *toolkit.Call) (key, digest string) {
	principal, text := call.Principal().ID(), t.text
	if t.kind == docItem { // Coline may put more line ends between blocks than the writer did
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), "\n")
	}
	return call.Store.Key(principal, "read", secret.ID(string(t.kind), t.id)), fingerprint(principal, t.id, text)
}

// markRead records that the caller has been given all of these texts, or has written them.
func markRead(ctx context.Context, call *toolkit.Call, texts ...itemText) {
	var keys []string
	digests := map[string]string{}
	for _, t := range texts {
		if !t.isFile() {
			call.WhenGiven(func() { t.markReadLocally(ctx, call) })
		}
		if t.isRecordedInValkey() {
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

// markEdited is for a caller that has changed a part of the text. If it knew all of it, it still does.
func (t itemText) markEdited(ctx context.Context, call *toolkit.Call, edited string) {
	if read, _ := t.lastRead(ctx, call); read == readThisVersion { // on a failure, the old record asks for a new read
		markRead(ctx, call, itemText{t.kind, t.id, edited})
	}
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
	if replacement == t.text {
		return nil
	}
	if !t.isRecordedInValkey() {
		return t.checkShortText(ctx, call, field, replacement)
	}
	read, err := t.lastRead(ctx, call)
	var doubt string
	if read == neverRead && !t.isFile() { // it may have been short when it was read
		doubt, err = t.localDoubt(ctx, call, replacement)
	}
	switch {
	case err != nil:
		return err
	case read == readEarlierVersion || doubt == changedSinceRead:
		return toolkit.Refuse("%s: the %s %s. Nothing was changed. %s", field, t.kind, changedSinceRead, t.howToRead())
	case doubt != "" || read == neverRead && t.mayBeWrittenFromPart(replacement):
		return toolkit.Refuse("%s: would replace all of the %s's text, and you have not read all of it. Nothing was changed. %s",
			field, t.kind, t.howToRead())
	}
	return nil
}

// mayBeWrittenFromPart judges a replacement by a caller of whom no whole read is remembered.
func (t itemText) mayBeWrittenFromPart(replacement string) bool {
	return !strings.Contains(replacement, t.text) && (!fitsOnePage(t.text) || quotes(replacement, t.text))
}

// quotes reports whether replacement repeats a passage of text, which is short.
func quotes(replacement, text string) bool {
	passages := make(map[string]bool, len(text))
	for end := fragmentLength; end <= len(text); end++ {
		passages[text[end-fragmentLength:end]] = true
	}
	for end := fragmentLength; end <= len(replacement); end++ {
		if passages[replacement[end-fragmentLength:end]] {
			return true
		}
	}
	return false
}

func (t itemText) howToRead() string {
	switch t.kind {
	case noteItem, docItem:
		return "Change just a part with edit_" + string(t.kind) + ", or fetch every page and make your edit to that text."
	case eventItem:
		return "Read it to its end with get_event, and make your edit to that text."
	}
	return "Fetch every page of it, and make your edit to that text."
}

// refuseFormattingLoss is for new text in place of an item that holds more than its text shows.
func refuseFormattingLoss(field string, kind itemKind, link string) error {
	otherwise := "they can edit it in Coline"
	if kind == docItem {
		otherwise = "use edit_doc, which keeps it, or " + otherwise
	}
	return toolkit.Refuse("discard_formatting: this %s has more than plain text, such as styles, links, tables or images, and a new %s would erase all of that. "+
		"Nothing was changed. Pass discard_formatting: true only if the person agrees. Otherwise %s: %s", kind, field, otherwise, link)
}

// formattingNote tells a reader that the text is not all that an item holds.
func formattingNote(formatted bool, kind itemKind) (note toolkit.Note) {
	if formatted {
		note.Add("This %s has more than the text shows, such as styles, links, tables or images.", kind)
	}
	return note
}
