package upstream

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// LinkKind is a kind of page in Coline's web app.
type LinkKind struct {
	Name       string
	Parameters []string
	Pattern    string
}

var linkKinds []*LinkKind

// Coline publishes few of its page addresses. The others lead to the workspace until configuration
// gives their pattern.
var (
	WorkspaceLink   = linkKind("workspace", "")
	BoardLink       = linkKind("board", "", "board_id")
	TaskLink        = linkKind("task", "", "board_id", "task_id")
	EventLink       = linkKind("event", "", "event_id")
	DocLink         = linkKind("doc", "", "doc_id")
	NoteLink        = linkKind("note", "", "note_id")
	FileLink        = linkKind("file", "", "file_id")
	ChannelLink     = linkKind("channel", "/{workspace}/channels/{slug}", "conversation_id", "slug")
	DMLink          = linkKind("dm", "", "conversation_id")
	MessageLink     = linkKind("message", "", "conversation_id", "message_id")
	MailThreadLink  = linkKind("mail_thread", "", "account_id", "thread_id")
	SheetLink       = linkKind("sheet", "", "sheet_id")
	DriveLink       = linkKind("drive", "", "drive_id")
	CodeSessionLink = linkKind("code_session", "", "session_id")
	RepositoryLink  = linkKind("repository", "", "repository_id", "name")
)

func linkKind(name, publishedPattern string, parameters ...string) *LinkKind {
	kind := &LinkKind{Name: name, Parameters: append([]string{"workspace"}, parameters...), Pattern: publishedPattern}
	linkKinds = append(linkKinds, kind)
	return kind
}

func compileLinks(siteURL string, overrides map[string]string) (map[*LinkKind]pattern, error) {
	links := make(map[*LinkKind]pattern, len(linkKinds))
	var names []string
	for _, kind := range linkKinds {
		names = append(names, kind.Name)
		written := cmp.Or(overrides[kind.Name], kind.Pattern, overrides[WorkspaceLink.Name], "/{workspace}")
		switch {
		case strings.HasPrefix(written, "/"):
			written = siteURL + written
		case !strings.HasPrefix(written, "https://"):
			return nil, fmt.Errorf("link %s: %q is neither a path nor an https URL; write it like /{workspace}/…", kind.Name, written)
		}
		compiled, err := compilePattern(written, kind.Parameters)
		if err != nil {
			return nil, fmt.Errorf("link %s: %w", kind.Name, err)
		}
		links[kind] = compiled
	}
	return links, checkNames("link", overrides, names)
}

// HasLink reports whether links of a kind lead to the item itself, and not just to its workspace.
func (s *Session) HasLink(kind *LinkKind) bool {
	return slices.ContainsFunc(s.client.links[kind].holes, func(parameter int) bool { return parameter > 0 })
}

// Absolute completes an address from one of Coline's replies. It returns "" for one that a browser
// should not be sent to.
func (s *Session) Absolute(address string) string {
	resolved, err := s.client.site.Parse(address)
	if address == "" || err != nil || resolved.Scheme != "https" && resolved.Scheme != "http" {
		return ""
	}
	return resolved.String()
}

// Link returns the absolute address of a page, given a value for each of the kind's parameters.
func (s *Session) Link(kind *LinkKind, values ...string) string {
	return s.client.links[kind].fill(values)
}

// LinkToConversation leads to a conversation, or as near to it as Coline's known addresses go.
func (s *Session) LinkToConversation(workspace string, c Conversation) string {
	switch {
	case c.Slug != "":
		return s.Link(ChannelLink, workspace, c.ID, c.Slug)
	case c.Kind == DMKind:
		return s.Link(DMLink, workspace, c.ID)
	}
	return s.Link(WorkspaceLink, workspace)
}

// LinkToMessage leads to a message if it has an id and its address is known, and else to its conversation.
func (s *Session) LinkToMessage(workspace string, in Conversation, messageID string) string {
	if messageID != "" && s.HasLink(MessageLink) {
		return s.Link(MessageLink, workspace, in.ID, messageID)
	}
	return s.LinkToConversation(workspace, in)
}
