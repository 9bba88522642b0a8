package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools/sendonce"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	waitsForApproval = " It waits in Coline until the person approves it: waiting_for_approval means not sent. " +
		"Never resend; check with get_mail_send_status."
	lookInOutbox = " Ask the person to look in their Coline Outbox and sent mail. Only if it is in neither, send it with a new client_request_id."
)

var sendsMail = toolkit.Hints{Destructive: true, OpenWorld: true}

type mailFields struct {
	Cc              string `json:"cc,omitzero" max:"10000" joins:", "`
	Bcc             string `json:"bcc,omitzero" max:"10000" joins:", "`
	Body            string `json:"body" max:"200000" jsonschema:"Plain text."`
	FromAddressID   string `json:"from_address_id,omitzero" jsonschema:"From list_mailboxes."`
	ClientRequestID string `json:"client_request_id,omitzero" max:"200" jsonschema:"Always pass one, unique to this message. A retry with the same one never sends twice."`
}

type sendMailInput struct {
	inMailbox
	To      string `json:"to" max:"10000" joins:", " jsonschema:"Comma-separated addresses."`
	Subject string `json:"subject"`
	mailFields
}

var _ = define(toolkit.Spec{
	Name:        "send_mail",
	Description: "Send a new email." + waitsForApproval,
	Hints:       sendsMail,
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"send an email", "compose a new mail to a client", "email someone the summary", "draft an email and cc my manager",
		"write to an outside address", "shoot the vendor a quick email", "mail the report to finance", "reach out to a customer by email",
		"send an e-mail with a subject and bcc",
	},
}, func(ctx context.Context, call *toolkit.Call, in sendMailInput) (mailSend, error) {
	draft, err := in.draft(in.To, in.Subject)
	if err != nil {
		return mailSend{}, err
	}
	if len(draft.To) == 0 {
		return mailSend{}, toolkit.Refuse("to: has no address.")
	}
	on := onMailThread{InWorkspace: in.InWorkspace, AccountID: in.AccountID}
	return submitMail(ctx, call, on, draft, mailContent(on, draft))
})

func (f mailFields) draft(typedTo, subject string) (upstream.MailDraft, error) {
	to, toErr := mailAddresses("to", typedTo)
	cc, ccErr := mailAddresses("cc", f.Cc)
	bcc, bccErr := mailAddresses("bcc", f.Bcc)
	subject, subjectErr := headerText("subject", subject)
	return upstream.MailDraft{
		To: to, Cc: cc, Bcc: bcc, Subject: subject, Body: f.Body, FromAddressID: f.FromAddressID, RequestID: f.ClientRequestID,
	}, cmp.Or(toErr, ccErr, bccErr, subjectErr)
}

// submitMail sends a reply if on has a thread, and otherwise a new message.
func submitMail(ctx context.Context, call *toolkit.Call, on onMailThread, draft upstream.MailDraft, content string) (mailSend, error) {
	var held upstream.MailSend
	earlier, err := sendOnce(ctx, call, draft.RequestID, content, func(ctx context.Context) (_ string, err error) {
		held, err = call.Coline.SendMail(ctx, on.Workspace, on.AccountID, on.ThreadID, draft)
		return held.ID, err
	})
	switch {
	case err != nil:
		return mailSend{}, explainSend(err)
	case earlier == "":
		return describeSend(call, on.Workspace, held), nil
	}
	if held, err = call.Coline.MailSend(ctx, on.Workspace, earlier); err != nil {
		return mailSend{}, toolkit.Reword(err, "Coline already has this message, as send_id "+suggest.Quote(earlier)+
			". Never resend it. Its status could not be read: ", "")
	}
	repeat := describeSend(call, on.Workspace, held)
	repeat.Repeat = true
	return repeat, nil
}

// mailContent is what makes two requests the same message. Its digest is stored, so a change to it
// turns retries of earlier messages into errors.
func mailContent(on onMailThread, draft upstream.MailDraft) string {
	var content strings.Builder
	recipients := func(addresses []string) string {
		return strings.Join(slices.Sorted(slices.Values(convert(addresses, strings.ToLower))), ",")
	}
	for _, field := range []string{
		on.Workspace, on.AccountID, on.ThreadID, draft.FromAddressID,
		recipients(draft.To), recipients(draft.Cc), recipients(draft.Bcc), draft.Subject, strings.TrimSpace(draft.Body),
	} {
		fmt.Fprintf(&content, "%d:%s", len(field), field)
	}
	return content.String()
}

