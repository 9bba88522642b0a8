package tools

import (
	"net/url"
	"strings"

	"github.com/colineapp/coline-gateway/internal/scope"
)

// itemKind says how an item is opened. It begins the item's id.
type itemKind string

const (
	fileItem    itemKind = "file" // of a type that is yet to be looked up
	docItem     itemKind = "doc"
	noteItem    itemKind = "note"
	taskItem    itemKind = "task"
	messageItem itemKind = "message"
	mailItem    itemKind = "mail"
	otherItem   itemKind = "other"

	// Search finds none of these, but a link can name them.
	eventItem        itemKind = "event"
	boardItem        itemKind = "board"
	conversationItem itemKind = "conversation"
	driveItem        itemKind = "drive"
	codeSessionItem  itemKind = "code_session"
	repositoryItem   itemKind = "repository"
)

// itemScopes is what a caller needs to see each kind. Coline's own scopes are coarser.
var itemScopes = map[itemKind]scope.Set{
	fileItem:    scope.FilesRead,
	docItem:     scope.FilesRead,
	noteItem:    scope.FilesRead,
	taskItem:    scope.TaskboardsRead,
	messageItem: scope.MessagesRead,
	mailItem:    scope.MailRead,

	eventItem:        scope.CalendarRead,
	boardItem:        scope.TaskboardsRead,
	conversationItem: scope.MessagesRead,
	driveItem:        scope.FilesRead,
	codeSessionItem:  scope.None, // fetch only names the tool that reads it
	repositoryItem:   scope.None,
	// An unfamiliar kind could be any of these. Coline has not published the kind of mail.
	otherItem: scope.FilesRead | scope.TaskboardsRead | scope.MessagesRead | scope.MailRead,
}

// itemRef is what the id of search and fetch stands for. It is written kind:workspace:id or
// kind:workspace:id:within, each part escaped.
type itemRef struct {
	kind          itemKind
	workspace, id string
	// within is a mail thread's account, a task's board if it is known, or Coline's name for another kind.
	within string
	// boardsLeft is not written. It holds the boards on which a task is still to be sought.
	boardsLeft string
}

func (r itemRef) String() string {
	written := string(r.kind) + ":" + url.QueryEscape(r.workspace) + ":" + url.QueryEscape(r.id)
	if r.within != "" {
		written += ":" + url.QueryEscape(r.within)
	}
	return written
}

func parseItemRef(written string) (itemRef, bool) {
	var parts [4]string
	for i, part := range strings.SplitN(written, ":", len(parts)) {
		var err error
		if parts[i], err = url.QueryUnescape(part); err != nil {
			return itemRef{}, false
		}
	}
	ref := itemRef{kind: itemKind(strings.ToLower(parts[0])), workspace: parts[1], id: parts[2], within: parts[3]}
	return ref, ref.isWhole()
}

// isWhole reports whether r has the parts that its kind needs, and no others.
func (r itemRef) isWhole() bool {
	switch _, known := itemScopes[r.kind]; {
	case !known || r.workspace == "":
		return false
	case r.kind == otherItem:
		return r.within != ""
	case r.kind == mailItem:
		return r.id != "" && r.within != ""
	}
	return r.id != "" && (r.within == "" || r.kind == taskItem)
}
