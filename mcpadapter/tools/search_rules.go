package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

var (
	// opening holds, for each kind of item, what it takes to read one. A snippet is a part of that.
	opening = map[itemKind]upstream.Operation{
		docItem: upstream.Get.On(upstream.KindDoc), noteItem: upstream.Get.On(upstream.KindNote), taskItem: upstream.Get.On(upstream.KindTask),
		messageItem: upstream.Get.On(upstream.KindMessage), mailItem: upstream.Get.On(upstream.KindMail),
		eventItem: upstream.Get.On(upstream.KindEvent), boardItem: upstream.List.On(upstream.KindTask), conversationItem: upstream.Get.On(upstream.KindMessage),
	}
	// A hit does not say whether a file is a doc, a note or a sheet.
	listingFiles = toolkit.Does(upstream.List, upstream.KindFile, upstream.KindDoc, upstream.KindNote, upstream.KindSheet)
	openingFiles = toolkit.Does(upstream.Get, upstream.KindDoc, upstream.KindNote, upstream.KindSheet)
	// Nor does it say whether a message is a comment, and on what.
	openingCommented = toolkit.Does(upstream.Get, upstream.KindTask, upstream.KindEvent)
	// openingOthers is what a hit of an unfamiliar kind could be, beside the familiar kinds.
	openingOthers = toolkit.Does(upstream.Get, upstream.KindEvent, upstream.KindCodeSession, upstream.KindSourceCode)

	openingAny = slices.Concat(openingFiles, toolkit.Does(upstream.Get, upstream.KindTask, upstream.KindMessage, upstream.KindMail))
)

// hitFilter is what a caller may see of one workspace's hits, by its scopes and the operator's rules.
type hitFilter struct {
	leftOut, withoutText map[itemKind]bool
	// othersBarred is a rule that concerns only hits of unfamiliar kinds, and so is told of only if there are any.
	othersBarred error
}

// refuseBarredTypes refuses a search that asks for a type which it could not show.
func (in searchInput) refuseBarredTypes(ctx context.Context, call *toolkit.Call) error {
	for _, kind := range in.Types {
		if err := kind.allow(call, "types"); err != nil {
			return err
		}
		if err := kind.barred(ctx, call, in.Workspace); err != nil {
			return toolkit.Reword(err, "types: ", "")
		}
	}
	return nil
}

// barred returns the refusal by a rule that keeps hits of this kind from the caller, or nil.
func (k itemKind) barred(ctx context.Context, call *toolkit.Call, workspace string) error {
	if k == fileItem {
		return firstBarred(ctx, call, workspace, listingFiles)
	}
	return call.Allowed(ctx, opening[k], workspace)
}

func firstBarred(ctx context.Context, call *toolkit.Call, workspace string, ops []upstream.Operation) (err error) {
	for _, op := range ops {
		err = cmp.Or(err, call.Allowed(ctx, op, workspace))
	}
	return err
}

// filter says in the note what it leaves out.
func (in searchInput) filter(ctx context.Context, call *toolkit.Call, workspace string, note *toolkit.Note) hitFilter {
	filter := hitFilter{leftOut: map[itemKind]bool{}, withoutText: map[itemKind]bool{}, othersBarred: firstBarred(ctx, call, workspace, openingOthers)}
	wanted := func(kind itemKind) bool { return len(in.Types) == 0 || slices.Contains(in.Types, kind) }
	for _, kind := range []itemKind{fileItem, taskItem, messageItem, mailItem} {
		lacking, barred := kind.allow(call, "types"), kind.barred(ctx, call, workspace)
		switch {
		case lacking == nil && barred == nil:
			continue
		case !wanted(kind):
		case lacking != nil:
			note.AddOnce("Results that need " + itemScopes[kind].String() + " are left out, because this connection lacks it.")
		default:
			note.LeftOut("Results of the type "+string(kind), barred)
		}
		filter.leftOut[kind], filter.leftOut[otherItem] = true, true
	}
	dropText := func(kind itemKind, what string, needed []upstream.Operation) {
		for _, op := range needed {
			if barred := call.Allowed(ctx, op, workspace); barred != nil && !filter.leftOut[kind] {
				if filter.withoutText[kind] = true; wanted(kind) {
					note.LeftOut(what, barred)
				}
			}
		}
	}
	dropText(fileItem, "Snippets of files", openingFiles)
	dropText(messageItem, "Snippets of messages", openingCommented)
	filter.leftOut[otherItem] = filter.leftOut[otherItem] || filter.withoutText[fileItem]
	return filter
}

// passes reports whether a hit of this kind may be shown.
func (f hitFilter) passes(kind itemKind, note *toolkit.Note) bool {
	if kind == otherItem && !f.leftOut[kind] && f.othersBarred != nil {
		note.LeftOut("Results of other types", f.othersBarred)
		return false
	}
	return !f.leftOut[kind]
}
