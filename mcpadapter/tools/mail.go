package tools

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type inMailbox struct {
	toolkit.InWorkspace
	AccountID string `json:"account_id" jsonschema:"From list_mailboxes or a thread."`
}

type onMailThread struct {
	toolkit.InWorkspace
	AccountID string `json:"account_id,omitzero" jsonschema:"Needed unless thread_id is a link."`
	ThreadID  string `json:"thread_id"`
}

// resolve reads a link or an id from search, either of which names the account too.
func (on *onMailThread) resolve(ctx context.Context, call *toolkit.Call) error {
	ref, err := namedItem(ctx, call, "thread_id", on.ThreadID, on.Workspace, mailItem)
	switch {
	case err != nil:
		return err
	case ref.within == "" && on.AccountID == "":
		return toolkit.Refuse("account_id: is required. It comes with the thread, in list_mail_threads and search_mail.")
	case ref.within != "" && on.AccountID != "" && ref.within != on.AccountID:
		return toolkit.Refuse("account_id: thread_id names a thread of another account. Leave account_id out.")
	}
	on.AccountID, on.ThreadID = cmp.Or(ref.within, on.AccountID), ref.id
	return nil
}

type mailboxList struct {
	Accounts []mailbox `json:"accounts"`
	SendAs   []sendAs  `json:"send_as"`
	URL      string    `json:"url"`
}

type mailbox struct {
	AccountID string `json:"account_id"`
	Email     string `json:"email"`
	Name      string `json:"name,omitzero"`
	Kind      string `json:"kind,omitzero"`
}

type sendAs struct {
	FromAddressID string `json:"from_address_id"`
	AccountID     string `json:"account_id"`
	Email         string `json:"email"`
	Default       bool   `json:"default,omitzero"`
}

var _ = define(toolkit.Spec{
	Name:        "list_mailboxes",
	Description: "The person's mail accounts, shared inboxes included, and the addresses they can send from.",
	Does:        toolkit.Does(upstream.List, upstream.KindMailbox),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"which email accounts are connected", "show my mailboxes", "do I have access to a shared inbox",
		"what are my sender addresses and aliases", "am I able to send as support", "get the mail account id",
	},
}, func(ctx context.Context, call *toolkit.Call, in toolkit.InWorkspace) (mailboxList, error) {
	found, err := call.Coline.Mailboxes(ctx, in.Workspace)
	return mailboxList{
		Accounts: convert(found.Accounts, func(a upstream.MailAccount) mailbox {
			return mailbox{AccountID: a.ID, Email: a.Email, Name: a.Name, Kind: a.Kind}
		}),
		SendAs: convert(found.SendAs, func(a upstream.SendAs) sendAs {
			return sendAs{FromAddressID: a.ID, AccountID: a.AccountID, Email: a.Email, Default: a.IsDefault}
		}),
		URL: call.Coline.Link(upstream.WorkspaceLink, in.Workspace),
	}, err
})

type mailListing struct {
	toolkit.InWorkspace
	AccountID string `json:"account_id,omitzero" jsonschema:"Default: every account."`
	pagedInput
}

type mailThreadList struct {
	Threads []mailThreadRow `json:"threads"`
	listEnd
}

type mailThreadRow struct {
	AccountID     string   `json:"account_id"`
	ThreadID      string   `json:"thread_id"`
	Subject       string   `json:"subject"`
	From          string   `json:"from,omitzero" jsonschema:"Of the latest message."`
	Snippet       string   `json:"snippet,omitzero"`
	MessageCount  int      `json:"message_count,omitzero"`
	LastMessageAt string   `json:"last_message_at,omitzero"`
	Unread        bool     `json:"unread,omitzero"`
	Starred       bool     `json:"starred,omitzero"`
	Important     bool     `json:"important,omitzero"`
	Archived      bool     `json:"archived,omitzero"`
	NeedsReply    bool     `json:"needs_reply,omitzero"`
	Labels        []string `json:"labels,omitempty"`
	URL           string   `json:"url"`
}

type listMailThreadsInput struct {
	mailListing
	Filter string `json:"filter,omitzero" enum:"inbox,needs_reply,unread,starred,important,sent,all" jsonschema:"Default inbox."`
}

var _ = define(toolkit.Spec{
	Name:        "list_mail_threads",
	Description: "Mail threads, newest first, without bodies.",
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"check my email", "show my inbox", "any new mail", "list unread emails", "what came in this morning", "my latest emails",
		"show starred mail", "what is in my sent folder", "recent emails I received", "go through my inbox",
		"which emails still need an answer", "last few emails", "newest messages in my mailbox", "emails from today",
	},
}, func(ctx context.Context, call *toolkit.Call, in listMailThreadsInput) (mailThreadList, error) {
	return in.list(ctx, call, cmp.Or(in.Filter, "inbox"), "")
})

