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
	refs, err := readReference(ctx, call, field, typed)
	if refs == nil {
		return itemRef{kind: kinds[0], workspace: workspace, id: typed}, err
	}
	ref, err := pick(refs, nil, func(ref itemRef) bool { return slices.Contains(kinds, ref.kind) })
	switch {
	case err != nil:
		return ref, toolkit.Refuse("%s: %s is the id of %s, not of %s.", field, suggest.Quote(typed), refs[0].kind.withArticle(), kinds[0].withArticle())
	case ref.workspace != "" && !strings.EqualFold(ref.workspace, workspace):
		return itemRef{}, toolkit.Refuse("%s: %s is in the workspace %s. Pass that as workspace.", field, suggest.Quote(typed), suggest.Quote(ref.workspace))
	}
	ref.workspace = workspace
	return ref, nil
}

func (k itemKind) withArticle() string {
	if k == eventItem || k == otherItem {
		return "an " + string(k)
	}
	return "a " + string(k)
}

// readReference reads an id for fetch or a link, and returns nil if typed is neither. A link gives an item
// of each kind that has its pattern.
func readReference(ctx context.Context, call *toolkit.Call, field, typed string) (refs []itemRef, err error) {
	if ref, ok := parseItemRef(typed); ok {
		return []itemRef{ref}, nil
	} else if !isLink(typed) {
		return nil, nil
	}
	link := strings.Trim(typed, "<>")
	for _, linked := range call.Coline.ReadLink(link) {
		if ref, ok := refToLinked(linked); ok && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	// The page of a board or conversation may be only the nearest that is known to what a search found.
	if len(refs) != 1 || refs[0].kind == boardItem || refs[0].kind == conversationItem {
		if found, known := searchLinks(call).itemAt(ctx, link); known {
			return []itemRef{found}, nil
		}
	}
	if refs == nil {
		err = toolkit.Refuse("%s: %s is not a link to an item that the gateway knows. Find the item with search, and pass its id.", field, suggest.Quote(typed))
	}
	return refs, err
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
