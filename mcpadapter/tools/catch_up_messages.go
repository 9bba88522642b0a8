package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// maxReadFirst keeps a crowd of busy conversations from holding up the search for mentions.
	maxReadFirst    = 20
	catchUpPageSize = 100
	maxOlderPages   = 10

	// liveThreadAge is how long before since a message is likely to have had replies after it.
	liveThreadAge = 4 * time.Hour
	// threadSettleTime is how old a thread's stamp must be before no further reply can share it.
	threadSettleTime = 5 * time.Second

	// Where threads have to be guessed, those of earlier messages are read for up to maxEarlierThreads
	// of the week before, and for the last few of a DM however old they are.
	threadLookBack    = 7 * 24 * time.Hour
	maxEarlierThreads = 10
	lastDMThreads     = 3

	newMessageLength = 1000
	lineLength       = 120
)

// planConversations orders them by what their lists show: changed ones first, and among equals DMs, then unread ones.
func (c *catchUp) planConversations(all []upstream.Conversation) {
	changed := func(v upstream.Conversation) bool { return v.MayHaveChangedSince(c.plan.Since) }
	unread := func(v upstream.Conversation) bool { return v.Unread != nil && *v.Unread > 0 }
	isDM := func(v upstream.Conversation) bool { return v.Kind == upstream.DMKind }
	slices.SortFunc(all, func(a, b upstream.Conversation) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	})
	all = putFirst(putFirst(putFirst(all, unread), isDM), changed)
	for i, v := range slices.DeleteFunc(all, upstream.Conversation.NotJoined) {
		kind := otherConversation
		if changed(v) && i < maxReadFirst {
			kind = changedConversation
		}
		c.plan.add(catchUpStep{Kind: kind, ConversationID: v.ID, Quiet: !changed(v)})
	}
}

func (c *catchUp) readPage(ctx context.Context, step catchUpStep) (finishStep, error) {
	in := c.conversations[step.ConversationID]
	page, err := c.call.Coline.Messages(ctx, c.workspace, in, upstream.Paging{Limit: catchUpPageSize, Cursor: step.Cursor})
	unrelated := c.unrelatedThreads(ctx, step, page.Items)
	return func() bool {
		if !c.report(in, page.Items, nil) {
			return false
		}
		if step.Page == 0 && !page.FromStart {
			c.judgeStamps(in, page.Items)
			if in.MayHaveChangedSince(c.plan.Since) {
				c.plan.Unexplained[in.ID] = true
			}
		}
		c.explain(in, page.Items)
		c.planThreads(step, in, page, unrelated)
		c.planNextPage(step, in, page)
		return true
	}, err
}

// unrelatedThreads are those that an earlier call read, and that hold nothing for the person. An edit of a reply
// moves no stamp, so a mention that it adds is left to the search. Where no page has news, the threads are what
// shows that the channel was active.
func (c *catchUp) unrelatedThreads(ctx context.Context, step catchUpStep, page []upstream.Message) map[string]bool {
	hasNews := step.Page > 0 && step.Kind != olderPage || slices.ContainsFunc(page, c.isNews)
	if !hasNews || !c.call.Coline.ListsShowThreads() || !c.call.Scopes.Has(scope.WorkspaceRead) {
		return nil
	}
	roots := where(page, func(m upstream.Message) bool { return m.TouchedSince(c.plan.Since) })
	unrelated := map[string]bool{}
	for i, noted := range c.memory.recall(ctx, convert(roots, c.threadField)...) {
		unrelated[roots[i].ID] = noted != ""
	}
	return unrelated
}

// threadField names a thread in the memory, as it is until the next reply.
func (c *catchUp) threadField(root upstream.Message) string {
	return fingerprint(c.workspace, root.ID, strconv.FormatInt(root.UpdatedAt.UnixNano(), 10))
}

