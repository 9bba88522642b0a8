package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

type message struct {
	ID        string        `json:"id"`
	Kind      string        `json:"messageKind"`
	AuthorID  string        `json:"authorUserId"`
	Plaintext string        `json:"plaintext"`
	Content   []messagePart `json:"content"`
	QuotedID  *string       `json:"replyToMessageId"`
	EditedAt  *time.Time    `json:"editedAt"`
	CreatedAt time.Time     `json:"createdAt"`
	UpdatedAt time.Time     `json:"updatedAt"`

	in         *conversation
	root       *message // nil unless this is a reply in a thread
	reactions  []reaction
	searchable searchText
}

type contentInput struct {
	Content []messagePart `json:"content"`
}

type messagePart struct {
	Type        string `json:"type"`
	Text        string `json:"text,omitzero"`
	UserID      string `json:"userId,omitzero"`
	DisplayName string `json:"displayName,omitzero"`
}

// placedMessage is a message read on its own, which says where it was posted.
type placedMessage struct {
	message
	ContainerType string `json:"containerType"`
	ContainerID   string `json:"containerId"`
}

func (m *message) rank() string { return newestFirst(m.CreatedAt, m.ID) }

func (m *message) placed() placedMessage { return placedMessage{*m, m.in.kind, m.in.id} }

func (m *message) threadRoot() *message { return cmp.Or(m.root, m) }

func (p messagePart) plaintext() string {
	if p.Type == "mention" {
		return "@" + p.DisplayName
	}
	return p.Text
}

func plaintext(content []messagePart) string {
	return strings.Join(transform(content, messagePart.plaintext), "")
}

// add completes a message and posts it. Its author has then read everything before it.
func (v *conversation) add(m message, at time.Time) *message {
	m.in, m.Kind, m.CreatedAt, m.UpdatedAt = v, "user", at, at
	m.Plaintext = plaintext(m.Content)
	v.messages = append(v.messages, &m)
	if m.root == nil {
		v.readUntil[m.AuthorID] = at
	}
	return &m
}

func messageByID(messages []*message, id string) *message {
	return find(messages, func(m *message) bool { return m.ID == id })
}

func (c *call) message() (*message, error) {
	m := c.workspace.messages[c.PathValue("message")]
	if m == nil || !m.in.has(c.person) {
		return nil, missing("Message")
	}
	return m, nil
}

func (c *call) listMessages() (any, error) {
	v, err := c.conversation()
	if err != nil {
		return nil, err
	}
	messages, info, err := requestedPage(c, v.topLevel())
	if c.unkind() {
		slices.Reverse(messages)
	}
	return named[any]{"messages": messages, "page": info}, err
}

func (c *call) getMessage() (any, error) {
	m, err := c.message()
	if err != nil {
		return nil, err
	}
	return named[placedMessage]{"message": m.placed()}, nil
}

func (c *call) getThread() (any, error) {
	m, err := c.message()
	if err != nil {
		return nil, err
	}
	root := m.threadRoot()
	replies := root.in.repliesTo(root)
	if c.unkind() {
		slices.Reverse(replies)
	}
	return struct {
		Root    placedMessage `json:"rootMessage"`
		Replies []*message    `json:"replies"`
	}{root.placed(), replies}, nil
}

func (c *call) postMessage() (any, error) {
	var in struct {
		Content  []messagePart    `json:"content"`
		QuotedID *string          `json:"replyToMessageId"`
		RootID   optional[string] `json:"threadRootMessageId"`
	}
	v, err := c.conversation()
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	m := message{Content: in.Content, QuotedID: in.QuotedID, root: messageByID(v.topLevel(), in.RootID.value)}
	if in.QuotedID != nil && messageByID(v.messages, *in.QuotedID) == nil {
		return nil, invalid("replyToMessageId", "not a message of this conversation")
	}
	if in.RootID.given && m.root == nil {
		return nil, invalid("threadRootMessageId", "not a top-level message of this conversation")
	}
	return c.post(v, m)
}

func (c *call) postToThread() (any, error) {
	var in contentInput
	parent, err := c.message()
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	return c.post(parent.in, message{Content: in.Content, root: parent.threadRoot()})
}

func (c *call) post(v *conversation, m message) (any, error) {
	if err := c.checkContent(m.Content); err != nil {
		return nil, err
	}
	m.AuthorID = c.person.ID
	posted := c.publish(v, m)
	c.tellAgents(posted)
	return created{named[*message]{"message": posted}}, nil
}

func (c *call) publish(v *conversation, m message) *message {
	m.ID = c.server.newID("msg")
	posted := v.add(m, c.server.stamp())
	c.server.index(c.workspace, posted)
	c.announceMessage("created", posted)
	return posted
}

// index makes a new message findable, and shows on its root that the thread has changed.
func (s *Server) index(w *workspace, m *message) {
	w.messages[m.ID] = m
	if m.root != nil && !s.opts.Unkind {
		m.root.UpdatedAt = m.CreatedAt
	}
}

func (c *call) checkContent(content []messagePart) error {
	if len(content) == 0 {
		return invalid("content", "required")
	}
	return cmp.Or(transform(content, c.checkPart)...)
}

func (c *call) checkPart(p messagePart) error {
	switch {
	case p.Type == "text" && p.Text != "":
		return nil
	case p.Type == "mention" && p.DisplayName != "":
		_, err := c.workspace.membersByID("content", []string{p.UserID})
		return err
	}
	return invalid("content", "each part is text with some text, or a mention with a userId and a displayName")
}
