package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type inConversation struct {
	toolkit.InWorkspace
	ConversationID string `json:"conversation_id,omitzero" jsonschema:"An id, a #channel, or for an existing DM the other person's email."`
	Type           string `json:"type,omitzero" enum:"channel,dm"`
	ThreadID       string `json:"thread_id,omitzero" jsonschema:"A message_id, for that message's thread."`
}

// messagePlace is a conversation, or a thread in it.
type messagePlace struct {
	workspace    string
	conversation upstream.Conversation
	thread       *upstream.Thread
}

func (in inConversation) locate(ctx context.Context, call *toolkit.Call) (messagePlace, error) {
	place := messagePlace{workspace: in.Workspace}
	var lookups []func() error
	if in.ConversationID != "" {
		lookups = append(lookups, func() (err error) {
			place.conversation, err = findConversation(ctx, call, in.Workspace, in.ConversationID)
			return err
		})
	}
	if in.ThreadID != "" {
		lookups = append(lookups, func() error {
			thread, alone, err := threadOrMessage(ctx, call, in.Workspace, in.ThreadID)
			if place.thread = &thread; alone {
				return toolkit.Refuse("thread_id: Coline has this message but gives no thread for it, as it may for a reply. Pass the id of the thread's first message.")
			}
			return err
		})
	}
	if lookups == nil {
		return place, toolkit.Refuse("conversation_id: is required, unless there is a thread_id. list_conversations gives the ids.")
	}
	if err := fanout.All(lookups...); err != nil {
		return place, err
	}
	switch {
	case in.ConversationID == "":
		place.conversation = containerOf(ctx, call, in.Workspace, place.thread.Root)
	case place.thread != nil && place.thread.Root.ContainerID != place.conversation.ID:
		return place, toolkit.Refuse("thread_id: that message is in %s, not in conversation_id %s. Correct one of them, or leave conversation_id out.",
			suggest.Quote(place.thread.Root.ContainerID), suggest.Quote(in.ConversationID))
	}
	if in.Type != "" && in.Type != place.conversation.Kind {
		return place, toolkit.Refuse("type: this conversation's is %s, not %s. Check the id, or leave type out.", suggest.Quote(place.conversation.Kind), in.Type)
	}
	return place, nil
}

// threadOrMessage gives a message alone, as a thread's root, if Coline shows it but refuses its thread.
func threadOrMessage(ctx context.Context, call *toolkit.Call, workspace, messageID string) (thread upstream.Thread, alone bool, err error) {
	if thread, err = call.Coline.Thread(ctx, workspace, messageID); !upstream.RefusesThread(err) {
		return thread, false, err
	}
	thread.Root, err = call.Coline.Message(ctx, workspace, messageID)
	return thread, err == nil, err
}

// containerOf makes do without a title and a link if the conversation cannot be looked up.
func containerOf(ctx context.Context, call *toolkit.Call, workspace string, message upstream.PlacedMessage) upstream.Conversation {
	container := upstream.Conversation{Kind: message.ContainerKind, ID: message.ContainerID}
	if container.IsChannelOrDM() {
		if found, err := findConversation(ctx, call, workspace, container.ID); err == nil {
			return found
		}
	}
	return container
}

func (p messagePlace) threadID() string {
	if p.thread == nil {
		return ""
	}
	return p.thread.Root.ID
}

// link leads to a message, or as near to it as Coline's known addresses go.
func (p messagePlace) link(call *toolkit.Call, messageID string) string {
	return call.Coline.LinkToMessage(p.workspace, p.conversation, messageID)
}

type readConversationInput struct {
	inConversation
	Limit  int    `json:"limit,omitzero" min:"1" max:"100" jsonschema:"Default 30."`
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type conversationPage struct {
	ConversationID string        `json:"conversation_id"`
	Type           string        `json:"type"`
	Title          string        `json:"title,omitzero"`
	ThreadID       string        `json:"thread_id,omitzero"`
	Messages       []chatMessage `json:"messages"`
	NextCursor     string        `json:"next_cursor,omitzero"`
	Note           string        `json:"note,omitzero"`
	URL            string        `json:"url"`
}

type chatMessage struct {
	MessageID        string `json:"message_id"`
	AuthorName       string `json:"author_name,omitzero"`
	AuthorEmail      string `json:"author_email,omitzero"`
	AuthorID         string `json:"author_id,omitzero" jsonschema:"Only for an author whose email is not known, such as a bot or a guest."`
	CreatedAt        string `json:"created_at,omitzero"`
	Text             string `json:"text"`
	Edited           bool   `json:"edited,omitzero"`
	ReplyToMessageID string `json:"reply_to_message_id,omitzero" jsonschema:"The message that it quotes."`
}

var readConversation = toolkit.Define(toolkit.Spec{
	Name:  "read_conversation",
	Title: "Read conversation",
	Description: "The latest messages in a channel or DM, oldest first; next_cursor leads to older ones. " +
		"With thread_id, that thread from its start; next_cursor leads to later replies.",
	Scope:     scope.MessagesRead,
	Hints:     toolkit.Reads,
	Listed:    toolkit.AtMCP,
	Calls:     1,
	MoreCalls: "One more if a message of the last minute is by someone who is not a known member.",
}, func(ctx context.Context, call *toolkit.Call, in readConversationInput) (conversationPage, error) {
	place, err := in.locate(ctx, call)
	if err != nil {
		return conversationPage{}, err
	}
	found, err := place.read(ctx, call, upstream.Paging{Limit: cmp.Or(in.Limit, 30), Cursor: in.Cursor})
	if err != nil {
		return conversationPage{}, err
	}
	result := conversationPage{
		ConversationID: place.conversation.ID, Type: place.conversation.Kind, Title: conversationTitle(call, place.conversation),
		ThreadID: place.threadID(), NextCursor: found.NextCursor, URL: place.link(call, place.threadID()),
	}
	switch {
	case found.FromStart && (found.NextCursor != "" || found.MayBeCut):
		result.Note = "Do not take these for the latest messages: Coline lists this conversation from its start. Any next_cursor leads to later ones."
	case found.MayBeCut:
		result.Note = "There may be older messages, but Coline gave no cursor to them."
	}
	// Messages are worth having without the names, and author_id shows the gap.
	authors, _ := call.Coline.Authors(ctx, in.Workspace, place.conversation, found.Items)
	result.Messages = convert(found.Items, func(m upstream.Message) chatMessage { return chatMessageBy(authors[m.AuthorID], m) })
	return result, nil
})

func (p messagePlace) read(ctx context.Context, call *toolkit.Call, paging upstream.Paging) (upstream.MessagePage, error) {
	if p.thread == nil {
		return call.Coline.Messages(ctx, p.workspace, p.conversation, paging)
	}
	page, err := toolkit.PageAt(paging.Cursor, paging.Limit)
	messages, next := toolkit.Cut(p.thread.Messages(), page)
	return upstream.MessagePage{Listing: upstream.Listing[upstream.Message]{Items: messages, NextCursor: next}}, err
}

func chatMessageBy(author upstream.Person, m upstream.Message) chatMessage {
	shown := chatMessage{
		MessageID: m.ID, AuthorName: author.Name(), AuthorEmail: author.Email,
		Text: m.Text(), Edited: !m.EditedAt.IsZero(), ReplyToMessageID: m.QuotedID,
	}
	if author.Email == "" {
		shown.AuthorID = m.AuthorID
	}
	if !m.CreatedAt.IsZero() {
		shown.CreatedAt = m.CreatedAt.UTC().Format(time.RFC3339)
	}
	return shown
}
