package sandbox

import (
	"slices"
	"strings"
	"time"
)

// The ids of some channels and messages in a large or huge workspace. Ada is in both channels.
const (
	BusyChannel  = "chn_3a9f61c0d8e4" // "incidents": 400 messages in two days, and their threads
	WordyChannel = "chn_e70b4d2a95c8" // "transcripts": 30 messages of 37 KB each
	// OldThreadMention mentions Ada, ten minutes ago, in a reply to the oldest message of [BusyChannel].
	OldThreadMention = "msg_7d3c08f5a1e9"
)

// generateConversations makes channels and DMs in equal numbers. Ada is in two of three, and one in
// eight has been active in the last day.
func (g generator) generateConversations(total int) {
	busy := g.addConversation(g.acme, conversation{id: BusyChannel, name: "incidents", public: true}, g.team(60, g.ada, g.ben)...)
	g.fill(busy, 400, 0, 2*day)
	g.say(busy, busy.messages[0], g.ben, g.ada, g.now.Add(-10*time.Minute)).ID = OldThreadMention

	wordy := g.addConversation(g.acme, conversation{id: WordyChannel, name: "transcripts", public: true}, g.team(8, g.ada, g.ben)...)
	for i := range 30 {
		content := []messagePart{{Type: "text", Text: g.longText(37_000)}}
		wordy.add(message{ID: g.newID("msg"), AuthorID: BenID, Content: content}, g.midnight(i-33))
	}

	partners := g.acme.members[min(namedPeople, len(g.acme.members)-1):]
	for i := range total - len(g.acme.conversations) {
		var v *conversation
		first := g.team(1)
		if i%3 != 2 {
			first = []*person{g.ada}
		}
		if i%2 == 0 {
			name := strings.ToLower(strings.ReplaceAll(areaName(i/2), " ", "-"))
			v = g.addConversation(g.acme, conversation{id: g.newID("chn"), name: name, public: !g.oneIn(5)}, g.team(4+g.IntN(40), first...)...)
		} else {
			pair := slices.Compact(append(first, partners[i/2%len(partners)]))
			v = g.addConversation(g.acme, conversation{id: g.newID("dm"), kind: dmKind}, g.team(2+g.IntN(6)/5*2, pair...)...)
		}
		if i%16 == 0 || i%16 == 9 {
			g.fill(v, 10+g.IntN(60), 0, 3*day)
		} else {
			g.fill(v, 2+g.IntN(20), 4*day, 60*day)
		}
	}
	for _, v := range g.acme.conversations {
		slices.SortStableFunc(v.messages, func(a, b *message) int { return a.CreatedAt.Compare(b.CreatedAt) })
	}
}

// fill posts messages, some with threads, over a span of time that ended quietFor ago.
func (g generator) fill(v *conversation, count int, quietFor, over time.Duration) {
	mentioned := func() *person {
		switch {
		case v.has(g.ada) && g.oneIn(40):
			return g.ada
		case g.oneIn(10):
			return pick(g, v.members)
		}
		return nil
	}
	times := make([]time.Time, count)
	for i := range times {
		times[i] = g.ago(over).Add(-quietFor)
	}
	slices.SortFunc(times, time.Time.Compare)
	end := g.now.Add(-quietFor)
	for _, at := range times {
		root := g.say(v, nil, pick(g, v.members), mentioned(), at)
		if g.oneIn(7) {
			for range 1 + g.IntN(6) {
				at = at.Add(min(end.Sub(at)/4, time.Duration(1+g.IntN(180))*time.Minute)).Truncate(time.Millisecond)
				g.say(v, root, pick(g, v.members), mentioned(), at)
			}
		}
	}
	for _, p := range v.members {
		v.readUntil[p.ID] = slices.MaxFunc([]time.Time{v.readUntil[p.ID], g.now.Add(-day)}, time.Time.Compare)
	}
}

// say posts one message. Root and mentioned may be nil.
func (g generator) say(v *conversation, root *message, author, mentioned *person, at time.Time) *message {
	content := []messagePart{{Type: "text", Text: g.sentences(1 + g.IntN(3))}}
	if mentioned != nil && mentioned != author {
		content[0].Text = " " + content[0].Text
		content = slices.Insert(content, 0, messagePart{Type: "mention", UserID: mentioned.ID, DisplayName: mentioned.Name()})
	}
	return v.add(message{ID: g.newID("msg"), AuthorID: author.ID, Content: content, root: root}, at)
}
