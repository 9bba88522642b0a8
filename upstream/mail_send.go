package upstream

import "context"

// The statuses of a [MailSend] that the gateway knows.
const (
	MailPending   = "pending_approval"
	MailSent      = "sent"
	MailDiscarded = "discarded"
	MailExpired   = "expired"
)

// MailDraft is a message to send. Its addresses are bare.
type MailDraft struct {
	To            []string `json:"to"`
	Cc            []string `json:"cc,omitempty"`
	Bcc           []string `json:"bcc,omitempty"`
	Subject       string   `json:"subject,omitzero"`
	Body          string   `json:"body"`
	FromAddressID string   `json:"fromAddressId,omitzero"`
	RequestID     string   `json:"clientRequestId,omitzero"`
}

// MailSend is a message in the person's Outbox.
type MailSend struct {
	ID          string   `json:"id"`
	Status      string   `json:"status"`
	AccountID   string   `json:"accountId"`
	ThreadID    string   `json:"threadId"`
	From        string   `json:"from"`
	To          []string `json:"to"`
	Cc          []string `json:"cc"`
	Bcc         []string `json:"bcc"`
	Subject     string   `json:"subject"`
	ApprovalURL string   `json:"approvalUrl"`
	ExpiresAt   string   `json:"expiresAt"`
	SentAt      string   `json:"sentAt"`
}

// SendMail hands Coline a message to hold for approval. With a threadID it is a reply in that thread.
func (s *Session) SendMail(ctx context.Context, workspace, accountID, threadID string, draft MailDraft) (MailSend, error) {
	r := routeSendMail.at(workspace, accountID)
	if threadID != "" {
		r = routeReplyToMail.at(workspace, accountID, threadID)
	}
	return s.oneMailSend(ctx, r.sending(draft))
}

// MailSend reads a held message as it now stands.
func (s *Session) MailSend(ctx context.Context, workspace, sendID string) (MailSend, error) {
	return s.oneMailSend(ctx, routeMailSend.at(workspace, sendID))
}

func (s *Session) oneMailSend(ctx context.Context, r typedRequest[none, MailSend]) (MailSend, error) {
	held, err := fetch(ctx, s, r)
	if err == nil && held.ID == "" {
		err = &Error{Route: r.route, Fault: Unreadable, MayHaveApplied: r.route.Mutates}
	}
	return held, err
}
