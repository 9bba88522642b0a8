package sandbox

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/webhook"
)

const recentDeliveries = 20

var agentWebhookClient = &http.Client{
	Timeout:       10 * time.Second,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// agentSender runs the deliveries to outside agents.
type agentSender struct {
	stopped    context.Context
	stop       context.CancelFunc
	deliveries sync.WaitGroup
}

// agentDelivery is a row of an agent's page.
type agentDelivery struct {
	ID, Type, Status string
	At               time.Time
	Attempts         int
}

type agentEvent struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	CreatedAt time.Time `json:"created_at"`
	agentIdentity
	Conversation agentConversation `json:"conversation,omitzero"`
	Message      struct {
		agentMessage
		Mentioned bool   `json:"mentioned"`
		Direct    bool   `json:"direct"`
		URL       string `json:"url"`
	} `json:"message,omitzero"`
	Reply struct {
		URL      string  `json:"url"`
		ThreadID *string `json:"thread_id"`
	} `json:"reply,omitzero"`
}

// tellAgents sends a person's new message to the agents that it is for.
func (c *call) tellAgents(m *message) {
	if m.IsAside() {
		return
	}
	v, site := m.in, c.server.opts.URL
	mentioned := c.workspace.mentionedAgents(m.Plaintext)
	if v.public {
		for _, a := range mentioned {
			a.join(v)
		}
	}
	for _, a := range v.agents {
		event := agentEvent{Type: "message.created", Conversation: v.forAgents()}
		event.Message.agentMessage = c.messageForAgents(m)
		event.Message.CreatedAt = time.Time{} // Coline's payload has none
		event.Message.Mentioned, event.Message.Direct = slices.Contains(mentioned, a), v.kind == dmKind
		event.Message.URL = site + c.workspace.chatPath(v)
		event.Reply.URL = site + apiPrefix + strings.NewReplacer("{type}", v.kind, "{id}", v.id).Replace(agentMessagesPath)
		if v.kind == channelKind {
			event.Reply.ThreadID = &m.threadRoot().ID
		}
		inItsThread := slices.ContainsFunc(v.messages, func(other *message) bool { return other.AuthorID == a.ID && other.threadRoot() == m.root })
		if event.Message.Mentioned || event.Message.Direct || inItsThread {
			c.server.sendToAgent(a, event)
		}
	}
}

// sendToAgent completes an event and starts its delivery. Its caller holds the lock, so it does not wait.
func (s *Server) sendToAgent(a *agent, event agentEvent) {
	if a.Paused || a.WebhookURL == "" {
		return
	}
	// A random id, since an agent that outlives the sandbox would take a reused one for a repeat.
	event.ID, event.CreatedAt, event.agentIdentity = "evt_"+strings.ToLower(rand.Text()), s.opts.Now(), a.identity()
	delivery := &agentDelivery{ID: event.ID, Type: event.Type, At: event.CreatedAt, Status: "sending"}
	a.Deliveries = slices.Insert(a.Deliveries[:min(len(a.Deliveries), recentDeliveries-1)], 0, delivery)
	if s.agentSender == nil {
		s.agentSender = new(agentSender)
		s.agentSender.stopped, s.agentSender.stop = context.WithCancel(context.Background())
	}
	ctx, body := s.agentSender.stopped, jsonReply(http.StatusOK, event).body
	s.agentSender.deliveries.Go(func() {
		for {
			pause, again := s.attemptDelivery(ctx, a, delivery, body)
			if !again {
				return
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
		}
	})
}

// attemptDelivery uses the URL and secret that the agent has now, since a new one counts at once.
func (s *Server) attemptDelivery(ctx context.Context, a *agent, d *agentDelivery, body []byte) (pause time.Duration, again bool) {
	s.mu.Lock()
	message := webhook.Message{URL: a.WebhookURL, ID: d.ID, Body: body, Secrets: []string{a.secret}}
	paused, removed, now := a.Paused, a.secret == "", s.opts.Now()
	s.mu.Unlock()
	if removed {
		return 0, false
	}
	result := webhook.Result{Reason: "paused"}
	if !paused {
		result, _ = webhook.Send(ctx, agentWebhookClient, message, now) // the URL and secret have been checked
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	d.Attempts++
	switch result.Outcome {
	case webhook.Delivered:
		d.Status = "delivered"
	case webhook.Gone:
		d.Status = "refused with 410, not retried"
	case webhook.TooLarge:
		d.Status = "refused with 413, not retried"
	case webhook.Failed:
		d.Status = "failed (" + string(result.Reason) + ")"
		if pause, again = webhook.Schedule(s.opts.AgentRetries).Pause(d.Attempts); again {
			d.Status += ", retrying"
		}
	}
	return pause, again
}

func (s *Server) stopAgentDeliveries() {
	s.mu.Lock()
	sender := s.agentSender
	s.agentSender = nil
	s.mu.Unlock()
	if sender != nil {
		sender.stop()
		sender.deliveries.Wait()
	}
}
