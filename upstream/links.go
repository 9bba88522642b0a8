package upstream

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// LinkKind is a kind of page in Coline's web app.
type LinkKind struct {
	Name string
	// Parameters begin with the workspace. Those that end in _id identify the item.
	Parameters []string
	Pattern    string
}

var linkKinds []*LinkKind

// Coline publishes few of its page addresses. Until configuration gives their pattern, the others lead to
// the workspace and name the item in their fragment, as in /acme#task/BOARD/TASK.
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

// HasLink reports whether Coline's web app is known to show the item itself at a link of this kind.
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

// Link returns the absolute address of a page, given a value for each of the kind's parameters. A value
// that is not known may be empty.
func (s *Session) Link(kind *LinkKind, values ...string) string {
	page := s.client.links[kind]
	if slices.ContainsFunc(page.holes, func(parameter int) bool { return values[parameter] == "" }) {
		page = s.client.links[WorkspaceLink]
	}
	if slices.Contains(page.holes, len(values)-1) || slices.Contains(page.holes, kind.lastID()) || kind == WorkspaceLink {
		return page.fill(values)
	}
	var scratch [256]byte
	return kind.withFragment(page.appendFilled(scratch[:0], values), values)
}

// lastID is the index of the parameter that tells the item from all others.
func (k *LinkKind) lastID() int {
	last := len(k.Parameters) - 1
	for last > 0 && !strings.HasSuffix(k.Parameters[last], "_id") {
		last--
	}
	return last
}

// withFragment makes the address of a page near an item name the item.
func (k *LinkKind) withFragment(near []byte, values []string) string {
	if bytes.IndexByte(near, '#') >= 0 {
		return string(near)
	}
	link := append(append(near, '#'), k.Name...)
	for _, id := range values[1 : k.lastID()+1] {
		link = append(append(link, '/'), url.PathEscape(id)...)
	}
	return string(link)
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

// LinkToMessage leads to a message if its address is known, and else to its conversation. The id may be empty.
func (s *Session) LinkToMessage(workspace string, in Conversation, messageID string) string {
	switch {
	case messageID == "":
		return s.LinkToConversation(workspace, in)
	case s.HasLink(MessageLink):
		return s.Link(MessageLink, workspace, in.ID, messageID)
	}
	near, _, _ := strings.Cut(s.LinkToConversation(workspace, in), "#"+DMLink.Name+"/")
	return MessageLink.withFragment([]byte(near), []string{workspace, in.ID, messageID})
}

// Linked is what a link names.
type Linked struct {
	Kind *LinkKind
	// Values has one for each of the kind's parameters. It is empty where the link does not say.
	Values []string
}

// ReadLink reverses [Session.Link]. It also takes a link without its origin. A link has several readings
// where kinds share a pattern, and none if it is no page that the gateway knows.
func (s *Session) ReadLink(link string) []Linked {
	link = s.Absolute(link)
	page, fragment, _ := strings.Cut(link, "#")
	name, ids, _ := strings.Cut(fragment, "/")
	if i := slices.IndexFunc(linkKinds, func(k *LinkKind) bool { return k.Name == name }); i >= 0 {
		if near := s.readPage(page); near != nil {
			return linkKinds[i].fromFragment(near[0].Values[0], ids)
		}
	}
	withoutQuery, _, _ := strings.Cut(page, "?")
	for _, address := range []string{link, page, strings.TrimSuffix(withoutQuery, "/")} {
		// What a query adds to the workspace's own page could be any item.
		if readings := s.readPage(address); readings != nil && (readings[0].Kind != WorkspaceLink || page == withoutQuery) {
			return readings
		}
	}
	return nil
}

// readPage gives the kinds whose patterns say the most, in the order that they are declared.
func (s *Session) readPage(address string) (readings []Linked) {
	most := 0
	for _, kind := range linkKinds {
		page := s.client.links[kind]
		fixed := len(strings.Join(page.literals, ""))
		if values, fits := page.read(address, len(kind.Parameters)); fits && fixed > most {
			readings, most = []Linked{{kind, values}}, fixed
		} else if fits && fixed == most {
			readings = append(readings, Linked{kind, values})
		}
	}
	return readings
}

func (k *LinkKind) fromFragment(workspace, fragment string) []Linked {
	ids, values := strings.Split(fragment, "/"), make([]string, len(k.Parameters))
	if values[0] = workspace; len(ids) != k.lastID() {
		return nil
	}
	for i, id := range ids {
		var err error
		if values[i+1], err = url.PathUnescape(id); err != nil {
			return nil
		}
	}
	return []Linked{{k, values}}
}
