package sandbox

import (
	"slices"
	"time"
)

const (
	channelKind = "channel"
	dmKind      = "dm"
	taskKind    = "task"
)

// conversation is a channel, a DM or the comments on a task.
type conversation struct {
	id, kind    string
	name, topic string // a channel's name is also its slug
	public      bool
	members     audience
	agents      []*agent
	withAgent   string               // in a DM with an agent, its id
	messages    []*message           // oldest first, thread replies included
	readUntil   map[string]time.Time // by user id
	created     time.Time
}

// conversationBasics is what the rows for channels and DMs share.
type conversationBasics struct {
	ID        string    `json:"id"`
	Name      *string   `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	Unread    *int      `json:"unreadCount,omitzero"`
}

func (v *conversation) has(p *person) bool {
	return slices.Contains(v.members, p) || v.kind == taskKind && v.members.includes(p)
}

// allConversations includes the comments on tasks, which no route lists.
func (w *workspace) allConversations() []*conversation {
	all := slices.Clone(w.conversations)
	for _, b := range w.boards {
		for _, t := range b.tasks {
			if t.comments != nil {
				all = append(all, t.comments)
			}
		}
	}
	return all
}

func (v *conversation) listedFor(p *person) bool { return v.public || v.has(p) }

func (v *conversation) topLevel() []*message { return v.repliesTo(nil) }

func (v *conversation) repliesTo(root *message) []*message {
	return filter(v.messages, func(m *message) bool { return m.root == root })
}

func (v *conversation) unread(p *person) int {
	if !v.has(p) {
		return 0
	}
	unread, readUntil := 0, v.readUntil[p.ID]
	for _, m := range slices.Backward(v.messages) {
		if !m.CreatedAt.After(readUntil) {
			break
		}
		if m.root == nil {
			unread++
		}
	}
	return unread
}

func (c *call) conversationByID(kind, id string) *conversation {
	return find(c.workspace.conversations, func(v *conversation) bool { return v.kind == kind && v.id == id })
}

// conversation returns the one in the path, where only members read and post.
func (c *call) conversation() (*conversation, error) {
	kind := channelKind
	if c.PathValue(dmKind) != "" {
		kind = dmKind
	}
	v := c.conversationByID(kind, c.PathValue(kind))
	if v == nil {
		return nil, missing("Conversation")
	}
	if !v.has(c.person) {
		return nil, notAllowed("You are not a member of this conversation.")
	}
	return v, nil
}

func (c *call) listedConversations(kind string) []*conversation {
	return filter(c.workspace.conversations, func(v *conversation) bool { return v.kind == kind && v.listedFor(c.person) })
}

func (c *call) conversationBasics(v *conversation) conversationBasics {
	basics := conversationBasics{ID: v.id, Name: orNull(v.name), CreatedAt: v.created, UpdatedAt: v.created}
	if len(v.messages) > 0 && !c.unkind() {
		basics.UpdatedAt = v.messages[len(v.messages)-1].CreatedAt
	}
	if c.servesAssumed() {
		basics.Unread = new(v.unread(c.person))
	}
	return basics
}

func (c *call) listChannels() (any, error) {
	type row struct {
		conversationBasics
		Slug        string  `json:"slug"`
		Type        string  `json:"type"`
		IsDefault   bool    `json:"isDefault"`
		Description *string `json:"description"`
		Topic       *string `json:"topic"`
		IsMember    *bool   `json:"isMember,omitzero"`
	}
	return named[[]row]{"channels": transform(c.listedConversations(channelKind), func(v *conversation) row {
		r := row{
			conversationBasics: c.conversationBasics(v),
			Slug:               v.name, Type: "private", IsDefault: v.name == "general", Topic: orNull(v.topic),
		}
		if v.public {
			r.Type = "public"
		}
		if c.servesAssumed() {
			r.IsMember = new(v.has(c.person))
		}
		return r
	})}, nil
}

func (c *call) listDMs() (any, error) {
	type member struct {
		UserID    string `json:"userId"`
		Email     string `json:"email"`
		FirstName string `json:"firstName"`
		LastName  string `json:"lastName"`
	}
	type row struct {
		conversationBasics
		IsGroup bool     `json:"isGroup"`
		Members []member `json:"members"`
	}
	return named[[]row]{"dms": transform(c.listedConversations(dmKind), func(v *conversation) row {
		members := transform(v.members, func(p *person) member { return member{p.ID, p.Email, p.FirstName, p.LastName} })
		return row{c.conversationBasics(v), len(members) > 2, members}
	})}, nil
}
