package sandbox

import (
	"net/mail"
	"strings"
)

// RemoveMember takes a person out of a workspace, named by slug or id, and sends member.left. Their
// tokens still work, but the workspace answers them 404 WORKSPACE_NOT_FOUND. It panics if they are
// not a member.
func (s *Server) RemoveMember(workspace, email string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, p := s.mustMember(workspace, email)
	w.members = without(w.members, p)
	delete(w.memberIndex, p.ID)
	s.announce(w, "member.left", named[string]{"userId": p.ID})
}

// RemoveFromChannel takes a person out of a channel, with no webhook. Its message list then answers
// them 403 and each of its messages 404. It panics if they are not in the channel.
func (s *Server) RemoveFromChannel(channelID, email string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.mustPerson(email)
	all := gather(s.workspaces, func(w *workspace) []*conversation { return w.conversations })
	v := find(all, func(v *conversation) bool { return v.id == channelID && v.has(p) })
	if v == nil {
		panic("sandbox: " + email + " is not in the channel " + channelID)
	}
	v.members = without(v.members, p)
}

// ReceiveMail puts mail from outside in an account, such as [AdaMailbox]. A subject of "Re: " and
// the subject of one of its threads joins the newest such thread; any other starts a thread. from is
// an address, bare or like "Morgan Lee <morgan@example.org>". It panics on an unknown account or a
// malformed address.
func (s *Server) ReceiveMail(accountID, from, subject, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := gather(s.workspaces, func(w *workspace) []*mailAccount { return w.mailAccounts })
	a := find(all, func(a *mailAccount) bool { return a.ID == accountID })
	if a == nil {
		panic("sandbox: no mail account has the id " + accountID)
	}
	sender, err := mail.ParseAddress(from)
	if err != nil {
		panic("sandbox: " + from + " is not an email address")
	}
	threadID := s.newID("thr")
	for _, t := range a.threads {
		if subject == "Re: "+strings.TrimPrefix(t.Subject, "Re: ") {
			threadID = t.ID
		}
	}
	a.add(threadID, receivedMail, mailMessage{
		ID: s.newID("eml"), From: mailContact{sender.Address, orNull(sender.Name)}, To: []mailContact{s.contact(a.Email)},
		Subject: subject, Body: body, SentAt: s.stamp(),
	})
}
