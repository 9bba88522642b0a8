package watch

import (
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

var conversations = family{
	reader: "read_conversation", check: checkConversation, list: (*Visit).listConversations, read: remembering((*Visit).readConversation),
	recheck: func(ctx context.Context, coline *upstream.Session, workspace, _, messageID string) error {
		_, err := coline.Message(ctx, workspace, messageID)
		return err
	},
	cut: func(s Source) string {
		return "Coline lists " + string(s) + " from its oldest message. Only app webhooks reveal new ones."
	},
}

type conversationState struct {
	feed
	// Threads are those that are followed, by the ids of their first messages.
	Threads map[string]followedThread `json:"threads,omitempty"`
	// ThreadsFrom is when following began. A state that was stored without it has no replies to catch up on.
	ThreadsFrom time.Time `json:"threads_from,omitzero"`
	// TookOld means that messages older than threadLife have had their one chance to be followed.
	TookOld bool `json:"took_old,omitzero"`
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

// Place finds the conversation of a message that a trigger names without one.
func Place(ctx context.Context, coline *upstream.Session, workspace, messageID string) (Source, error) {
	m, err := coline.Message(ctx, workspace, messageID)
	return sourceOf(m.ContainerKind, m.ContainerID), err
}

func (v *Visit) directory() upstream.Directory[upstream.Conversation] {
	if v.Source.Root() == DMs {
		return v.Coline.DMs(v.Workspace.ID)
	}
	return v.Coline.Channels(v.Workspace.ID)
}

func (v *Visit) listConversations(ctx context.Context) error {
	listed, err := v.directory().Read(ctx)
	for _, c := range listed {
		if c.IsMember == nil || *c.IsMember {
			v.Listed = append(v.Listed, sourceOf(c.Kind, c.ID))
		}
	}
	return err
}

func (v *Visit) readConversation(ctx context.Context, c *conversationState) error {
	switch {
	case v.Seen == nil:
		c.ThreadsFrom = v.From
	case c.ThreadsFrom.IsZero():
		c.ThreadsFrom = v.Now
	}
	f := &c.feed
	kind, id := v.Source.split()
	err := f.catchUp(v, func(cursor string) (page, error) {
		listed, err := v.Coline.Messages(ctx, v.Workspace.ID, upstream.Conversation{Kind: kind, ID: id}, upstream.Paging{Limit: pageSize, Cursor: cursor})
		messages := listed.Items
		if err != nil || len(messages) == 0 {
			return page{}, err
		}
		v.follow(c, messages)
		err = v.reportMessages(ctx, f, messages, "", f.Floor)
		if v.Cut = listed.FromStart; v.Cut {
			return page{}, err // the newest are out of reach
		}
		return page{messages[0].CreatedAt, messages[len(messages)-1].CreatedAt, listed.NextCursor}, err
	})
	if err != nil {
		return err
	}
	// What a webhook has named and the list lacks is a reply, in a thread that may not be followed.
	if err := v.lookUp(len(v.Items), f.knows, func(messageID string) error { return v.readNamed(ctx, f, messageID) }); err != nil {
		return err
	}
	if err := v.readThreads(ctx, c); err != nil {
		return err
	}
	f.raiseFloor(v)
	f.forgetUpTo(c.lowestFloor())
	return nil
}

// readNamed reports a message that a webhook has named, with the others in its thread that one has.
func (v *Visit) readNamed(ctx context.Context, f *feed, messageID string) error {
	m, err := v.Coline.Message(ctx, v.Workspace.ID, messageID)
	if _, id := v.Source.split(); err != nil || m.ContainerID != id {
		return err
	}
	// Only the thread route names a reply's root, and Coline may refuse it a reply's id or give the reply as a root.
	thread, err := v.Coline.Thread(ctx, v.Workspace.ID, messageID)
	switch {
	case err == nil && thread.Root.ID != messageID:
		named := slices.DeleteFunc(thread.Replies, func(reply upstream.Message) bool { return !slices.Contains(v.Items, reply.ID) })
		return v.reportMessages(ctx, f, append(named, m.Message), thread.Root.ID, f.Floor)
	case err == nil, upstream.RefusesThread(err), upstream.ItemBroken(err):
		return v.reportMessages(ctx, f, []upstream.Message{m.Message}, "", f.Floor)
	}
	return err
}

// reportMessages reports those after a floor that the feed does not know.
func (v *Visit) reportMessages(ctx context.Context, f *feed, messages []upstream.Message, threadID string, floor time.Time) error {
	me := v.Coline.PersonID()
	var in upstream.Conversation
	var people map[string]upstream.Person
	for i, m := range messages {
		if f.knows(m.ID) || !m.CreatedAt.After(floor) {
			continue
		}
		if m.AuthorID == me {
			f.note(m.ID, m.CreatedAt)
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
		if in.Kind == upstream.DMKind || mentions(m, me) {
			change.Event = MessageMentioned
			v.Changes = append(v.Changes, change)
		}
		f.note(m.ID, m.CreatedAt)
	}
	return nil
}

func mentions(m upstream.Message, personID string) bool {
	return slices.ContainsFunc(m.Content, func(p upstream.Part) bool { return p.Type == upstream.MentionPart && p.UserID == personID })
}

// conversation describes the source, as far as its directory does.
func (v *Visit) conversation(ctx context.Context) (upstream.Conversation, error) {
	kind, id := v.Source.split()
	c, found, err := v.directory().Find(ctx, func(c upstream.Conversation) bool { return c.ID == id })
	if !found {
		c = upstream.Conversation{Kind: kind, ID: id}
	}
	return c, err
}
