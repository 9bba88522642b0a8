package jobs

import (
	"slices"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// whatWasMissed gives the mentions and DMs of a day, thread replies included, Ada's changed tasks and her
// unanswered invitations.
func whatWasMissed(s scene) script {
	now := time.Now()
	since, horizon := now.Add(-24*time.Hour), now.AddDate(0, 0, 90)
	return script{
		gateway: func(a *assistant) []string {
			return a.all(func(p page) []string {
				return each(slices.Concat(p.Mentions, p.DirectMessages, p.Tasks, p.Invitations), func(r row) string { return r.MessageID + r.TaskID + r.EventID })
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
				for _, m := range in.Messages {
					if m.AuthorID != sandbox.AdaID && !m.Created.Before(since) && (in.Kind == "dm" || slices.Contains(m.Mentions, sandbox.AdaID)) {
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
// the newest first. It reads no thread of a channel, and leaves the mentions there to search.
func (r *restAssistant) messagesForMe(since time.Time) []item {
	var channels, dms []item
	together(func() { r.me() }, func() { channels = r.get("list_channels", nil).Channels }, func() { dms = r.get("list_dms", nil).DMs }, func() { r.members() })
	me := r.me()
	changed := func(i item) bool { return !i.UpdatedAt.Before(since) && (i.IsMember == nil || *i.IsMember) }
	var mentions, direct []item
	together(func() {
		mentions = where(gather(where(channels, changed), func(c item) []item { return r.messagesSince("list_channel_messages", c, since) }),
			func(m item) bool { return m.mentions(me.Sub) })
	}, func() {
		direct = gather(where(dms, changed), func(dm item) []item {
			messages := r.messagesSince("list_dm_messages", dm, since)
			return append(messages, gather(where(messages, func(m item) bool { return m.hasThread() && changed(m) }),
				func(m item) []item { return r.get("get_thread", nil, m.ID).Replies })...)
		})
	})
	found := slices.Concat(mentions, direct)
	search := args{"query": "@" + me.Name, "sourceKinds": []string{"container_message"}, "limit": 50}
	for isNew := true; isNew; {
		hits := r.send("search", search)
		for turn := range slices.Chunk(without(each(hits.Results, func(hit item) string { return hit.SourceID }), idsOf(found)), 5) {
			read := gather(turn, func(id string) []item { return []item{r.get("get_message", nil, id).Message} })
			if found, isNew = append(found, read...), !read[len(read)-1].CreatedAt.Before(since); !isNew {
				break
			}
		}
		search["cursor"], isNew = hits.NextCursor, isNew && hits.NextCursor != ""
	}
	return where(found, func(m item) bool { return m.AuthorUserID != me.Sub && !m.CreatedAt.Before(since) })
}

func (r *restAssistant) messagesSince(route string, in item, since time.Time) (messages []item) {
	for q := (query{"limit": strconv.Itoa(longestList)}); ; {
		listed := r.get(route, q, in.ID)
		messages, q["cursor"] = append(messages, listed.Messages...), listed.Page.NextCursor
		if q["cursor"] == "" || slices.ContainsFunc(listed.Messages, func(m item) bool { return m.CreatedAt.Before(since) }) {
			return messages
		}
	}
}
