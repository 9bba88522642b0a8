package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// itemID returns Coline's own id from an argument that holds that, an id for fetch, or a link.
func itemID(ctx context.Context, call *toolkit.Call, field, typed, workspace string, kinds ...itemKind) (string, error) {
	ref, err := namedItem(ctx, call, field, typed, workspace, kinds...)
	return ref.id, err
}

// namedItem is [itemID] with all that the argument says. Anything but a link or an id for fetch is taken
// for an id of the first kind, and costs nothing.
func namedItem(ctx context.Context, call *toolkit.Call, field, typed, workspace string, kinds ...itemKind) (itemRef, error) {
	ref, ok, err := readReference(ctx, call, field, typed)
	switch {
	case err != nil:
		return itemRef{}, err
	case !ok:
		return itemRef{kind: kinds[0], workspace: workspace, id: typed}, nil
	case !slices.Contains(kinds, ref.kind):
		return itemRef{}, toolkit.Refuse("%s: %s is the id of a %s, not of a %s.", field, suggest.Quote(typed), ref.kind, kinds[0])
	case ref.workspace != "" && !strings.EqualFold(ref.workspace, workspace):
		return itemRef{}, toolkit.Refuse("%s: %s is in the workspace %s. Pass that as workspace.", field, suggest.Quote(typed), suggest.Quote(ref.workspace))
	}
	ref.workspace = workspace
	return ref, nil
}

// readReference reads an id for fetch or a link, and reports whether typed is either.
func readReference(ctx context.Context, call *toolkit.Call, field, typed string) (itemRef, bool, error) {
	if !isLink(typed) {
		ref, ok := parseItemRef(typed)
		return ref, ok, nil
	}
	link := strings.Trim(typed, "<>")
	linked, _ := call.Coline.ReadLink(link)
	ref, ok := refToLinked(linked)
	// The page of a board or conversation may be only the nearest that is known to what a search found.
	if !ok || ref.kind == boardItem || ref.kind == conversationItem {
		if found, known := searchLinks(call).itemAt(ctx, link); known {
			return found, true, nil
		}
	}
	if !ok {
		return ref, false, toolkit.Refuse("%s: %s is not a link to an item that the gateway knows. Find the item with search, and pass its id.",
			field, suggest.Quote(typed))
	}
	return ref, true, nil
}

func isLink(typed string) bool {
	typed = strings.TrimPrefix(typed, "<")
	return strings.HasPrefix(typed, "https://") || strings.HasPrefix(typed, "http://") || strings.HasPrefix(typed, "/") && !strings.HasPrefix(typed, "//")
}

var kindByLink = map[*upstream.LinkKind]itemKind{
	upstream.BoardLink: boardItem, upstream.TaskLink: taskItem, upstream.EventLink: eventItem,
	upstream.DocLink: docItem, upstream.NoteLink: noteItem, upstream.FileLink: fileItem, upstream.SheetLink: fileItem, upstream.DriveLink: driveItem,
	upstream.ChannelLink: conversationItem, upstream.DMLink: conversationItem, upstream.MessageLink: messageItem, upstream.MailThreadLink: mailItem,
	upstream.CodeSessionLink: codeSessionItem, upstream.RepositoryLink: repositoryItem,
}

// refToLinked gives a channel's slug for its id, and a repository's name, if the link holds no more.
func refToLinked(linked upstream.Linked) (itemRef, bool) {
	kind, ok := kindByLink[linked.Kind]
	if !ok {
		return itemRef{}, false
	}
	first, last := linked.Values[1], linked.Values[len(linked.Values)-1]
	ref := itemRef{kind: kind, workspace: linked.Values[0], id: cmp.Or(first, last)}
	switch kind {
	case taskItem, mailItem:
		ref.within, ref.id = first, last
	case messageItem:
		ref.id = last
	default:
	}
	return ref, ref.id != ""
}
