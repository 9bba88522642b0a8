package upstream

import (
	"context"
	"time"
)

// The kinds of conversation. A thread may also hang on something else, such as a task.
const (
	ChannelKind = "channel"
	DMKind      = "dm"
)

// The visibilities of a channel.
const (
	PublicChannel  = "public"
	PrivateChannel = "private"
)

// Conversation is a channel or a DM.
type Conversation struct {
	// Kind is [ChannelKind] or [DMKind].
	Kind string `json:"-"`
	ID   string `json:"id"`
	// Name may be empty for a DM.
	Name string `json:"name"`
	// Slug, Visibility and Topic are a channel's; IsGroup and Members are a DM's.
	Slug       string     `json:"slug"`
	Visibility string     `json:"type"`
	Topic      string     `json:"topic"`
	IsGroup    bool       `json:"isGroup"`
	Members    []DMMember `json:"members"`
	CreatedAt  time.Time  `json:"createdAt"`
	UpdatedAt  time.Time  `json:"updatedAt"`
	// IsMember and Unread are nil where Coline does not report them. Unread is stale unless it comes
	// from [Directory.Read].
	IsMember *bool `json:"isMember" coline:"optional"`
	Unread   *int  `json:"unreadCount" coline:"optional"`
}

// IsChannelOrDM is false for the other things that a thread can hang on.
func (c Conversation) IsChannelOrDM() bool {
	return c.Kind == ChannelKind || c.Kind == DMKind
}

// NotJoined reports whether Coline says that the person is not in the conversation.
func (c Conversation) NotJoined() bool {
	return c.IsMember != nil && !*c.IsMember
}

// DMMember is a person in a DM.
type DMMember struct {
	UserID    string `json:"userId"`
	Email     string `json:"email"`
	FirstName string `json:"firstName"`
	LastName  string `json:"lastName"`
}

// Person returns the member in the form that a workspace's members have.
func (m DMMember) Person() Person {
	return Person{ID: m.UserID, Email: m.Email, FirstName: m.FirstName, LastName: m.LastName}
}

// Channels lists every public channel, and the private ones that the person is in. Only a channel's
// members can read it.
func (s *Session) Channels(workspace string) Directory[Conversation] {
	return s.conversations(ChannelKind, routeChannels.at(workspace))
}

// DMs lists the person's direct conversations.
func (s *Session) DMs(workspace string) Directory[Conversation] {
	return s.conversations(DMKind, routeDMs.at(workspace))
}

func (s *Session) conversations(kind string, r typedRequest[none, []Conversation]) Directory[Conversation] {
	listed := directory(s, r)
	listed.load = func(ctx context.Context) ([]Conversation, error) {
		conversations, err := fetch(ctx, s, r)
		for i := range conversations {
			conversations[i].Kind = kind
		}
		return conversations, err
	}
	return listed
}
