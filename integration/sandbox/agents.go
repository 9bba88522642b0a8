package sandbox

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/config"
)

const maxAgentName = 60

// agent is an outside agent. Its pages read the exported fields.
type agent struct {
	ID, Name, Description, WebhookURL string
	Owner                             *person
	Paused                            bool
	Deliveries                        []*agentDelivery // newest first

	workspace     *workspace
	token, secret string // both empty once it is removed
	unshown       newCredentials
	mention       *regexp.Regexp
}

// Agent is what connecting an outside agent gives.
type Agent struct {
	ID, Token, Secret string
}

// ConnectAgent adds an outside agent to Acme's crew, as Ada can at /acme/kairo/crew. The webhook URL
// is on loopback, or empty. Call [Server.Close] to end its deliveries. It panics where the page refuses.
func (s *Server) ConnectAgent(name, description, webhookURL string) Agent {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, err := s.connectAgent(s.workspaceNamed(Acme), s.mustPerson(Ada), name, description, webhookURL)
	if err != nil {
		panic("sandbox: " + err.Error())
	}
	return Agent{a.ID, a.token, a.secret}
}

func (s *Server) connectAgent(w *workspace, owner *person, name, description, webhookURL string) (*agent, error) {
	name = strings.Join(strings.Fields(strings.ToValidUTF8(name, "")), " ")
	if utf8.RuneCountInString(name) > maxAgentName {
		return nil, invalid("name", "longer than 60 characters")
	}
	if find(w.agents, func(a *agent) bool { return strings.EqualFold(a.Name, name) }) != nil {
		return nil, invalid("name", "another agent has it")
	}
	a := &agent{
		ID: s.newID("agt"), Name: name, Description: strings.TrimSpace(description), Owner: owner, workspace: w,
		mention: regexp.MustCompile(`(?i)(^|[^\pL\pN])@` + regexp.QuoteMeta(name) + `($|[^\pL\pN])`),
	}
	if err := cmp.Or(required("name", name), a.setWebhookURL(webhookURL)); err != nil {
		return nil, err
	}
	s.newAgentToken(a)
	s.newAgentSecret(a)
	w.agents = append(w.agents, a)
	return a, nil
}

// setWebhookURL takes only loopback, because anyone who reaches the sandbox can sign in.
func (a *agent) setWebhookURL(written string) error {
	written = strings.TrimSpace(written)
	u, err := url.Parse(written)
	if written != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || !config.IsLoopback(strings.ToLower(u.Hostname()))) {
		return invalid("webhook URL", "the sandbox delivers only to this machine, at a URL like http://127.0.0.1:8090")
	}
	a.WebhookURL = written
	return nil
}

func (s *Server) newAgentToken(a *agent) { a.token = s.tokens.newSecret("col_agent_") }

func (s *Server) newAgentSecret(a *agent) {
	a.secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	s.tokens.secrets = append(s.tokens.secrets, a.secret)
}

// remove leaves the agent in the workspace's list of authors, so that its messages keep their name.
func (a *agent) remove() {
	w := a.workspace
	a.token, a.secret = "", ""
	w.agents, w.formerAgents = without(w.agents, a), append(w.formerAgents, a)
	for _, v := range w.conversations {
		v.agents = without(v.agents, a)
	}
}

// canChange lets the workspace's owner stand for the roles that manage agents.
func (a *agent) canChange(p *person) bool { return p == a.Owner || p == a.workspace.members[0] }

func (a *agent) isIn(v *conversation) bool { return slices.Contains(v.agents, a) }

func (a *agent) join(v *conversation) { v.agents = append(without(v.agents, a), a) }

func agentByID(agents []*agent, id string) *agent {
	return find(agents, func(a *agent) bool { return a.ID == id })
}

// mentionedAgents tries the longest names first, so that "@Scout Two" does not mention Scout.
func (w *workspace) mentionedAgents(text string) (mentioned []*agent) {
	longestFirst := func(a, b *agent) int { return len(b.Name) - len(a.Name) }
	for _, a := range slices.SortedFunc(slices.Values(w.agents), longestFirst) {
		if a.mention.MatchString(text) {
			mentioned, text = append(mentioned, a), a.mention.ReplaceAllString(text, " ")
		}
	}
	return mentioned
}

func (s *Server) authorName(w *workspace, id string) string {
	if p := find(s.people, func(p *person) bool { return p.ID == id }); p != nil {
		return p.Name()
	}
	if a := agentByID(slices.Concat(w.agents, w.formerAgents), id); a != nil {
		return a.Name
	}
	return "Bot"
}

// IsAside reports whether the author hid the message from agents.
func (m *message) IsAside() bool {
	words := strings.Fields(m.Plaintext)
	return len(words) > 0 && strings.EqualFold(words[0], "/aside")
}
