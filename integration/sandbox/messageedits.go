package sandbox

import (
	"cmp"
	"net/http"
	"slices"
)

type reaction struct {
	person *person
	emoji  string
}

func (c *call) ownMessage() (*message, error) {
	m, err := c.message()
	if err == nil && m.AuthorID != c.person.ID {
		return nil, notAllowed("Only its author can change a message.")
	}
	return m, err
}

func (c *call) editMessage() (any, error) {
	var in contentInput
	m, err := c.ownMessage()
	if err = cmp.Or(err, c.decode(&in), c.checkContent(in.Content)); err != nil {
		return nil, err
	}
	now := c.server.stamp()
	m.Content, m.Plaintext, m.EditedAt, m.UpdatedAt = in.Content, plaintext(in.Content), &now, now
	c.announceMessage("updated", m)
	return named[placedMessage]{"message": m.placed()}, nil
}

// deleteMessage takes a thread's replies with its root, the harsher reading.
func (c *call) deleteMessage() (any, error) {
	m, err := c.ownMessage()
	if err != nil {
		return nil, err
	}
	m.in.messages = slices.DeleteFunc(m.in.messages, func(other *message) bool {
		gone := other.threadRoot() == m || other == m
		if gone {
			delete(c.workspace.messages, other.ID)
		}
		return gone
	})
	c.announceMessage("deleted", m)
	return acknowledged, nil
}

// setPin keeps nothing, since no route shows a pin.
func (c *call) setPin() (any, error) {
	m, err := c.message()
	if err != nil {
		return nil, err
	}
	return struct {
		MessageID string `json:"messageId"`
		Pinned    bool   `json:"pinned"`
	}{m.ID, c.Method == http.MethodPut}, nil
}

func (c *call) addReaction() (any, error) {
	m, err := c.message()
	if err != nil {
		return nil, err
	}
	mine := reaction{c.person, c.PathValue("emoji")}
	if !slices.Contains(m.reactions, mine) {
		m.reactions = append(m.reactions, mine)
	}
	return struct {
		MessageID string `json:"messageId"`
		Emoji     string `json:"emoji"`
		Count     int    `json:"count"`
	}{m.ID, mine.emoji, len(filter(m.reactions, func(r reaction) bool { return r.emoji == mine.emoji }))}, nil
}

func (c *call) removeReaction() (any, error) {
	m, err := c.message()
	if err != nil {
		return nil, err
	}
	m.reactions = without(m.reactions, reaction{c.person, c.PathValue("emoji")})
	return acknowledged, nil
}
