package upstream

import (
	"slices"
	"time"
)

// stampSlack is how far apart Coline may stamp the parts of one change.
const stampSlack = 2 * time.Second

// StampEvidence says whether a kind of item's updatedAt follows the messages in it, which Coline does not publish.
// One counterexample outweighs any number of examples.
type StampEvidence int32

// The states of the evidence. The greater one wins.
const (
	StampsUnknown StampEvidence = iota
	StampsFollow
	StampsLag
)

// StampOf judges an item's times by one of the messages in it.
func StampOf(created, updated time.Time, inside Message) StampEvidence {
	switch gap := updated.Sub(inside.CreatedAt); {
	case gap < -stampSlack, !updated.After(created) && gap < 0:
		return StampsLag
	case gap <= stampSlack && gap.Abs() < updated.Sub(created):
		return StampsFollow
	}
	return StampsUnknown
}

// learnStamps keeps what a thread shows of whether a reply moves its first message's updatedAt.
func (c *Client) learnStamps(thread Thread) {
	if len(thread.Replies) == 0 || !(Conversation{Kind: thread.Root.ContainerKind}).IsChannelOrDM() {
		return
	}
	switch evidence := StampOf(thread.Root.CreatedAt, thread.Root.UpdatedAt, thread.Replies[len(thread.Replies)-1]); {
	case evidence == StampsLag:
		c.threadStamps.Store(int32(StampsLag))
	case evidence == StampsFollow && !thread.Root.EditedAt.Equal(thread.Root.UpdatedAt):
		c.threadStamps.CompareAndSwap(int32(StampsUnknown), int32(StampsFollow))
	}
}

// ListsShowThreads reports whether this Coline has been seen to move a message's updatedAt with each
// reply. If so, only a message that is [Message.TouchedSince] a time can have a reply since then.
func (s *Session) ListsShowThreads() bool {
	return StampEvidence(s.client.threadStamps.Load()) == StampsFollow
}

// LearnFromLatest keeps what a conversation's updatedAt and its latest messages, oldest first, show of
// [Session.DirectoriesShowReplies]. Only a reply that is well after the last message can show it.
func (s *Session) LearnFromLatest(updated time.Time, latest []Message) {
	hadReplyThen := func(m Message) bool { return m.EditedAt.IsZero() && updated.Sub(m.UpdatedAt).Abs() <= stampSlack }
	if slices.ContainsFunc(latest, hadReplyThen) && updated.Sub(latest[len(latest)-1].CreatedAt) > stampSlack {
		s.client.repliesMoveConversations.Store(true)
	}
}

// DirectoriesShowReplies reports whether this Coline has been seen to move a conversation's updatedAt with a reply.
func (s *Session) DirectoriesShowReplies() bool {
	return s.client.repliesMoveConversations.Load()
}

// TouchedSince reports whether something happened to the message after it was posted, at or after a time.
func (m Message) TouchedSince(since time.Time) bool {
	return m.UpdatedAt.After(m.CreatedAt) && !m.UpdatedAt.Before(since.Add(-stampSlack))
}

// MayHaveChangedSince reports whether a conversation's own stamp is at or after a time.
func (c Conversation) MayHaveChangedSince(since time.Time) bool {
	return !c.UpdatedAt.Before(since.Add(-stampSlack))
}

// IsExplainedBy reports whether a message, or the last thing that happened to it, is the conversation's latest change.
func (c Conversation) IsExplainedBy(m Message) bool {
	at := c.UpdatedAt.Add(-stampSlack)
	return !m.CreatedAt.Before(at) || !m.UpdatedAt.Before(at)
}