func explainSend(err error) error {
	failure, fromColine := errors.AsType[*upstream.Error](err)
	switch {
	case errors.Is(err, sendonce.ErrOtherContent):
		return toolkit.Refuse("client_request_id: it was already used for a different message, so this one was not sent. " +
			"To retry that message, repeat its arguments exactly. For another message, use a new id.")
	case errors.Is(err, sendonce.ErrOutcomeUnknown):
		return toolkit.Unsure(nil, "client_request_id: the outcome of an earlier call with this id is unknown, so the message was not sent again."+lookInOutbox)
	case fromColine && failure.MayHaveApplied:
		return toolkit.Reword(err, "", lookInOutbox)
	}
	return err
}

type mailSendInput struct {
	toolkit.InWorkspace
	SendID string `json:"send_id"`
}

var _ = define(toolkit.Spec{
	Name:        "get_mail_send_status",
	Description: "Whether a waiting message was approved and sent. It expires after seven days.",
	Does:        toolkit.Does(upstream.Get, upstream.KindMailSend),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"was my email sent", "has the mail gone out yet", "is the message still waiting in the Outbox", "check whether the email was approved",
		"delivery status of an outgoing email", "did my reply go through", "is that send still pending",
	},
}, func(ctx context.Context, call *toolkit.Call, in mailSendInput) (mailSend, error) {
	held, err := call.Coline.MailSend(ctx, in.Workspace, in.SendID)
	return describeSend(call, in.Workspace, held), err
})

type mailSend struct {
	SendID      string   `json:"send_id"`
	Status      string   `json:"status" enum:"waiting_for_approval,sent,discarded,expired,unknown"`
	Message     string   `json:"message"`
	Repeat      bool     `json:"repeat,omitzero" jsonschema:"The client_request_id was seen before, and this is that earlier message."`
	From        string   `json:"from,omitzero"`
	To          []string `json:"to,omitempty"`
	Cc          []string `json:"cc,omitempty"`
	Bcc         []string `json:"bcc,omitempty"`
	Subject     string   `json:"subject,omitzero"`
	ThreadID    string   `json:"thread_id,omitzero"`
	ApprovalURL string   `json:"approval_url,omitzero"`
	ExpiresAt   string   `json:"expires_at,omitzero"`
	SentAt      string   `json:"sent_at,omitzero"`
	URL         string   `json:"url"`
}

func describeSend(call *toolkit.Call, workspace string, held upstream.MailSend) mailSend {
	result := mailSend{
		SendID: held.ID, Status: held.Status, From: held.From, To: held.To, Cc: held.Cc, Bcc: held.Bcc, Subject: held.Subject,
		ThreadID: held.ThreadID, URL: call.Coline.Link(upstream.WorkspaceLink, workspace),
	}
	if held.AccountID != "" && held.ThreadID != "" {
		result.URL = call.Coline.Link(upstream.MailThreadLink, workspace, held.AccountID, held.ThreadID)
	}
	switch held.Status {
	case upstream.MailPending:
		result.Status, result.ApprovalURL, result.ExpiresAt = "waiting_for_approval", call.Coline.Absolute(held.ApprovalURL), held.ExpiresAt
		result.Message = "Not sent. It waits in the person's Coline Outbox for their approval, and expires after seven days. " +
			"Never resend it; check with get_mail_send_status."
	case upstream.MailSent:
		result.Message, result.SentAt = "Sent.", held.SentAt
	case upstream.MailDiscarded:
		result.Message = "Not sent: the person discarded it. Do not send it again unless they ask."
	case upstream.MailExpired:
		result.Message = "Not sent: it expired without approval. If the person still wants it, send it with a new client_request_id."
	default:
		result.Status = "unknown"
		result.Message = "Coline gave the unfamiliar status " + suggest.Quote(held.Status) +
			". Do not report it as sent, and do not resend it; ask the person to look in their Outbox."
	}
	return result
}
