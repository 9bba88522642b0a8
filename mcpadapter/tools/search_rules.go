package tools

import (
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// searchSight is what a caller may see of the hits, by its scopes and by the operator's rules for the
// readers. A snippet is a part of what a reader gives.
type searchSight struct {
	leftOut map[itemKind]bool
	// A hit does not say whether a file is a doc, a sheet or a note, so it keeps its name.
	namesOfFilesOnly bool
	note             toolkit.Note
}

// sight refuses a search that asks for a type which it could not show.
func (in searchInput) sight(call *toolkit.Call) (searchSight, error) {
	sight := searchSight{leftOut: map[itemKind]bool{}}
	for _, kind := range []itemKind{fileItem, taskItem, messageItem, mailItem} {
		lacking, barred := kind.allow(call, "types"), error(nil)
		if reader := readers[kind]; reader != nil {
			barred = call.Rules.Check(reader)
		}
		switch named := slices.Contains(in.Types, kind); {
		case lacking == nil && barred == nil:
			continue
		case named && lacking != nil:
			return sight, lacking
		case named:
			return sight, toolkit.Reword(barred, "types: ", "")
		case len(in.Types) > 0:
		case lacking != nil:
			sight.note.Add("Results that need %s are left out, because this connection lacks it.", itemScopes[kind])
		default:
			sight.note.Add("Results of the type %s are left out, because the gateway's operator restricts %s.", kind, readers[kind].Name)
		}
		sight.leftOut[kind], sight.leftOut[otherItem] = true, true
	}
	for _, reader := range []*toolkit.Tool{readDoc, readSheet} {
		if call.Rules.Check(reader) != nil {
			sight.namesOfFilesOnly, sight.leftOut[otherItem] = true, true
			if len(in.Types) == 0 || slices.Contains(in.Types, fileItem) {
				sight.note.Add("Snippets of files are left out, because the gateway's operator restricts %s.", reader.Name)
			}
		}
	}
	return sight, nil
}
