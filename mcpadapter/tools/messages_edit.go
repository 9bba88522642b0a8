package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type onMessage struct {
	toolkit.InWorkspace
	MessageID string `json:"message_id" jsonschema:"From read_conversation or send_message, or the message's id from search."`
}

// placedMessage is a message with its conversation.
type placedMessage struct {
	upstream.Message
	place messagePlace
}

type messageLink struct {
	MessageID string `json:"message_id"`
	URL       string `json:"url"`
}

func (m placedMessage) link(call *toolkit.Call) messageLink {
	return messageLink{m.ID, m.place.link(call, m.ID)}
}

func (on *onMessage) resolve(ctx context.Context, call *toolkit.Call) (err error) {
	on.MessageID, err = itemID(ctx, call, "message_id", on.MessageID, on.Workspace, messageItem)
	return err
}

func (on onMessage) item() (itemKind, string) { return messageItem, on.MessageID }

func (on onMessage) find(ctx context.Context, call *toolkit.Call) (placedMessage, error) {
	message, err := call.Coline.Message(ctx, on.Workspace, on.MessageID)
	if err != nil {
		return placedMessage{}, err
	}
	return placedMessage{message.Message, messagePlace{workspace: on.Workspace, conversation: containerOf(ctx, call, on.Workspace, message)}}, nil
}

func (on onMessage) findOwn(ctx context.Context, call *toolkit.Call) (placedMessage, error) {
	message, err := on.find(ctx, call)
	if err == nil && message.AuthorID != call.Coline.PersonID() {
		err = toolkit.Refuse("message_id: someone else wrote this message, and only its author can edit or delete it. Nothing was changed.")
	}
	return message, err
}

type editMessageInput struct {
	onMessage
	Text string `json:"text" max:"40000" jsonschema:"All of the new text, in Markdown. Mention with @ada@example.com or @Ada Okafor."`
}

type editedMessage struct {
	messageLink
	Text         string   `json:"text,omitzero" jsonschema:"As it now reads."`
	NotMentioned []string `json:"not_mentioned,omitempty" jsonschema:"@words that name no member, kept as plain text."`
}

var _ = define(toolkit.Spec{
	Name:        "edit_message",
	Description: "Change or correct a chat message that the person posted in a channel, DM or thread, as to fix a typo. Replaces its whole text; attachments stay.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	MoreCalls:   "One more if an @word names no known member.",
	Examples: []string{
		"edit my message", "correct what I posted", "fix a mistake in my last chat message", "reword my post", "change the text of a DM I sent",
		"update my comment", "amend a reply in a thread",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in editMessageInput) (editedMessage, error) {
	message, err := in.findOwn(ctx, call)
	if err != nil {
		return editedMessage{}, err
	}
	attachments := slices.DeleteFunc(slices.Clone(message.Content), func(p upstream.Part) bool { return p.Other == "" })
	for _, part := range attachments {
		// read_conversation shows each as a line of the text, which a model may hand back.
		in.Text = strings.TrimPrefix(strings.Replace("\n"+in.Text, "\n"+part.Other, "", 1), "\n")
	}
	if err := textOfMessage(message.Message).checkReplace(ctx, call, "text", in.Text); err != nil {
		return editedMessage{}, err
	}
	written, err := composeMessage(ctx, call, in.Workspace, in.Text)
	if err != nil {
		return editedMessage{}, err
	}
	stored, err := call.Coline.EditMessage(ctx, in.Workspace, in.MessageID, append(written.parts, attachments...))
	if err == nil {
		markRead(ctx, call, textOfMessage(stored))
	}
	return editedMessage{message.link(call), stored.Text(), written.unknown}, err
}))

type deleteMessageInput struct {
	onMessage
	WithReplies bool `json:"with_replies,omitzero" jsonschema:"Required for a message that has replies, which may be deleted with it."`
}

type deletedMessage struct {
	MessageID string `json:"message_id"`
	Deleted   bool   `json:"deleted"`
	URL       string `json:"url" jsonschema:"The conversation that it was in."`
}

var _ = define(toolkit.Spec{
	Name:        "delete_message",
	Description: "Delete, unsend or take back a chat message that the person posted in a channel, DM or thread.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       3,
	Examples: []string{
		"delete my message", "unsend that DM", "remove a post from the channel", "take back what I said in chat",
		"retract a message sent by mistake", "take down my comment",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in deleteMessageInput) (deletedMessage, error) {
	message, err := in.findOwn(ctx, call)
	if err != nil {
		return deletedMessage{}, err
	}
	if !in.WithReplies {
		if err := message.checkNoReplies(ctx, call); err != nil {
			return deletedMessage{}, err
		}
	}
	err = call.Coline.DeleteMessage(ctx, in.Workspace, in.MessageID)
	return deletedMessage{MessageID: message.ID, Deleted: true, URL: message.place.link(call, "")}, err
}))

func (m placedMessage) checkNoReplies(ctx context.Context, call *toolkit.Call) error {
	switch thread, err := call.Coline.Thread(ctx, m.place.workspace, m.ID); {
	case upstream.RefusesThread(err):
		return nil
	case err == nil && thread.Root.ID == m.ID && len(thread.Replies) > 0:
		return toolkit.Refuse("with_replies: this message begins a thread, whose replies (%d) may be deleted with it. Nothing was changed. "+
			"Pass with_replies: true only if the person agrees, or change its text with edit_message.", len(thread.Replies))
	default:
		return err
	}
}
