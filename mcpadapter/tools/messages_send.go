package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type sendMessageInput struct {
	inConversation
	Text             string `json:"text" max:"40000" jsonschema:"Markdown. Mention with @ada@example.com or @Ada Okafor."`
	ReplyToMessageID string `json:"reply_to_message_id,omitzero" jsonschema:"A message to quote."`
	repeatable
}

type postedMessage struct {
	MessageID      string   `json:"message_id"`
	ConversationID string   `json:"conversation_id"`
	Title          string   `json:"title,omitzero" jsonschema:"The conversation's."`
	ThreadID       string   `json:"thread_id,omitzero"`
	Mentioned      []person `json:"mentioned"`
	NotMentioned   []string `json:"not_mentioned,omitempty" jsonschema:"@words that name no member, posted as plain text."`
	URL            string   `json:"url"`
	repeated
}

var _ = define(toolkit.Spec{
	Name:        "send_message",
	Description: "Post as the person in a channel, DM or thread, at once.",
	Does:        toolkit.Does(upstream.Send, upstream.KindMessage),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	MoreCalls:   "One more in a thread, and one more if an @word names no known member.",
	Examples: []string{
		"send a chat message", "post in a channel", "DM a colleague", "tell the team that the release is out", "reply in a thread",
		"ping someone", "let a teammate know I will be late", "comment on a task", "announce it in general", "ask a question in the chat",
		"write a direct message", "share an update with the channel", "say thanks to everyone", "give everyone a heads up",
		"notify and mention a person", "message my manager that I am out sick", "say hello in #general", "leave a comment on a ticket",
	},
}, func(ctx context.Context, call *toolkit.Call, in sendMessageInput) (postedMessage, error) {
	var place messagePlace
	var written composedMessage
	err := fanout.All(
		func() (err error) { place, err = in.locate(ctx, call); return err },
		func() (err error) { written, err = composeMessage(ctx, call, in.Workspace, in.Text); return err },
	)
	if err != nil {
		return postedMessage{}, err
	}
	quotedID, err := itemID(ctx, call, "reply_to_message_id", in.ReplyToMessageID, in.Workspace, messageItem)
	if err != nil {
		return postedMessage{}, err
	}
	var posted upstream.Message
	repeat, err := in.createOnce(ctx, call, "message", in, func(ctx context.Context) (id string, err error) {
		posted, err = place.post(ctx, call, written.parts, quotedID)
		return posted.ID, err
	}, func(id string) error {
		found, err := call.Coline.Message(ctx, in.Workspace, id)
		posted = found.Message
		return err
	})
	if err != nil {
		return postedMessage{}, err
	}
	if !repeat.Repeat {
		markRead(ctx, call, textOfMessage(posted))
	}
	result := postedMessage{
		MessageID: posted.ID, ConversationID: place.conversation.ID, Title: conversationTitle(call, place.conversation),
		ThreadID: place.threadID(), NotMentioned: written.unknown, URL: place.link(call, posted.ID), repeated: repeat,
	}
	for _, member := range written.mentioned {
		if posted.Mentions(member.ID) {
			result.Mentioned = append(result.Mentioned, person{Name: member.Name(), Email: member.Email})
		}
	}
	return result, nil
})

func (p messagePlace) post(ctx context.Context, call *toolkit.Call, parts []upstream.Part, quotedID string) (upstream.Message, error) {
	switch {
	case p.thread != nil && quotedID == "":
		return call.Coline.PostToThread(ctx, p.workspace, p.threadID(), parts)
	case !p.conversation.IsChannelOrDM():
		return upstream.Message{}, toolkit.Refuse("reply_to_message_id: only a message in a channel or DM can be quoted. Leave it out.")
	}
	// The thread route takes no quote.
	return call.Coline.PostMessage(ctx, p.workspace, p.conversation, upstream.Post{Content: parts, QuotedID: quotedID, ThreadRootID: p.threadID()})
}
