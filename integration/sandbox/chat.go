package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	channelPagePath = "/{workspace}/channels/{channel}"
	dmPagePath      = "/{workspace}/dms/{dm}"

	chatPageSize = 20
)

type chatPage struct {
	Title, Path     string
	Links           []chatLink
	Threads         [][]chatLine // each a message and then its replies
	Agents, Addable []*agent
}

type chatLink struct {
	Name, Path string
	Unread     int
	Current    bool
}

type chatLine struct {
	*message
	Author  string
	ByAgent bool
}

// chatPath names a DM with an agent by the agent, so that it has a link before its first message.
func (w *workspace) chatPath(v *conversation) string {
	if v.kind == channelKind {
		return "/" + w.slug + "/channels/" + v.name
	}
	return "/" + w.slug + "/dms/" + cmp.Or(v.withAgent, v.id)
}

// chats are the visitor's conversations, with an empty DM for each agent that they have yet to write to.
func (c *call) chats() []*conversation {
	chats := filter(c.workspace.conversations, func(v *conversation) bool { return v.has(c.person) })
	for _, a := range c.workspace.agents {
		if find(chats, func(v *conversation) bool { return v.withAgent == a.ID }) == nil {
			chats = append(chats, &conversation{
				kind: dmKind, name: a.Name, withAgent: a.ID, members: []*person{c.person}, agents: []*agent{a}, readUntil: map[string]time.Time{},
			})
		}
	}
	return chats
}

func (c *call) chat() (*conversation, error) {
	v := find(c.chats(), func(v *conversation) bool {
		return c.workspace.chatPath(v) == c.URL.Path || v.id != "" && v.id == c.PathValue(dmKind)
	})
	if v == nil {
		return nil, missing("Conversation")
	}
	return v, nil
}

func (c *call) chatName(v *conversation) string {
	if v.kind == channelKind {
		return "#" + v.name
	}
	if v.withAgent != "" {
		return v.name + " (agent)"
	}
	return cmp.Or(v.name, strings.Join(transform(without(v.members, c.person), (*person).Name), ", "))
}

func (c *call) showChat() (reply, error) {
	v, err := c.chat()
	if err != nil {
		return reply{}, err
	}
	w := c.workspace
	v.readUntil[c.person.ID] = c.server.stamp()
	view := chatPage{Title: c.chatName(v), Path: c.URL.Path, Agents: v.agents}
	view.Links = transform(c.chats(), func(other *conversation) chatLink {
		return chatLink{c.chatName(other), w.chatPath(other), other.unread(c.person), w.chatPath(other) == view.Path}
	})
	roots, agents := v.topLevel(), slices.Concat(w.agents, w.formerAgents)
	view.Threads = transform(roots[max(0, len(roots)-chatPageSize):], func(root *message) []chatLine {
		return transform(append([]*message{root}, v.repliesTo(root)...), func(m *message) chatLine {
			return chatLine{m, c.server.authorName(w, m.AuthorID), agentByID(agents, m.AuthorID) != nil}
		})
	})
	if v.kind == channelKind {
		view.Addable = filter(w.agents, func(a *agent) bool { return !a.isIn(v) })
	}
	return c.page("chat", view.Title, view), nil
}

func (c *call) postFromChat() (reply, error) {
	v, err := c.chat()
	if err != nil {
		return reply{}, err
	}
	form := c.form()
	if a := agentByID(c.workspace.agents, form.Get("add")); a != nil && v.kind == channelKind {
		a.join(v)
		return redirect(c.URL.Path), nil
	}
	text, root := strings.TrimSpace(strings.ToValidUTF8(form.Get("text"), "\uFFFD")), messageByID(v.topLevel(), form.Get("thread"))
	if root == nil && form.Has("thread") {
		return reply{}, missing("Thread")
	}
	if err := required("text", text); err != nil {
		return reply{}, err
	}
	if v.id == "" {
		v.id, v.created = c.server.newID("dm"), c.server.stamp()
		c.workspace.conversations = append(c.workspace.conversations, v)
	}
	_, err = c.post(v, message{Content: []messagePart{{Type: "text", Text: text}}, root: root})
	return redirect(c.URL.Path), err
}
