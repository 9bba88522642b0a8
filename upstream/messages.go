package upstream

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// The types of content part that Coline documents.
const (
	TextPart    = "text"
	MentionPart = "mention"
)

// Message is a post in a conversation or a thread.
type Message struct {
	ID string `json:"id"`
	// AuthorID may be empty, or name someone who is not a member.
	AuthorID  string    `json:"authorUserId"`
	Plaintext string    `json:"plaintext"`
	Content   []Part    `json:"content"`
	QuotedID  string    `json:"replyToMessageId"`
	CreatedAt time.Time `json:"createdAt"`
	EditedAt  time.Time `json:"editedAt"`
}

// Part is a piece of a message's content.
type Part struct {
	Type        string `json:"type"`
	Text        string `json:"text,omitzero"`
	UserID      string `json:"userId,omitzero"`
	DisplayName string `json:"displayName,omitzero"`
	// Other is the JSON of a part that is neither text nor a mention.
	Other string `json:"-"`
}

// UnmarshalJSON implements json.Unmarshaler. A part of any shape is kept.
func (p *Part) UnmarshalJSON(value []byte) error {
	type fields Part
	if fastjson.Unmarshal(value, (*fields)(p)) != nil || p.Type != TextPart && p.Type != MentionPart {
		*p = Part{Other: strings.ToValidUTF8(string(value), "\uFFFD")}
	}
	return nil
}

// Text is the whole message as text. Coline's plain text may leave out parts such as attachments, so
// each of those follows on a line of its own.
func (m Message) Text() string {
	var known, others strings.Builder
	for _, part := range m.Content {
		switch {
		case part.Other != "":
			others.WriteString("\n" + part.Other)
		case m.Plaintext != "":
		case part.Type == MentionPart:
			known.WriteString("@" + part.DisplayName)
		default:
			known.WriteString(part.Text)
		}
	}
	if text := m.Plaintext + known.String(); text != "" {
		return text + others.String()
	}
	return strings.TrimPrefix(others.String(), "\n")
}

// MessagePage is a page of a conversation, oldest first.
type MessagePage struct {
	Messages []Message `json:"messages"`
	Page     Page      `json:"page"`
	// FromStart means that the pages begin with the conversation's oldest messages, and not its latest.
	FromStart bool `json:"-"`
}

// Messages reads a page of a conversation, of which only Kind and ID are needed. The first page
// holds the latest messages, unless it says otherwise.
func (s *Session) Messages(ctx context.Context, workspace string, in Conversation, paging Paging) (MessagePage, error) {
	route := routeChannelMessages
	if in.Kind == DMKind {
		route = routeDMMessages
	}
	page, err := fetch[MessagePage](ctx, s, route.at(workspace, in.ID).paged(paging))
	if err == nil && (page.Page.HasMore || paging.Cursor != "") {
		page.FromStart, err = s.pagesFromStart(ctx, route, route.at(workspace, in.ID), page)
	}
	sortOldestFirst(page.Messages)
	return page, err
}

// pagesFromStart tells which way a route's pages go. One that runs from old to new may still hold the
// latest messages, so the page after it decides, and the answer is kept.
func (s *Session) pagesFromStart(ctx context.Context, route *Route, list request, page MessagePage) (bool, error) {
	known, decided := s.client.fromStart.Load(route)
	if len(page.Messages) == 0 {
		return known == true, nil
	}
	first, last := page.Messages[0].CreatedAt, page.Messages[len(page.Messages)-1].CreatedAt
	switch {
	case first.After(last):
		s.client.fromStart.Delete(route)
		return false, nil
	case decided || first.Equal(last) || !page.Page.HasMore:
		return known == true, nil
	case page.Page.Next() == "":
		return true, nil // nothing shows that these are the latest
	}
	next, err := fetch[MessagePage](ctx, s, list.paged(Paging{Limit: 1, Cursor: page.Page.Next()}))
	if err != nil || len(next.Messages) == 0 {
		return false, err
	}
	fromStart := next.Messages[0].CreatedAt.After(first)
	s.client.fromStart.Store(route, fromStart)
	return fromStart, nil
}

