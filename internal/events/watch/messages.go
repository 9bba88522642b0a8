package watch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/upstream"
)

// SightingLife is how long a message is remembered as seen by its audience, and so how late a poll can find a reply.
const SightingLife = 3 * day

var conversations = family{
	holds: upstream.KindMessage, check: checkConversation, list: (*visit).listConversations, read: remembering((*visit).readConversation),
	recheck: func(ctx context.Context, coline *upstream.Session, workspace, _, messageID string) error {
		_, err := coline.Message(ctx, workspace, messageID)
		return err
	},
}

type conversationState struct {
	feed
	ownThreads
}

func checkConversation(ctx context.Context, coline *upstream.Session, workspace, id string) (Source, error) {
	for _, directory := range []upstream.Directory[upstream.Conversation]{coline.Channels(workspace), coline.DMs(workspace)} {
		listed, err := directory.Read(ctx)
		if err != nil || id == "" {
			return "", err
		}
		if i := slices.IndexFunc(listed, func(c upstream.Conversation) bool { return c.ID == id }); i >= 0 {
			// A public channel is listed also for those who have not joined it and cannot read it.
			_, err := coline.Messages(ctx, workspace, listed[i], upstream.Paging{Limit: 1})
			return sourceOf(listed[i].Kind, id), err
		}
	}
	return "", errHidden
}

// Place finds the conversation of a message that a hint names without one.
func Place(ctx context.Context, coline *upstream.Session, workspace string, hint Hint) (Hint, error) {
	thread, err := readHinted(ctx, coline, workspace, hint)
	if err == nil {
		hint.Source, hint.found = sourceOf(thread.Root.ContainerKind, thread.Root.ContainerID), thread
	}
	return hint, err
}

// readHinted reads a message through the thread route, which alone names a reply's root. Coline may refuse
// that route a reply's id, or give the reply as a root. Either way it comes back as a thread of its own.
func readHinted(ctx context.Context, coline *upstream.Session, workspace string, hint Hint) (*upstream.Thread, error) {
	if hint.found != nil {
		return hint.found, nil
	}
	thread, err := coline.Thread(ctx, workspace, cmp.Or(hint.Thread, hint.Item))
	if hint.Item != "" && (upstream.RefusesThread(err) || upstream.ItemBroken(err) || err == nil && thread.Root.ContainerID == "") {
		thread = upstream.Thread{}
		thread.Root, err = coline.Message(ctx, workspace, hint.Item)
	}
	return &thread, err
}

func (v *visit) directory() upstream.Directory[upstream.Conversation] {
	if v.Source.Root() == DMs {
		return v.Coline.DMs(v.Workspace.ID)
	}
	return v.Coline.Channels(v.Workspace.ID)
}

func (v *visit) listConversations(ctx context.Context) error {
	listed, err := v.directory().Read(ctx)
	for _, c := range listed {
		if c.IsMember == nil || *c.IsMember {
			v.Listed[sourceOf(c.Kind, c.ID)] = Listing{
				Stamp: c.UpdatedAt, Created: c.CreatedAt, Private: c.Visibility == upstream.PrivateChannel,
			}
		}
	}
	v.Started, v.Finished = err == nil, err == nil
	return err
}

func (v *visit) readConversation(ctx context.Context, c *conversationState) error {
	return editJSON(&v.Followed, func(followed *followedThreads) error {
		defer func() { v.ThreadsDue = followed.nextDue(v) }()
		c.upgrade(v, followed)
		known := func(id string) bool {
			return c.knows(id) && !slices.ContainsFunc(v.Hints, func(hint Hint) bool { return hint.Item == "" && hint.Thread == id })
		}
		v.Unread = slices.DeleteFunc(v.Unread, known)
		// One read of the list may do for several hints, and also finds what no hint has named. A webhook does not
		// say whether its message is a reply, and for those who want only mentions the list may have moved far on.
		mayBeListed := slices.DeleteFunc(slices.Clone(v.Unread), func(id string) bool { return v.hintOn(id).Thread != "" || v.hintOn(id).found != nil })
		if v.List || len(mayBeListed) > 1 || len(mayBeListed) == 1 && !v.hintOn(mayBeListed[0]).Webhook && v.Interest == AllChanges {
			if err := v.listMessages(ctx, &c.feed, followed); err != nil {
				return err
			}
		}
		err := v.lookUp(known, func(id string) error { return v.readNamed(ctx, c, followed, v.hintOn(id)) })
		if err == nil {
			err = v.scanOlder(ctx, &followed.Scan)
		}
		if err == nil {
			err = v.pollThreads(ctx, followed)
		}
		if err == nil && v.Finished && len(v.Unread) == 0 {
			c.raiseFloor(v)
			if c.Upgraded.IsZero() {
				c.forgetUpTo(c.Floor)
			}
		}
		return err
	})
}

