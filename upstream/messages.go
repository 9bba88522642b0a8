package upstream

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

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
	UpdatedAt time.Time `json:"updatedAt"`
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

// MarshalJSON implements json.Marshaler. A part that was read as Other is sent back as it came.
func (p Part) MarshalJSON() ([]byte, error) {
	if other := jsontext.Value(p.Other); other.IsValid(replyOptions) {
		return other, nil
	}
	type fields Part
	return fastjson.Marshal(fields(p))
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

// Mentions reports whether the message mentions a person.
func (m Message) Mentions(userID string) bool {
	return slices.ContainsFunc(m.Content, func(p Part) bool { return p.Type == MentionPart && p.UserID == userID })
}

// MessagePage is a page of a conversation, oldest first.
type MessagePage struct {
	Listing[Message]
	// FromStart means that the pages begin with the conversation's oldest messages, and not its latest.
	FromStart bool
}

type messagesReply struct {
	Messages []Message `json:"messages"`
	Page     *pageEnd  `json:"page"`
}

// Messages reads a page of a conversation, of which only Kind and ID are needed. The first page
// holds the latest messages, unless it says otherwise.
func (s *Session) Messages(ctx context.Context, workspace string, in Conversation, paging Paging) (MessagePage, error) {
	route := routeChannelMessages
	if in.Kind == DMKind {
		route = routeDMMessages
	}
	data, err := fetch(ctx, s, route.at(workspace, in.ID).paged(paging))
	page := MessagePage{Listing: listing(data.Messages, data.Page)}
	if err == nil && (data.Page.hasMore() || paging.Cursor != "") {
		page.FromStart, err = s.pagesFromStart(ctx, route.at(workspace, in.ID), data)
	}
	sortOldestFirst(page.Items)
	return page, err
}

// pagesFromStart tells which way a route's pages go. One that runs from old to new may still hold the
// latest messages, so the page after it decides, and the answer is kept.
func (s *Session) pagesFromStart(ctx context.Context, list typedRequest[none, messagesReply], page messagesReply) (bool, error) {
	known, decided := s.client.fromStart.Load(list.route)
	if len(page.Messages) == 0 {
		return known == true, nil
	}
	first, last := page.Messages[0].CreatedAt, page.Messages[len(page.Messages)-1].CreatedAt
	switch {
	case first.After(last):
		s.client.fromStart.Delete(list.route)
		return false, nil
	case decided || first.Equal(last) || !page.Page.hasMore():
		return known == true, nil
	case page.Page.NextCursor == "":
		return true, nil // nothing shows that these are the latest
	}
	next, err := fetch(ctx, s, list.paged(Paging{Limit: 1, Cursor: page.Page.NextCursor}))
	if err != nil || len(next.Messages) == 0 {
		return false, err
	}
	fromStart := next.Messages[0].CreatedAt.After(first)
	s.client.fromStart.Store(list.route, fromStart)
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

// RefusesThread reports whether an error from [Session.Thread] may be only because the message is a
// reply. Whether that route takes a reply's id is not published.
func RefusesThread(err error) bool {
	return HasStatus(err, http.StatusBadRequest) || ItemHidden(err)
}

// Thread reads the thread that a message begins or belongs to.
func (s *Session) Thread(ctx context.Context, workspace, messageID string) (Thread, error) {
	thread, err := fetch(ctx, s, routeThread.at(workspace, messageID))
	sortOldestFirst(thread.Replies)
	s.client.learnStamps(thread)
	if refusal := s.allowComment(ctx, workspace, thread.Root); refusal != nil {
		return Thread{}, refusal
	}
	return thread, err
}

// allowComment asks the hooks about the task or event that a message comments on, which only Coline's reply shows.
func (s *Session) allowComment(ctx context.Context, workspace string, m PlacedMessage) error {
	switch {
	case strings.Contains(m.ContainerKind, string(KindTask)):
		return s.allow(ctx, routeTask.at(workspace, "", m.ContainerID).request)
	case strings.Contains(m.ContainerKind, string(KindEvent)):
		return s.allow(ctx, routeEvent.at(workspace, m.ContainerID).request)
	}
	return nil
}

// Message reads one message, which may be a reply in a thread.
func (s *Session) Message(ctx context.Context, workspace, messageID string) (PlacedMessage, error) {
	message, err := fetch(ctx, s, routeMessage.at(workspace, messageID))
	if refusal := s.allowComment(ctx, workspace, message); refusal != nil {
		return PlacedMessage{}, refusal
	}
	return message, err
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
	return fetch(ctx, s, route.at(workspace, in.ID).sending(post))
}

type contentBody struct {
	Content []Part `json:"content"`
}

// PostToThread replies in a message's thread, wherever that is.
func (s *Session) PostToThread(ctx context.Context, workspace, messageID string, content []Part) (Message, error) {
	return fetch(ctx, s, routePostToThread.at(workspace, messageID).sending(contentBody{content}))
}

// EditMessage replaces all of the content of one of the person's messages.
func (s *Session) EditMessage(ctx context.Context, workspace, messageID string, content []Part) (Message, error) {
	return fetch(ctx, s, routeEditMessage.at(workspace, messageID).sending(contentBody{content}))
}

// DeleteMessage removes one of the person's messages. Coline does not say what becomes of its replies.
func (s *Session) DeleteMessage(ctx context.Context, workspace, messageID string) error {
	return s.perform(ctx, routeDeleteMessage.at(workspace, messageID))
}

// SetPinned pins or unpins a message, and returns the state that Coline reports.
func (s *Session) SetPinned(ctx context.Context, workspace, messageID string, pinned bool) (bool, error) {
	route := routeUnpin
	if pinned {
		route = routePin
	}
	shown, err := fetch(ctx, s, route.at(workspace, messageID))
	return err == nil && *shown, err
}

type reactionReply struct {
	Emoji string `json:"emoji"`
	Count int    `json:"count"`
}

// AddReaction reacts to a message, and returns how many people have with that emoji.
func (s *Session) AddReaction(ctx context.Context, workspace, messageID, emoji string) (count int, err error) {
	data, err := fetch(ctx, s, routeAddReaction.at(workspace, messageID, emoji))
	return data.Count, err
}

// RemoveReaction takes back the person's reaction.
func (s *Session) RemoveReaction(ctx context.Context, workspace, messageID, emoji string) error {
	return s.perform(ctx, routeRemoveReaction.at(workspace, messageID, emoji))
}

// Authors returns, by user id, those who wrote messages in a conversation, as far as they are known even
// after an error. Bots and guests are never members, so a missing author has the members reread only if
// the message may be newer than their cached copy.
func (s *Session) Authors(ctx context.Context, workspace string, in Conversation, messages []Message) (map[string]Person, error) {
	return s.authors(ctx, workspace, in, messages, true)
}

// KnownAuthors is [Session.Authors] for a caller whose messages are all new: it never rereads a cached copy.
func (s *Session) KnownAuthors(ctx context.Context, workspace string, in Conversation, messages []Message) (map[string]Person, error) {
	return s.authors(ctx, workspace, in, messages, false)
}

func (s *Session) authors(ctx context.Context, workspace string, in Conversation, messages []Message, reread bool) (map[string]Person, error) {
	authors := make(map[string]Person, len(in.Members))
	for _, member := range in.Members {
		authors[member.UserID] = member.Person() // a DM also names its guests
	}
	var ids, mayBeNew []string
	for _, m := range messages {
		if _, named := authors[m.AuthorID]; named || m.AuthorID == "" {
			continue
		}
		if ids = append(ids, m.AuthorID); reread && time.Since(m.CreatedAt) < directoryLife {
			mayBeNew = append(mayBeNew, m.AuthorID)
		}
	}
	members, err := s.people(ctx, workspace, ids, mayBeNew)
	maps.Copy(authors, members)
	return authors, err
}
