package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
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
	Name:  "fetch",
	Title: "Fetch",
	Description: "The full text of a doc, note, sheet, task, event, message thread or mail thread. " +
		"If next_cursor is set, more text follows. A note's or doc's last page has its version.",
	Hints:  toolkit.Reads,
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
	ref, err := in.ref(ctx, call)
	if err != nil {
		return fetchedItem{}, err
	}
	if boards, scanning := strings.CutPrefix(in.Cursor, boardsLeftCursor); scanning {
		in.Cursor, ref.boardsLeft = "", boards
	}
	cursor, err := parseTextCursor(in.Cursor, ref)
	if err != nil {
		return fetchedItem{}, err
	}
	found := cursor.ref
	item, err := found.open(ctx, call)
	if err != nil {
		return fetchedItem{}, err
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

// ref reads the argument id.
func (in fetchInput) ref(ctx context.Context, call *toolkit.Call) (itemRef, error) {
	ref, ok, err := readReference(ctx, call, "id", in.ID)
	switch {
	case err != nil || ok && ref.workspace != "" && ref.isWhole():
		return ref, err
	case ok && in.Workspace == "" && ref.workspace == "":
		return ref, toolkit.Refuse("workspace: is needed, because the link does not name one.")
	case !ok && !mayBeKey(in.ID):
		return ref, toolkit.Refuse("id: %s is not an id from search, which looks like file:acme:123, nor a link or a task's key. "+
			"Search first, and pass a result's id exactly as given.", suggest.Quote(in.ID))
	}
	slug, err := toolkit.WorkspaceSlug(ctx, call.Coline, in.Workspace)
	if err != nil || ok {
		ref.workspace = cmp.Or(ref.workspace, slug)
		return ref, err
	}
	return refToKey(ctx, call, in.ID, slug)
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