// judgeStamps learns from a conversation's latest messages whether its updatedAt follows them.
func (c *catchUp) judgeStamps(in upstream.Conversation, messages []upstream.Message) {
	if len(messages) == 0 || !in.IsChannelOrDM() || in.UpdatedAt.IsZero() {
		return
	}
	last := messages[len(messages)-1]
	// A message that came after the list was read is no evidence against it.
	if evidence := upstream.StampOf(in.CreatedAt, in.UpdatedAt, last); evidence != upstream.StampsLag || last.CreatedAt.Before(c.plan.Began) {
		c.plan.Stamps[in.Kind] = max(c.plan.Stamps[in.Kind], evidence)
	}
}

func (c *catchUp) explain(in upstream.Conversation, messages []upstream.Message) {
	if slices.ContainsFunc(messages, in.IsExplainedBy) {
		delete(c.plan.Unexplained, in.ID)
	}
}

func (c *catchUp) planNextPage(step catchUpStep, in upstream.Conversation, page upstream.MessagePage) {
	next := catchUpStep{Kind: step.Kind, ConversationID: in.ID, Cursor: page.NextCursor, Page: step.Page + 1}
	switch moreIsNew := page.FromStart || len(page.Items) == 0 || !page.Items[0].CreatedAt.Before(c.plan.Since); {
	case moreIsNew && page.NextCursor != "":
		c.plan.add(next)
	case moreIsNew && page.MayBeCut:
		c.result.leaveOut("%s may have more new messages, but Coline gave no cursor to them.", c.title(in))
	case page.NextCursor == "":
	case c.plan.Since.Sub(page.Items[0].CreatedAt) < liveThreadAge && slices.ContainsFunc(page.Items, c.isNews):
		c.plan.add(next) // the page ends too soon after the news to show the threads that were still going on
	case next.Page < maxOlderPages && c.plan.Unexplained[in.ID]:
		next.Kind = olderPage
		c.plan.add(next)
	}
}

func (c *catchUp) planThreads(step catchUpStep, in upstream.Conversation, page upstream.MessagePage, unrelated map[string]bool) {
	since, guessing, earlier := c.plan.Since, !c.call.Coline.ListsShowThreads(), 0
	for _, m := range slices.Backward(page.Items) {
		isOwn := in.Kind == upstream.DMKind || c.involvesMe(m)
		if m.CreatedAt.Before(since) {
			earlier++
		}
		likely := earlier == 0 || earlier <= maxEarlierThreads && since.Sub(m.CreatedAt) < threadLookBack ||
			step.Page == 0 && (c.plan.Unexplained[in.ID] || in.Kind == upstream.DMKind && earlier <= lastDMThreads)
		thread := catchUpStep{ConversationID: in.ID, MessageID: m.ID}
		switch {
		case m.TouchedSince(since) && isOwn:
			thread.Kind = ownThread
		case unrelated[m.ID]:
			c.threadsSkipped++
			continue
		case guessing && !c.plan.Probed && m.TouchedSince(time.Time{}) && m.EditedAt.IsZero():
			thread.Kind, c.plan.Probed = ownThread, true // it may show that no guessing is needed
		case m.TouchedSince(since):
			thread.Kind = touchedThread
		case guessing && likely && isOwn:
			thread.Kind = possibleOwnThread
		case guessing && likely:
			thread.Kind = possibleThread
		default:
			continue
		}
		c.plan.add(thread)
	}
}

// readThread also serves a search hit, whose thread says where it is and what it answers.
func (c *catchUp) readThread(ctx context.Context, step catchUpStep) (finishStep, error) {
	var thread upstream.Thread
	var alone bool
	var err error
	if step.ConversationID == "" {
		thread, alone, err = threadOrMessage(ctx, c.call, c.workspace, step.MessageID)
	} else if thread, err = c.call.Coline.Thread(ctx, c.workspace, step.MessageID); upstream.RefusesThread(err) {
		return func() bool { return true }, nil // the message is gone, or is itself a reply
	}
	return func() bool {
		in, listed := c.conversations[thread.Root.ContainerID]
		if !listed {
			in = upstream.Conversation{Kind: thread.Root.ContainerKind, ID: thread.Root.ContainerID}
		}
		// The conversation's own page counts the first message, but may come later or never.
		if !c.give(in, thread.Root.Message, nil) {
			return false
		}
		if !alone && !c.plan.ThreadsRead[thread.Root.ID] {
			if !c.report(in, thread.Replies, &thread) {
				return false
			}
			c.plan.ThreadsRead[thread.Root.ID] = true
			if in.Kind == upstream.ChannelKind && !c.isPartOf(&thread) && time.Since(thread.Root.UpdatedAt) > threadSettleTime {
				c.memory.learn(c.threadField(thread.Root.Message), "1")
			}
		}
		c.judgeStamps(in, thread.Replies)
		c.explain(in, thread.Messages())
		if i := slices.IndexFunc(thread.Messages(), func(m upstream.Message) bool { return m.ID == step.MessageID }); i >= 0 && step.ConversationID == "" {
			c.noteHit(thread.Messages()[i], &thread)
			c.reviewHits()
		}
		return true
	}, err
}

