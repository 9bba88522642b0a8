package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// A short description or message is read too often to tell Valkey each time, so only the replica that
// gave it remembers that. Writes do go through Valkey, which keeps one replica from doubting another's.

func (t itemText) localRecord(call *toolkit.Call) (name, digest string) {
	principal := call.Principal()
	return principal.Person + "\n" + principal.Client + "\n" + string(t.kind) + "\n" + t.id, fingerprint(t.text)
}

// checkShortText refuses if this replica gave the caller an earlier text, or gave none and the replacement is
// an edit of some copy: that may be a search snippet, or an old text from another replica. The refusal gives
// the current text, since a new read might reach another replica and so never satisfy this one.
func (t itemText) checkShortText(ctx context.Context, call *toolkit.Call, field, replacement string) error {
	var doubt string
	name, digest := t.localRecord(call)
	switch given, found := call.Store.Local.Get(name); {
	case found && given != digest:
		doubt = "has changed since you read it, and this would erase that change"
	case !found && t.mayBeWrittenFromPart(replacement):
		doubt = "may hold text that you have not seen, which this would erase"
	}
	known, refusal := itemText{t.kind, t.id, replacement}, error(nil)
	if doubt != "" {
		switch read, err := t.lastRead(ctx, call); {
		case err != nil:
			return err
		case read != readThisVersion:
			known, refusal = t, toolkit.Refuse("%s: the %s %s. Nothing was changed. Call again with your edit made to its current %[1]s, which is:\n%[4]s",
				field, t.kind, doubt, t.text)
		}
	}
	key, digest := known.record(call)
	if err := call.Store.Set(ctx, key, digest, readMemory); err != nil {
		return err
	}
	return refusal
}
