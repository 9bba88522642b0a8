package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// A short description is read too often to tell Valkey each time, so only the replica that gave it
// remembers that. Writes do go through Valkey, which keeps one replica from doubting another's.

func (t itemText) isDescription() bool {
	return t.kind == taskItem || t.kind == eventItem
}

func (t itemText) localRecord(call *toolkit.Call) (name, digest string) {
	principal := call.Principal()
	return principal.Person + "\n" + principal.Client + "\n" + string(t.kind) + "\n" + t.id, fingerprint(t.text)
}

// checkShortDescription refuses if this replica gave the caller an earlier text. The refusal gives the
// current one, since a new read might reach another replica and so never satisfy this one.
func (t itemText) checkShortDescription(ctx context.Context, call *toolkit.Call, field, replacement string) error {
	known, refusal := itemText{t.kind, t.id, replacement}, error(nil)
	name, digest := t.localRecord(call)
	if given, found := call.Store.Local.Get(name); found && given != digest {
		switch read, err := t.lastRead(ctx, call); {
		case err != nil:
			return err
		case read != readThisVersion:
			known, refusal = t, toolkit.Refuse("%s: the %s has changed since you read it, and this would erase that change. Nothing was changed. "+
				"Make your edit to its current %[1]s, which is: %[3]q", field, t.kind, t.text)
		}
	}
	key, digest := known.record(call)
	if err := call.Store.Set(ctx, key, digest, readMemory); err != nil {
		return err
	}
	return refusal
}