type searchMailInput struct {
	mailListing
	Query string `json:"query" jsonschema:"Plain words, all of which must occur."`
}

var _ = define(toolkit.Spec{
	Name:        "search_mail",
	Description: "Find mail threads by sender, subject or words, archived ones included.",
	Does:        toolkit.Does(upstream.List, upstream.KindMail),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"find an email from a customer", "search my inbox for an invoice", "did the vendor write to me", "look for emails about the contract",
		"find an old archived mail by subject", "dig up the receipt I was emailed", "have I heard back from the client",
		"locate emails with a keyword", "all correspondence with a sender", "emails from a person last month",
		"the mail my boss sent about the offer",
	},
}, func(ctx context.Context, call *toolkit.Call, in searchMailInput) (mailThreadList, error) {
	found, err := in.list(ctx, call, "", words.Query(in.Query))
	if len(found.Threads) == 0 && mailOperator.MatchString(in.Query) {
		found.Note.Add("Such mail may exist: the query is read as plain words, and operators like from: mean nothing. Search again without them.")
	}
	return found, err
})

// mailOperator matches the syntax that models know from other mail services.
var mailOperator = regexp.MustCompile(`(?i)\b(from|to|cc|bcc|subject|label|is|in|has|before|after|newer_than|older_than):`)

func (in mailListing) list(ctx context.Context, call *toolkit.Call, view, query string) (mailThreadList, error) {
	found, err := call.Coline.MailThreads(ctx, in.Workspace, upstream.MailFilter{View: view, AccountID: in.AccountID, Words: query}, in.paging())
	return mailThreadList{
		Threads: convert(found.Items, func(t upstream.MailThread) mailThreadRow {
			return mailThreadRow{
				AccountID: t.AccountID, ThreadID: t.ID, Subject: t.Subject, From: writtenContact(t.From), Snippet: t.Snippet,
				MessageCount: t.MessageCount, LastMessageAt: t.LastMessageAt, Unread: t.IsUnread, Starred: t.IsStarred,
				Important: t.IsImportant, Archived: t.IsArchived, NeedsReply: t.NeedsReply, Labels: t.Labels,
				URL: call.Coline.Link(upstream.MailThreadLink, in.Workspace, t.AccountID, t.ID),
			}
		}),
		listEnd: endOf(found),
	}, err
}

type organizeMailInput struct {
	onMailThread
	Action string `json:"action" enum:"archive,unarchive,mark_read,mark_unread,star,unstar,add_label,remove_label"`
	Label  string `json:"label,omitzero" max:"225" jsonschema:"For add_label and remove_label."`
}

type organizedMail struct {
	ThreadID string   `json:"thread_id"`
	Action   string   `json:"action"`
	Done     bool     `json:"done" jsonschema:"Whether Coline's reply shows the change."`
	Labels   []string `json:"labels,omitempty"`
	URL      string   `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "organize_mail_thread",
	Description: "Archive, mark read or unread, star or label a mail thread.",
	Hints:       toolkit.Hints{Idempotent: true},
	Listed:      toolkit.AtMCP,
	Calls:       1,
	MoreCalls:   "One more to remove a label that the thread has in another letter case.",
	Examples: []string{
		"archive an email", "mark the mail as read", "mark this thread unread", "flag an important email", "label these emails",
		"unstar a thread", "move an email back to the inbox", "clean up my inbox", "tag a mail as receipts", "file the newsletter away",
		"move this email out of my inbox", "remove a label from an email",
	},
}, func(ctx context.Context, call *toolkit.Call, in organizeMailInput) (organizedMail, error) {
	label, err := headerText("label", in.Label)
	switch takesLabel := strings.HasSuffix(in.Action, "_label"); {
	case err != nil:
		return organizedMail{}, err
	case takesLabel && label == "":
		return organizedMail{}, toolkit.Refuse("label: is required for %s.", in.Action)
	case !takesLabel && label != "":
		return organizedMail{}, toolkit.Refuse("label: %s takes none. Add or remove a label in a call of its own.", in.Action)
	}
	change := upstream.MailChange{Action: in.Action, Label: label}
	thread, err := call.Coline.OrganizeMail(ctx, in.Workspace, in.AccountID, in.ThreadID, change)
	if kept := thread.Label(label); err == nil && in.Action == "remove_label" && kept != "" && kept != label {
		change.Label = kept
		thread, err = call.Coline.OrganizeMail(ctx, in.Workspace, in.AccountID, in.ThreadID, change)
	}
	return organizedMail{
		ThreadID: in.ThreadID, Action: in.Action, Done: thread.Shows(change), Labels: thread.Labels, URL: in.link(call),
	}, err
})

func (on onMailThread) link(call *toolkit.Call) string {
	return call.Coline.Link(upstream.MailThreadLink, on.Workspace, on.AccountID, on.ThreadID)
}
