package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type inConversation struct {
	toolkit.InWorkspace
	ConversationID string `json:"conversation_id,omitzero" jsonschema:"An id, a #channel, or for an existing DM the other person's email."`
	Type           string `json:"type,omitzero" enum:"channel,dm"`
	ThreadID       string `json:"thread_id,omitzero" jsonschema:"A message_id, or a task's thread_id."`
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
			named, err := itemID(ctx, call, "conversation_id", in.ConversationID, in.Workspace, conversationItem)
			if err == nil {
				place.conversation, err = findConversation(ctx, call, in.Workspace, named)
			}
			return err
		})
	}
	if in.ThreadID != "" {
		lookups = append(lookups, func() error {
			messageID, err := itemID(ctx, call, "thread_id", in.ThreadID, in.Workspace, messageItem)
			if err != nil {
				return err
			}
			thread, alone, err := threadOrMessage(ctx, call, in.Workspace, messageID)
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