func (v *visit) listMessages(ctx context.Context, f *feed, followed *followedThreads) error {
	return f.catchUp(v, func(cursor string) (page, error) {
		listed, err := v.Coline.Messages(ctx, v.Workspace.ID, v.Source.conversation(), upstream.Paging{Limit: PageSize, Cursor: cursor})
		messages := listed.Items
		if err != nil || len(messages) == 0 {
			return page{}, err
		}
		if followed.add(v, messages); cursor == "" {
			v.Coline.LearnFromLatest(v.Stamp, messages)
		}
		if v.Long = v.Long || listed.NextCursor != ""; v.Long {
			followed.Scan.noteChange(v, when.Latest(v.Stamp, messages[len(messages)-1].CreatedAt))
		}
		// Nobody is hinted of what they saw first, so a page that was not reported is left for another to sight.
		if err = v.reportMessages(ctx, f, messages, "", f.Floor); err == nil {
			v.sight(messages, "")
			v.sightStamps(messages)
		}
		if v.Cut = listed.FromStart; v.Cut {
			return page{}, err // the newest are out of reach
		}
		return page{messages[0].CreatedAt, messages[len(messages)-1].CreatedAt, listed.NextCursor}, err
	})
}

// readNamed reports the message that a hint names, with the others in its thread that hints do. Replies
// that none names are left to become hints, since only the audience's record knows which are new.
func (v *visit) readNamed(ctx context.Context, c *conversationState, followed *followedThreads, hint Hint) error {
	thread, err := readHinted(ctx, v.Coline, v.Workspace.ID, hint)
	if err != nil || thread.Root.ContainerID != v.Source.ID() {
		return err
	}
	root := []upstream.Message{thread.Root.Message}
	if v.sightThread(followed, thread); hint.IsStamp() { // a list's stamp may differ from the thread's own
		v.StampsRead = append(v.StampsRead, hint)
	}
	if slices.ContainsFunc(v.Hints, func(h Hint) bool { return h.Item == thread.Root.ID }) {
		if err := v.reportMessages(ctx, &c.feed, root, "", when.Latest(c.Floor, v.From)); err != nil {
			return err
		}
		v.sight(root, "")
	}
	named := slices.DeleteFunc(slices.Clone(thread.Replies), func(reply upstream.Message) bool { return !slices.Contains(v.Unread, reply.ID) })
	return v.reportMessages(ctx, &c.feed, named, thread.Root.ID, when.Latest(c.replyFloor(thread.Root.ID), v.From))
}

func (v *visit) sight(messages []upstream.Message, threadID string) {
	for _, m := range messages {
		if v.Now.Sub(m.CreatedAt) < SightingLife {
			v.Sightings = append(v.Sightings, Hint{
				Source: v.Source, Item: m.ID, Thread: threadID, Created: true, At: m.CreatedAt, People: upstream.Mentioned(m.Content), Actor: m.AuthorID,
			})
		}
	}
}

// reportMessages reports those after a floor that the feed does not know.
func (v *visit) reportMessages(ctx context.Context, f *feed, messages []upstream.Message, threadID string, floor time.Time) error {
	me := v.Coline.PersonID()
	var in upstream.Conversation
	var people map[string]upstream.Person
	for i, m := range messages {
		if f.knows(m.ID) || !m.CreatedAt.After(floor) {
			continue
		}
		// A second hint may follow the first, however old the reply is.
		knownAsOf := m.CreatedAt
		if threadID != "" {
			knownAsOf = when.Latest(knownAsOf, v.Now)
		}
		forMe := v.Source.Root() == DMs || m.Mentions(me)
		if m.AuthorID == me || !forMe && v.Interest < NewItems {
			f.note(m.ID, knownAsOf)
			continue
		}
		if in.ID == "" {
			var err error
			if in, err = v.conversation(ctx); err != nil {
				return err
			}
			// If the members are hidden, the event goes out without names.
			if people, err = v.Coline.KnownAuthors(ctx, v.Workspace.ID, in, messages[i:]); err != nil && !Hidden(err) {
				return err
			}
		}
		author := people[m.AuthorID]
		change := Change{Event: MessageCreated, Key: m.ID, Item: m.ID, Filter: in.ID, At: m.CreatedAt, Data: messagePayload{
			Workspace: v.Workspace.Slug, ConversationID: in.ID, ConversationType: in.Kind, ConversationName: short(in.Name),
			MessageID: m.ID, ThreadID: threadID, AuthorName: short(author.Name()), AuthorEmail: short(author.Email),
			Excerpt: excerpt(m.Text()), URL: v.Coline.LinkToMessage(v.Workspace.Slug, in, m.ID),
		}}
		v.Changes = append(v.Changes, change)
		if forMe {
			change.Event = MessageMentioned
			v.Changes = append(v.Changes, change)
		}
		f.note(m.ID, knownAsOf)
	}
	return nil
}

// conversation describes the source, as far as its directory does.
func (v *visit) conversation(ctx context.Context) (upstream.Conversation, error) {
	c, found, err := v.directory().Find(ctx, func(c upstream.Conversation) bool { return c.ID == v.Source.ID() })
	if !found {
		c = v.Source.conversation()
	}
	return c, err
}

func (s Source) conversation() upstream.Conversation {
	kind, id := s.split()
	return upstream.Conversation{Kind: kind, ID: id}
}
