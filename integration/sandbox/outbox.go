package sandbox

import (
	"cmp"
	"slices"
	"time"
)

const (
	holdLife        = 7 * day
	pendingApproval = "pending_approval"
)

// send is a draft in a person's Outbox.
type send struct {
	id, requestID string
	draft         draft
	owner         *person
	workspace     *workspace
	outcome       string // empty until the owner decides
	threadID      string
	created, sent time.Time
}

// sendView is a send as the API and the Outbox page show it.
type sendView struct {
	draft
	ID          string     `json:"id"`
	Status      string     `json:"status"`
	AccountID   *string    `json:"accountId"`
	ThreadID    *string    `json:"threadId"`
	ApprovalURL *string    `json:"approvalUrl"`
	CreatedAt   time.Time  `json:"createdAt"`
	ExpiresAt   time.Time  `json:"expiresAt"`
	SentAt      *time.Time `json:"sentAt"`
	Path        string     `json:"-"`
}

// OutboxSize counts the messages ever held for a person, calendar emails included.
func (s *Server) OutboxSize(email string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.mustPerson(email)
	return len(gather(s.workspaces, func(w *workspace) []*send { return w.outbox(p) }))
}

func (w *workspace) outbox(p *person) []*send {
	return filter(w.sends, func(s *send) bool { return s.owner == p })
}

func sendByID(sends []*send, id string) *send {
	return find(sends, func(s *send) bool { return s.id == id })
}

func (c *call) hold(d draft) *send {
	held := &send{
		id: c.server.newID("snd"), draft: d, owner: c.person, workspace: c.workspace,
		threadID: d.repliesTo, created: c.server.opts.Now(),
	}
	c.workspace.sends = append(c.workspace.sends, held)
	return held
}

func (s *Server) describeSend(held *send) sendView {
	view := sendView{
		draft: held.draft, ID: held.id, Status: cmp.Or(held.outcome, "expired"),
		AccountID: orNull(held.draft.accountID), ThreadID: orNull(held.threadID),
		CreatedAt: held.created, ExpiresAt: held.created.Add(holdLife), SentAt: orNull(held.sent),
		Path: "/" + held.workspace.slug + "/outbox/" + held.id,
	}
	if held.outcome == "" && s.opts.Now().Before(view.ExpiresAt) {
		view.Status, view.ApprovalURL = pendingApproval, new(s.opts.URL+view.Path)
	}
	return view
}

var errNotYours = notAllowed("This does not exist, or it waits for someone else. Sign in as the person whose assistant asked.")

// showOutbox has links and no buttons: in a list that changes, a double click would decide two messages.
func (c *call) showOutbox() (reply, error) {
	sends := transform(c.workspace.outbox(c.person), c.server.describeSend)
	slices.Reverse(sends)
	return c.page("outbox", "Outbox", sends), nil
}

func (c *call) showSend() (reply, error) {
	held := sendByID(c.workspace.outbox(c.person), c.PathValue("send"))
	if held == nil {
		return reply{}, errNotYours
	}
	return c.page("send", "Outbox", c.server.describeSend(held)), nil
}

func (c *call) decideSend() (reply, error) {
	held := sendByID(c.workspace.outbox(c.person), c.PathValue("send"))
	if held == nil {
		return reply{}, errNotYours
	}
	view := c.server.describeSend(held)
	if view.Status == pendingApproval {
		switch c.form().Get("decision") {
		case "approve":
			c.server.deliver(held)
		case "discard":
			held.outcome = "discarded"
		}
	}
	return redirect(view.Path), nil
}

// deliver files the message as sent, and puts it in the inbox of each sample recipient.
func (s *Server) deliver(held *send) {
	held.outcome, held.sent = "sent", s.stamp()
	d := held.draft
	if d.accountID == "" {
		return // a calendar email goes only to outsiders
	}
	held.threadID = cmp.Or(held.threadID, s.newID("thr"))
	m := mailMessage{
		From: s.contact(d.From), To: transform(d.To, s.contact), Cc: transform(d.Cc, s.contact),
		Subject: d.Subject, Body: d.Body, SentAt: held.sent,
	}
	for _, a := range held.workspace.mailAccounts {
		if a.ID == d.accountID {
			m.ID = s.newID("eml")
			a.add(held.threadID, sentMail, m)
		}
		if slices.ContainsFunc(slices.Concat(d.To, d.Cc, d.Bcc), a.receivesAt) {
			m.ID = s.newID("eml")
			a.add(held.threadID, receivedMail, m)
		}
	}
}

func (s *Server) contact(email string) mailContact {
	contact := mailContact{Email: email}
	if p := s.personByEmail(email); p != nil {
		contact.Name = new(p.Name())
	}
	return contact
}
