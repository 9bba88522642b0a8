package tools

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

type reactionInput struct {
	onMessage
	Emoji string `json:"emoji" max:"32" jsonschema:"One emoji itself, like 👍; not its name."`
}

type messageReaction struct {
	messageLink
	Emoji   string `json:"emoji"`
	Reacted bool   `json:"reacted" jsonschema:"Whether the person now has this reaction on the message."`
	Count   int    `json:"count,omitzero" jsonschema:"After adding: how many people have it."`
}

var _ = define(toolkit.Spec{
	Name:        "add_reaction",
	Title:       "React to message",
	Description: "React to a chat message with an emoji, such as a thumbs up to like it or a heart.",
	Hints:       toolkit.Hints{Idempotent: true},
	Calls:       2,
	Examples: []string{
		"react to a message", "give it a thumbs up", "like that post", "put a heart emoji on it", "add a reaction",
		"acknowledge with a check mark", "+1 a message",
	},
}, func(ctx context.Context, call *toolkit.Call, in reactionInput) (messageReaction, error) {
	// Coline may store any text as a reaction, and show ":tada:" to everyone as written.
	if len(in.Emoji) == utf8.RuneCountInString(in.Emoji) || strings.ContainsFunc(in.Emoji, isNoPartOfEmoji) {
		return messageReaction{}, toolkit.Refuse("emoji: %s is not an emoji. Pass the character itself, like 👍 or 🎉.", suggest.Quote(in.Emoji))
	}
	message, err := in.find(ctx, call)
	if err != nil {
		return messageReaction{}, err
	}
	count, err := call.Coline.AddReaction(ctx, in.Workspace, message.ID, in.Emoji)
	return messageReaction{message.link(call), in.Emoji, true, count}, err
})

func isNoPartOfEmoji(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsLetter(r) && r != 'ℹ' // the one emoji that is a letter
}

var _ = define(toolkit.Spec{
	Name:        "remove_reaction",
	Description: "Take back or undo the person's own emoji reaction to a chat message. Other people's reactions stay.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	Examples: []string{
		"remove my reaction", "undo the thumbs up", "unlike a post", "take the emoji off a message", "unreact", "clear the heart I added",
	},
}, func(ctx context.Context, call *toolkit.Call, in reactionInput) (messageReaction, error) {
	message, err := in.find(ctx, call)
	if err != nil {
		return messageReaction{}, err
	}
	err = call.Coline.RemoveReaction(ctx, in.Workspace, message.ID, in.Emoji)
	return messageReaction{messageLink: message.link(call), Emoji: in.Emoji}, err
})

type messagePin struct {
	messageLink
	Pinned bool `json:"pinned"`
}

var _ = define(toolkit.Spec{
	Name:        "pin_message",
	Description: "Pin a chat message in its channel or DM, so that everyone there finds it easily.",
	Hints:       toolkit.Hints{Idempotent: true},
	Calls:       2,
	Examples: []string{
		"pin a message", "keep this post at the top of the channel", "make the announcement sticky",
		"highlight an important message for everyone", "add it to the pins",
	},
}, settingPinned(true))

var _ = define(toolkit.Spec{
	Name:        "unpin_message",
	Description: "Remove a chat message from the pinned ones of its channel or DM, for everyone. The message stays.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	Examples: []string{
		"unpin a message", "remove the pin", "take a post off the pinned list", "stop pinning the announcement",
		"unstick it from the top of the channel",
	},
}, settingPinned(false))

func settingPinned(wanted bool) func(context.Context, *toolkit.Call, onMessage) (messagePin, error) {
	return func(ctx context.Context, call *toolkit.Call, in onMessage) (messagePin, error) {
		message, err := in.find(ctx, call)
		if err != nil {
			return messagePin{}, err
		}
		pinned, err := call.Coline.SetPinned(ctx, in.Workspace, message.ID, wanted)
		return messagePin{message.link(call), pinned}, err
	}
}
