package jobs

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// whatWasMissed gives the mentions and DMs of a day, the other replies in threads that Ada is part of, her changed
// tasks and her unanswered invitations.
func whatWasMissed(s scene) script {
	now := time.Now()
	since, horizon := now.Add(-24*time.Hour), now.AddDate(0, 0, 90)
	return script{
		gateway: func(a *assistant) []string {
			return a.all(func(p page) []string {
				return each(slices.Concat(p.Mentions, p.DirectMessages, p.ThreadReplies, p.Tasks, p.Invitations), func(r row) string { return r.MessageID + r.TaskID + r.EventID })
			}, "catch_up", "since", since)
		},
		baseline: func(r *restAssistant) []string {
			return idsOf(gather([]func() []item{
				func() []item { return r.messagesForMe(since) },
				func() []item {
					return where(r.assignedTo(func() string { return r.me().Sub }), func(t item) bool { return !t.UpdatedAt.Before(since) })
				},
				func() []item {
					return where(r.events("list_events", now, horizon), func(e item) bool { return e.MyResponse == "needs_action" && !e.isCanceled() })
				},
			}, func(part func() []item) []item { return part() }))
		},
		want: func() []string {
			want := s.taskIDs(func(t sandbox.Task) bool { return isFor(t, sandbox.Ada) && !t.Updated.Before(since) })
			comments := sandbox.Conversation{}
			for _, t := range s.tasks(func(t sandbox.Task) bool { return t.ThreadID != "" }) {
				comments.Messages = append(comments.Messages, s.Thread(t.ThreadID)...)
			}
			for _, in := range append(s.Conversations(), comments) {
				hers := map[string]bool{}
				for _, m := range in.Messages {
					if m.AuthorID == sandbox.AdaID || slices.Contains(m.Mentions, sandbox.AdaID) {
						hers[cmp.Or(m.RootID, m.ID)] = true
					}
				}
				for _, m := range in.Messages {
					if m.AuthorID != sandbox.AdaID && !m.Created.Before(since) && (in.Kind == "dm" || slices.Contains(m.Mentions, sandbox.AdaID) || hers[m.RootID]) {
						want = append(want, m.ID)
					}
				}
			}
			for _, e := range s.Events(now, horizon) {
				if e.Response == "needs_action" && !e.Canceled {
					want = append(want, e.ID)
				}
			}
			return want
		},
	}
}

// messagesForMe trusts what the gateway has to prove first: that a list shows what changed, and that search gives
// the newest first.
func (r *restAssistant) messagesForMe(since time.Time) []item {
	var channels, dms []item
	together(func() { r.me() }, func() { channels = r.get("list_channels", nil).Channels }, func() { dms = r.get("list_dms", nil).DMs }, func() { r.members() })
	me := r.me()
	changed := func(i item) bool { return !i.UpdatedAt.Before(since) && (i.IsMember == nil || *i.IsMember) }
	involvesMe := func(m item) bool { return m.AuthorUserID == me.Sub || m.mentions(me.Sub) }
	// thread gives all of one that is for her. A list does not say who has replied.
	thread := func(id string, isDM bool) []item {
		read := r.get("get_thread", nil, id)
		if isDM || involvesMe(read.RootMessage) || slices.ContainsFunc(read.Replies, involvesMe) {
			return append(read.Replies, where([]item{read.RootMessage}, involvesMe)...)
		}
		return nil
	}
	conversations := func(route string, all []item, isDM bool) []item {
		return gather(where(all, changed), func(c item) []item {
			messages := r.messagesSince(route, c, since)
			return append(where(messages, func(m item) bool { return isDM || involvesMe(m) }),
				gather(where(messages, func(m item) bool { return m.hasThread() && changed(m) }), func(m item) []item { return thread(m.ID, isDM) })...)
		})
	}
	var inChannels, direct []item
	together(func() { inChannels = conversations("list_channel_messages", channels, false) }, func() { direct = conversations("list_dm_messages", dms, true) })
	found := slices.Concat(inChannels, direct)
	search := args{"query": "@" + me.Name, "sourceKinds": []string{"container_message"}, "limit": 50}
	for isNew := true; isNew; {
		hits := r.send("search", search)
		ids := each(hits.Results, func(hit item) string { return hit.SourceID })
		for asked := []string(nil); ; {
			// No hit after an old one needs a read.
			if old := slices.IndexFunc(ids, func(id string) bool {
				return slices.ContainsFunc(found, func(m item) bool { return m.ID == id && m.CreatedAt.Before(since) })
			}); old >= 0 {
				ids, isNew = ids[:old], false
			}
			unread := without(ids, append(idsOf(found), asked...))
			if len(unread) == 0 {
				break
			}
			turn := unread[:min(len(unread), 5)]
			found, asked = append(found, gather(turn, func(id string) []item { return thread(id, false) })...), append(asked, turn...)
		}
		search["cursor"], isNew = hits.NextCursor, isNew && hits.NextCursor != ""
	}
	return where(found, func(m item) bool { return m.AuthorUserID != me.Sub && !m.CreatedAt.Before(since) })
}

// messagesSince goes an hour further back, for threads that were going on then.
func (r *restAssistant) messagesSince(route string, in item, since time.Time) (messages []item) {
	for q := (query{"limit": strconv.Itoa(longestList)}); ; {
		listed := r.get(route, q, in.ID)
		messages, q["cursor"] = append(messages, listed.Messages...), listed.Page.NextCursor
		if q["cursor"] == "" || slices.ContainsFunc(listed.Messages, func(m item) bool { return m.CreatedAt.Before(since.Add(-time.Hour)) }) {
			return messages
		}
	}
}