// sortOldestFirst is needed because Coline's order is not published. Messages of the same instant keep
// their places relative to the list's own direction.
func sortOldestFirst(messages []Message) {
	if len(messages) > 1 && messages[0].CreatedAt.After(messages[len(messages)-1].CreatedAt) {
		slices.Reverse(messages)
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

// Thread is a message with all of its replies, oldest first.
type Thread struct {
	Root    PlacedMessage `json:"rootMessage"`
	Replies []Message     `json:"replies"`
}

// PlacedMessage is a message, such as a thread's first, and where it was posted.
type PlacedMessage struct {
	Message
	// ContainerKind is [ChannelKind], [DMKind] or a value that Coline has not published.
	ContainerKind string `json:"containerType"`
	ContainerID   string `json:"containerId"`
}

// Messages returns the root and then the replies.
func (t Thread) Messages() []Message {
	return slices.Concat([]Message{t.Root.Message}, t.Replies)
}

// Thread reads the thread that a message begins or belongs to.
func (s *Session) Thread(ctx context.Context, workspace, messageID string) (Thread, error) {
	thread, err := fetch[Thread](ctx, s, routeThread.at(workspace, messageID))
	sortOldestFirst(thread.Replies)
	return thread, err
}

// Message reads one message, which may be a reply in a thread.
func (s *Session) Message(ctx context.Context, workspace, messageID string) (PlacedMessage, error) {
	data, err := fetch[struct {
		Message PlacedMessage `json:"message"`
	}](ctx, s, routeMessage.at(workspace, messageID))
	return data.Message, err
}

// Post is a new message.
type Post struct {
	Content []Part `json:"content"`
	// QuotedID and ThreadRootID must be messages of the same conversation.
	QuotedID     string `json:"replyToMessageId,omitzero"`
	ThreadRootID string `json:"threadRootMessageId,omitzero"`
}

// PostMessage posts in a conversation, of which only Kind and ID are needed.
func (s *Session) PostMessage(ctx context.Context, workspace string, in Conversation, post Post) (Message, error) {
	route := routePostToChannel
	if in.Kind == DMKind {
		route = routePostToDM
	}
	return s.oneMessage(ctx, route.at(workspace, in.ID).sending(post))
}

// PostToThread replies in a message's thread, wherever that is.
func (s *Session) PostToThread(ctx context.Context, workspace, messageID string, content []Part) (Message, error) {
	return s.oneMessage(ctx, routePostToThread.at(workspace, messageID).sending(Post{Content: content}))
}

func (s *Session) oneMessage(ctx context.Context, r request) (Message, error) {
	data, err := fetch[struct {
		Message Message `json:"message"`
	}](ctx, s, r)
	return data.Message, err
}

// Authors returns, by user id, the members who wrote the messages. Bots and guests are never listed,
// so a missing author has the members reread only if the message may be newer than their cached copy.
func (s *Session) Authors(ctx context.Context, workspace string, messages []Message) (map[string]Person, error) {
	authors := make(map[string]Person)
	for _, message := range messages {
		if message.AuthorID != "" {
			authors[message.AuthorID] = Person{}
		}
	}
	if len(authors) == 0 {
		return authors, nil
	}
	collect := func(members []Person) (suffice bool) {
		for _, member := range members {
			if _, wrote := authors[member.ID]; wrote {
				authors[member.ID] = member
			}
		}
		return !slices.ContainsFunc(messages, func(m Message) bool {
			return authors[m.AuthorID].ID != m.AuthorID && time.Since(m.CreatedAt) < directoryLife
		})
	}
	members, err := s.Members(workspace).Consult(ctx, collect)
	collect(members)
	return authors, err
}
