package sandbox

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

const maxRequestIDLength = 200

// draft is a message that has not gone out.
type draft struct {
	From    string   `json:"from"`
	To      []string `json:"to"`
	Cc      []string `json:"cc"`
	Bcc     []string `json:"bcc"`
	Subject string   `json:"subject"`
	Body    string   `json:"-"`

	accountID string // empty for a calendar email
	repliesTo string // a thread's id
}

func (d draft) equal(other draft) bool { return fmt.Sprintf("%q", d) == fmt.Sprintf("%q", other) }

func (d draft) check() error {
	if len(d.To) == 0 {
		return invalid("to", "required")
	}
	if strings.ContainsFunc(d.Subject, unicode.IsControl) {
		return invalid("subject", "must not contain a line break or another control character")
	}
	return cmp.Or(
		checkAddresses("to", d.To...), checkAddresses("cc", d.Cc...), checkAddresses("bcc", d.Bcc...),
		required("subject", d.Subject), required("body", d.Body))
}

func (c *call) sendMail() (any, error) { return c.submit(draft{}) }

func (c *call) replyToMail() (any, error) {
	t, err := c.mailThread()
	if err != nil {
		return nil, err
	}
	return c.submit(draft{repliesTo: t.ID, Subject: "Re: " + strings.TrimPrefix(t.Subject, "Re: ")})
}

// submit fills in a draft from the body and holds it, unless the request is a repeat.
func (c *call) submit(d draft) (any, error) {
	var in struct {
		To        []string           `json:"to"`
		Cc        optional[[]string] `json:"cc"`
		Bcc       optional[[]string] `json:"bcc"`
		Subject   optional[string]   `json:"subject"`
		Body      string             `json:"body"`
		FromID    optional[string]   `json:"fromAddressId"`
		RequestID optional[string]   `json:"clientRequestId"`
	}
	a, err := c.mailAccount(c.PathValue("account"))
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	from := find(a.sendAs, func(s *sendAsAddress) bool { return !in.FromID.given || s.ID == in.FromID.value })
	if from == nil {
		return nil, invalid("fromAddressId", "not an address of this account")
	}
	requestID := in.RequestID.value
	if in.RequestID.given && (requestID == "" || len(requestID) > maxRequestIDLength) {
		return nil, invalid("clientRequestId", "must have 1 to 200 characters")
	}
	d.accountID, d.From, d.To, d.Cc, d.Bcc, d.Body = a.ID, from.Email, in.To, in.Cc.value, in.Bcc.value, in.Body
	in.Subject.applyTo(&d.Subject)
	if err := d.check(); err != nil {
		return nil, err
	}
	return c.holdOnce(d, requestID)
}

func (c *call) holdOnce(d draft, requestID string) (any, error) {
	earlier := find(c.workspace.outbox(c.person), func(s *send) bool { return requestID != "" && s.requestID == requestID })
	switch {
	case earlier == nil:
		held := c.hold(d)
		held.requestID = requestID
		return created{c.sendReply(held)}, nil
	case earlier.draft.equal(d):
		return c.sendReply(earlier), nil
	default:
		return nil, conflict("CONFLICT", "clientRequestId was already used for a different message.")
	}
}

func (c *call) getMailSend() (any, error) {
	held := sendByID(c.workspace.outbox(c.person), c.PathValue("send"))
	if held == nil {
		return nil, missing("Send")
	}
	return c.sendReply(held), nil
}

func (c *call) sendReply(held *send) named[sendView] {
	return named[sendView]{"send": c.server.describeSend(held)}
}
