package upstream

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// EditMessage replaces all of the content of one of the person's messages. A part that was read as
// [Part.Other] is sent back as it came.
func (s *Session) EditMessage(ctx context.Context, workspace, messageID string, content []Part) (Message, error) {
	parts := make([]any, len(content))
	for i, part := range content {
		if parts[i] = part; part.Other != "" {
			parts[i] = jsontext.Value(part.Other)
		}
	}
	return s.oneMessage(ctx, routeEditMessage.at(workspace, messageID).sending(struct {
		Content []any `json:"content"`
	}{parts}))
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
	data, err := fetch[struct {
		Pinned *bool `json:"pinned"`
	}](ctx, s, route.at(workspace, messageID))
	return err == nil && *data.Pinned, err
}

// AddReaction reacts to a message, and returns how many people have with that emoji.
func (s *Session) AddReaction(ctx context.Context, workspace, messageID, emoji string) (count int, err error) {
	data, err := fetch[struct {
		Emoji string `json:"emoji"`
		Count int    `json:"count"`
	}](ctx, s, routeAddReaction.at(workspace, messageID, emoji))
	return data.Count, err
}

// RemoveReaction takes back the person's reaction.
func (s *Session) RemoveReaction(ctx context.Context, workspace, messageID, emoji string) error {
	return s.perform(ctx, routeRemoveReaction.at(workspace, messageID, emoji))
}
