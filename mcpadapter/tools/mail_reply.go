package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type replyToMailInput struct {
	onMailThread
	To       string `json:"to,omitzero" max:"10000" joins:", " jsonschema:"Comma-separated. Default: the last sender."`
	ReplyAll bool   `json:"reply_all,omitzero" jsonschema:"Add the last message's other recipients."`
	Subject  string `json:"subject,omitzero" jsonschema:"Default: Re: and the thread's."`
	mailFields
}

var _ = define(toolkit.Spec{
	Name:        "reply_to_mail",
	Description: "Reply in a mail thread." + waitsForApproval,
	Hints:       sendsMail,
	Listed:      toolkit.AtMCP,
	Calls:       1,
	MoreCalls:   "One more without to, and two more with reply_all.",
	Examples: []string{
		"reply to an email", "respond to the customer's mail", "write back to the sender", "reply all", "answer their email and say thanks",
		"follow up on the same email thread", "get back to the client", "draft a response to this mail",
	},
}, func(ctx context.Context, call *toolkit.Call, in replyToMailInput) (mailSend, error) {
	draft, err := in.draft(in.To, in.Subject)
	if err != nil {
		return mailSend{}, err
	}
	// A retry is known by what it asks for, since the thread may have moved on.
	content := mailContent(in.onMailThread, draft)
	if in.ReplyAll {
		content += "reply_all"
	}
	if len(draft.To) == 0 || in.ReplyAll {
		if err := in.addRecipients(ctx, call, &draft); err != nil {
			return mailSend{}, err
		}
	}
	return submitMail(ctx, call, in.onMailThread, draft, content)
})

// addRecipients answers the thread's last message as a mail program would: to its sender, or to its
// recipients if it was sent from this account.
func (in replyToMailInput) addRecipients(ctx context.Context, call *toolkit.Call, draft *upstream.MailDraft) error {
	if !call.Scopes.Has(scope.MailRead) {
		return toolkit.LacksScope("A reply that takes its recipients from the thread", scope.MailRead)
	}
	var thread upstream.MailThreadDetail
	var mailboxes upstream.Mailboxes
	err := fanout.All(
		func() (err error) {
			thread, err = call.Coline.MailThread(ctx, in.Workspace, in.AccountID, in.ThreadID)
			return err
		},
		func() (err error) {
			if in.ReplyAll {
				mailboxes, err = call.Coline.Mailboxes(ctx, in.Workspace)
			}
			return err
		},
	)
	if err != nil {
		return err
	}
	if len(thread.Messages) == 0 {
		return toolkit.Refuse("to: is required, because Coline shows no message in this thread.")
	}
	last := thread.Messages[len(thread.Messages)-1]
	to, cc := last.To, last.Cc
	switch {
	case last.WasReceived() && in.ReplyAll:
		to = append([]upstream.MailContact{last.From}, last.To...)
	case last.WasReceived():
		to, cc = []upstream.MailContact{last.From}, nil
	case !in.ReplyAll:
		cc = nil
	}
	own := mailboxes.AddressesOf(in.AccountID)
	add := func(list *[]string, contacts []upstream.MailContact) {
		skipped := slices.Concat(own, draft.To, draft.Cc, draft.Bcc)
		*list = append(*list, edited(edited(nil, convert(contacts, func(c upstream.MailContact) string { return c.Email }), nil, strings.EqualFold),
			nil, skipped, strings.EqualFold)...)
	}
	if max(len(to), len(cc)) > maxAddressesInField {
		return toolkit.Refuse("to: the last message has more than %d recipients. Name those who should get the reply, without reply_all.", maxAddressesInField)
	}
	add(&draft.To, to)
	add(&draft.Cc, cc)
	for _, address := range slices.Concat(draft.To, draft.Cc) {
		if !isPlainAddress(address) {
			return toolkit.Refuse("to: the last message has the unusable address %s. Name those who should get the reply, without reply_all.", suggest.Quote(address))
		}
	}
	if len(draft.To) == 0 {
		return toolkit.Refuse("to: is required, because the last message names no one else to answer.")
	}
	return nil
}