// report gives the new messages of a page, or of a thread if there is one, and counts them for their
// channel. It is false if the result filled up first.
func (c *catchUp) report(in upstream.Conversation, messages []upstream.Message, thread *upstream.Thread) bool {
	for _, m := range messages {
		if !c.give(in, m, thread) {
			return false
		}
	}
	news := where(messages, c.isNews)
	if len(news) == 0 || in.Kind != upstream.ChannelKind {
		return true
	}
	i := slices.IndexFunc(c.result.Channels, func(line channelLine) bool { return line.ConversationID == in.ID })
	if i < 0 {
		last := news[len(news)-1]
		line := channelLine{
			ConversationID: in.ID, Title: c.title(in), URL: c.call.Coline.LinkToConversation(c.workspace, in),
			Excerpt: words.Shorten(onOneLine(cmp.Or(c.author(in, last).Name(), "Someone")+": "+words.First(last.Text(), 2*lineLength)), lineLength),
		}
		if !c.takeRoom(line) {
			return false
		}
		i, c.result.Channels = len(c.result.Channels), append(c.result.Channels, line)
	}
	if thread == nil {
		c.result.Channels[i].NewMessages += len(news)
	} else {
		c.result.Channels[i].NewReplies += len(news)
	}
	return true
}

func (c *catchUp) isNews(m upstream.Message) bool {
	return m.AuthorID != c.me && !m.CreatedAt.Before(c.plan.Since)
}

func (c *catchUp) involvesMe(m upstream.Message) bool {
	return m.AuthorID == c.me || m.Mentions(c.me)
}

func (c *catchUp) isPartOf(thread *upstream.Thread) bool {
	return c.involvesMe(thread.Root.Message) || slices.ContainsFunc(thread.Replies, c.involvesMe)
}

// give lists a message that is for the person. It is false if there is no room.
func (c *catchUp) give(in upstream.Conversation, m upstream.Message, thread *upstream.Thread) bool {
	var list *[]newMessage
	if m.Mentions(c.me) {
		c.noteHit(m, thread)
	}
	switch {
	case c.plan.Given[m.ID] || !c.isNews(m):
		return true
	case m.Mentions(c.me):
		list = &c.result.Mentions
	case in.Kind == upstream.DMKind:
		list = &c.result.DirectMessages
	case thread != nil && c.isPartOf(thread):
		list = &c.result.ThreadReplies
	default:
		return true
	}
	row := newMessage{chatMessage: chatMessageBy(c.author(in, m), m), Type: in.Kind, URL: c.call.Coline.LinkToMessage(c.workspace, in, m.ID)}
	if in.IsChannelOrDM() {
		row.ConversationID, row.Title = in.ID, c.title(in)
	}
	if thread != nil {
		row.ThreadID = thread.Root.ID
	}
	c.cut = row.shorten(newMessageLength) || c.cut
	return giveOnce(c, m.ID, list, row)
}

func (c *catchUp) author(in upstream.Conversation, m upstream.Message) upstream.Person {
	if i := slices.IndexFunc(in.Members, func(member upstream.DMMember) bool { return member.UserID == m.AuthorID }); i >= 0 {
		return in.Members[i].Person()
	}
	return c.members[m.AuthorID]
}

// title is short even for a DM of many people.
func (c *catchUp) title(in upstream.Conversation) string {
	return words.Shorten(conversationTitle(c.call, in), lineLength)
}
