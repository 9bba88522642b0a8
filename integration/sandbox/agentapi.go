package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	agentAPIPath      = "/agent-api"
	agentMessagesPath = agentAPIPath + "/conversations/{type}/{id}/messages"

	defaultAgentPage, maxAgentPage = 30, 100
)

// Coline documents these routes' inputs and error codes. The replies' fields are made up.
var agentRoutes = []route{
	{"GET", agentAPIPath + "/me", "", "", (*call).describeAgent},
	{"GET", agentAPIPath + "/conversations", "", "", (*call).listAgentConversations},
	{"GET", agentMessagesPath, "", "thread_id limit before", (*call).listAgentMessages},
	{"POST", agentMessagesPath, "", "", (*call).postAsAgent},
}

type idAndName struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// agentIdentity is in every delivery, and is the reply to /me.
type agentIdentity struct {
	Workspace struct {
		Slug string `json:"slug"`
		Name string `json:"name"`
	} `json:"workspace"`
	Agent idAndName `json:"agent"`
}

type agentConversation struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	Name string `json:"name"`
}

type agentMessage struct {
	ID        string    `json:"id"`
	Text      string    `json:"text"`
	ThreadID  *string   `json:"thread_id"`
	Author    idAndName `json:"author"`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

func (a *agent) identity() agentIdentity {
	identity := agentIdentity{Agent: idAndName{a.ID, a.Name}}
	identity.Workspace.Slug, identity.Workspace.Name = a.workspace.slug, a.workspace.name
	return identity
}

func (v *conversation) forAgents() agentConversation {
	if v.kind == dmKind {
		return agentConversation{v.kind, v.id, strings.Join(transform(v.members, (*person).Name), ", ")}
	}
	return agentConversation{v.kind, v.id, "#" + v.name}
}

func (c *call) messageForAgents(m *message) agentMessage {
	form := agentMessage{ID: m.ID, Text: m.Plaintext, Author: idAndName{m.AuthorID, c.server.authorName(c.workspace, m.AuthorID)}, CreatedAt: m.CreatedAt}
	if m.root != nil {
		form.ThreadID = &m.root.ID
	}
	return form
}

// agentREST applies what the Agent API's routes share: the token, the pause and the rate limit.
func (s *Server) agentREST(rt route) handler {
	return func(r *request) reply {
		token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !ok {
			return unauthorized("UNAUTHORIZED", "Send the agent token as a bearer token.").reply()
		}
		a := find(gather(s.workspaces, func(w *workspace) []*agent { return w.agents }), func(a *agent) bool { return a.token == token })
		if a == nil {
			return unauthorized("INVALID_TOKEN", "The token is unknown or was replaced.").reply()
		}
		if a.Paused {
			return forbidden("AGENT_PAUSED", "This agent is paused.").reply()
		}
		c := &call{request: r, server: s, agent: a, workspace: a.workspace}
		return c.rateLimited(func() reply { return envelop(c.run(rt)) })
	}
}

func (c *call) describeAgent() (any, error) { return c.agent.identity(), nil }

func (c *call) listAgentConversations() (any, error) {
	joined := filter(c.workspace.conversations, c.agent.isIn)
	return named[[]agentConversation]{"conversations": transform(joined, (*conversation).forAgents)}, nil
}

// agentConversation returns the one in the path and, given the id of one of its messages, that thread's root.
func (c *call) agentConversation(threadID string) (v *conversation, root *message, err error) {
	if err := oneOf("type", c.PathValue("type"), channelKind, dmKind); err != nil {
		return nil, nil, err
	}
	if v = c.conversationByID(c.PathValue("type"), c.PathValue("id")); v == nil || !c.agent.isIn(v) {
		return nil, nil, forbidden("NOT_IN_CONVERSATION", "This agent is not in that conversation.")
	}
	if root = messageByID(v.topLevel(), threadID); root == nil && threadID != "" {
		return nil, nil, invalid("thread_id", "not a top-level message of this conversation")
	}
	return v, root, nil
}

// listAgentMessages gives the latest ones, oldest first. It takes before to be a message's id.
func (c *call) listAgentMessages() (any, error) {
	v, root, err := c.agentConversation(c.query.Get("thread_id"))
	limit, limitErr := c.limit(defaultAgentPage)
	if limitErr != nil || limit > maxAgentPage {
		limitErr = invalid("limit", "must be from 1 to 100")
	}
	if err = cmp.Or(err, limitErr); err != nil {
		return nil, err
	}
	messages := filter(v.messages, func(m *message) bool { return (m.root == root || m == root) && !m.IsAside() })
	if c.query.Has("before") {
		end := slices.Index(messages, messageByID(messages, c.query.Get("before")))
		if end < 0 {
			return nil, invalid("before", "not a message of this list")
		}
		messages = messages[:end]
	}
	return named[[]agentMessage]{"messages": transform(messages[max(0, len(messages)-limit):], c.messageForAgents)}, nil
}

func (c *call) postAsAgent() (any, error) {
	var in struct {
		Text     string `json:"text"`
		ThreadID string `json:"thread_id"`
	}
	inputErr := cmp.Or(c.decode(&in), required("text", in.Text))
	v, root, err := c.agentConversation(in.ThreadID)
	if err = cmp.Or(err, inputErr); err != nil {
		return nil, err
	}
	posted := c.publish(v, message{AuthorID: c.agent.ID, Content: []messagePart{{Type: "text", Text: in.Text}}, root: root})
	return created{named[agentMessage]{"message": c.messageForAgents(posted)}}, nil
}
