package tools

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxMessagesRemembered = 5000
	// threadSettleTime is how old a thread's stamp must be before no further reply can share it.
	threadSettleTime = 5 * time.Second
)

// messageMemory holds what a person's earlier catch_up calls read, as ids and times. It says only what need not
// be read, so nothing in a result comes from it.
type messageMemory struct {
	memory
	workspace string
	// learnt are fields and their values, in turn.
	learnt []string
}

func newMessageMemory(call *toolkit.Call, workspace string) *messageMemory {
	return &messageMemory{memory: newMemory(call.Store, secret.ID(call.Coline.PersonID()), "messages", maxMessagesRemembered), workspace: workspace}
}

func (m *messageMemory) save(ctx context.Context) {
	m.keep(ctx, m.learnt...)
}

// threadField names a thread as it is until the next reply.
func (m *messageMemory) threadField(root upstream.Message) string {
	return fingerprint(m.workspace, root.ID, strconv.FormatInt(root.UpdatedAt.UnixNano(), 10))
}

// noteUnrelated records a thread that the person is no part of.
func (m *messageMemory) noteUnrelated(root upstream.Message) {
	if time.Since(root.UpdatedAt) > threadSettleTime {
		m.learnt = append(m.learnt, m.threadField(root), "1")
	}
}

// unrelated returns the ids of the messages whose threads were noted so, and have the same stamp still.
func (m *messageMemory) unrelated(ctx context.Context, roots []upstream.Message) map[string]bool {
	ids := map[string]bool{}
	for i, noted := range m.recall(ctx, convert(roots, m.threadField)...) {
		ids[roots[i].ID] = noted != ""
	}
	return ids
}

// messageOrigin is when a message was posted and, for a reply, under which message. Neither ever changes.
type messageOrigin struct {
	postedAt time.Time
	rootID   string
}

func (m *messageMemory) noteOrigin(messageID string, origin messageOrigin) {
	m.learnt = append(m.learnt, fingerprint(m.workspace, messageID), fmt.Sprintf("%d %q", origin.postedAt.UnixNano(), origin.rootID))
}

// origins leaves out the messages that are not remembered.
func (m *messageMemory) origins(ctx context.Context, messageIDs []string) map[string]messageOrigin {
	origins := map[string]messageOrigin{}
	for i, noted := range m.recall(ctx, convert(messageIDs, func(id string) string { return fingerprint(m.workspace, id) })...) {
		var nanoseconds int64
		var rootID string
		if _, err := fmt.Sscanf(noted, "%d %q", &nanoseconds, &rootID); err == nil {
			origins[messageIDs[i]] = messageOrigin{time.Unix(0, nanoseconds), rootID}
		}
	}
	return origins
}
