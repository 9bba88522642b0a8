package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type fetchInput struct {
	ID        string `json:"id" jsonschema:"An id from search, a link, or a task's key."`
	Cursor    string `json:"cursor,omitzero"`
	Workspace string `json:"workspace,omitzero" jsonschema:"Only to place a key."`
}

type fetchedItem struct {
	ID         string       `json:"id"`
	Type       string       `json:"type"`
	Title      string       `json:"title"`
	Text       string       `json:"text"`
	URL        string       `json:"url"`
	NextCursor string       `json:"next_cursor,omitzero" jsonschema:"Set if more text follows."`
	Version    string       `json:"version,omitzero" jsonschema:"For an update. Only on the last page of a note or doc."`
	Unopened   bool         `json:"unopened,omitzero" jsonschema:"The content cannot be read here; text says what is known."`
	Note       toolkit.Note `json:"note,omitzero"`
	Metadata   itemMetadata `json:"metadata"`

	// replaceable is what the caller may overwrite once they have had the last page.
	replaceable []itemText
}

// itemMetadata holds the arguments by which other tools name an item.
type itemMetadata struct {
	Workspace      string `json:"workspace"`
	NoteID         string `json:"note_id,omitzero"`
	EventID        string `json:"event_id,omitzero"`
	BoardID        string `json:"board_id,omitzero"`
	TaskID         string `json:"task_id,omitzero"`
	ConversationID string `json:"conversation_id,omitzero"`
	AccountID      string `json:"account_id,omitzero"`
	ThreadID       string `json:"thread_id,omitzero"`
	UpdatedAt      string `json:"updated_at,omitzero"`
}

var fetchItem = define(toolkit.Spec{
	Name: "fetch",
	Description: "The full text of a doc, note, sheet, task, event, message thread or mail thread. " +
		"If next_cursor is set, more text follows. A note's or doc's last page has its version.",
	Listed: toolkit.AtMCP,
	Calls:  1,
	MoreCalls: "For a file that search found: one more, to learn its type. For a task not seen before: one for each board tried. " +
		"For a message whose thread Coline refuses: one more.",
	Does:  openingAny,
	Spans: true,
	Examples: []string{
		"open this link", "get the full content of a search result", "read a note", "what does this note say", "show the text of a file",
		"open an item by its id or URL", "export a sheet as CSV", "retrieve the whole thing", "summarize this note", "get a note's contents",
		"download a spreadsheet", "read my note about the trip", "open the meeting notes",
	},
}, func(ctx context.Context, call *toolkit.Call, in fetchInput) (fetchedItem, error) {
	refs, err := in.refs(ctx, call)
	if err != nil {
		return fetchedItem{}, err
	}
	if boards, scanning := strings.CutPrefix(in.Cursor, boardsLeftCursor); scanning {
		task := refs[max(0, slices.IndexFunc(refs, func(ref itemRef) bool { return ref.kind == taskItem }))]
		task.boardsLeft = boards
		in.Cursor, refs = "", []itemRef{task}
	}
	ref := refs[0]
	cursor, err := parseTextCursor(in.Cursor, ref)
	if err != nil {
		return fetchedItem{}, err
	}
	candidates := refs
	if in.Cursor != "" {
		candidates = []itemRef{cursor.ref}
	}
	item, found, err := openFirst(ctx, call, candidates)
	if err != nil {
		return fetchedItem{}, err
	}
	if len(refs) > 1 {
		ref = found
	}
	if _, searched := sourceKinds[ref.kind]; searched || ref.kind == otherItem {
		item.URL = cmp.Or(searchLinks(call).linkTo(ctx, ref), item.URL)
	}
	item.ID, item.Metadata.Workspace = ref.String(), ref.workspace
	item.Title = cmp.Or(item.Title, untitled)
	if item.NextCursor != "" { // it goes on with the scan for a task
		return item, nil
	}
	item.Text, item.NextCursor, err = cursor.page(item.Text, found)
	if item.NextCursor != "" {
		item.Version = "" // it vouches that the whole text was read
	} else if err == nil {
		markRead(ctx, call, item.replaceable...)
	}
	return item, err
})

// refs reads the argument id. There are several for a link whose pattern several kinds share.
func (in fetchInput) refs(ctx context.Context, call *toolkit.Call) ([]itemRef, error) {
	refs, err := readReference(ctx, call, "id", in.ID)
	switch {
	case err != nil || refs != nil && refs[0].workspace != "":
		return refs, err
	case refs != nil && in.Workspace == "":
		return nil, toolkit.Refuse("workspace: is needed, because the link does not name one.")
	case refs == nil && !mayBeKey(in.ID):
		return nil, toolkit.Refuse("id: %s is not an id from search, which looks like file:acme:123, nor a link or a task's key. "+
			"Search first, and pass a result's id exactly as given.", suggest.Quote(in.ID))
	}
	slug, err := toolkit.WorkspaceSlug(ctx, call.Coline, in.Workspace)
	for i := range refs {
		refs[i].workspace = slug
	}
	if err != nil || refs != nil {
		return refs, err
	}
	ref, err := refToKey(ctx, call, in.ID, slug)
	return []itemRef{ref}, err
}

// openFirst opens the first of a link's readings that exists. A task goes last, since it may have to be
// sought on every board.
func openFirst(ctx context.Context, call *toolkit.Call, refs []itemRef) (fetchedItem, itemRef, error) {
	refs = putFirst(slices.Clone(refs), func(ref itemRef) bool { return ref.kind != taskItem })
	var withheld error
	for _, ref := range refs {
		if len(refs) > 1 && (!ref.isWhole() || readersInCatalog[ref.kind] != "") { // nothing would show that it exists
			continue
		}
		switch item, err := ref.open(ctx, call); {
		case err == nil || len(refs) == 1:
			return item, ref, err
		case toolkit.Forbidden(err) || toolkit.Explain(err).NeedsScope:
			withheld = cmp.Or(withheld, err)
		case !toolkit.Explain(err).NotFound && !upstream.ItemHidden(err) && !upstream.MayBeUnserved(err):
			return item, ref, err
		}
	}
	return fetchedItem{}, itemRef{}, cmp.Or(withheld, toolkit.Refuse("id: the link does not say what kind of item it leads to, and none that this person can see "+
		"was found by it alone. Find the item with search, and pass its id."))
}

// open reads an item with all of its text, and adds to r what it had to look up.
func (r *itemRef) open(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	if err := r.kind.allow(call, "id"); err != nil {
		return fetchedItem{}, err
	}
	if op, known := opening[r.kind]; known {
		if err := call.Admit(ctx, op, r.workspace); err != nil {
			return fetchedItem{}, toolkit.Reword(err, "id: ", "")
		}
	}
	switch r.kind {
	case fileItem:
		return r.openFile(ctx, call)
	case docItem:
		return r.openDoc(ctx, call)
	case noteItem:
		return r.openNote(ctx, call)
	case taskItem:
		return r.openTask(ctx, call)
	case messageItem:
		return r.openThread(ctx, call)
	case mailItem:
		return r.openMail(ctx, call)
	case eventItem:
		return r.openEvent(ctx, call)
	case boardItem:
		return r.openBoard(ctx, call)
	case conversationItem:
		return r.openConversation(ctx, call)
	default:
		return r.unopened(call), nil
	}
}

func (k itemKind) allow(call *toolkit.Call, field string) error {
	if lacking := itemScopes[k] &^ call.Scopes; lacking != scope.None {
		return toolkit.LacksScope(field+": the type "+string(k), lacking)
	}
	return nil
}
