package upstream

import (
	"context"
	"slices"
	"strings"
)

// Mailboxes are the mail accounts that a person can use, and the addresses they can send from.
type Mailboxes struct {
	Accounts []MailAccount `json:"accounts"`
	SendAs   []SendAs      `json:"sendAs"`
}

// MailAccount is a person's own inbox or a shared one.
type MailAccount struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
	Kind  string `json:"kind"`
}

// IsShared reports whether teammates use the account too.
func (a MailAccount) IsShared() bool {
	return a.Kind == "shared"
}

// SendAs is an address that an account can send from.
type SendAs struct {
	ID        string `json:"id"`
	AccountID string `json:"accountId"`
	Email     string `json:"email"`
	Name      string `json:"name"`
	IsDefault bool   `json:"isDefault"`
}

// AddressesOf returns the addresses that are the person's own, and those of one account.
func (m Mailboxes) AddressesOf(accountID string) (addresses []string) {
	for _, account := range m.Accounts {
		if account.ID != accountID && account.IsShared() {
			continue
		}
		addresses = append(addresses, account.Email)
		for _, alias := range m.SendAs {
			if alias.AccountID == account.ID {
				addresses = append(addresses, alias.Email)
			}
		}
	}
	return addresses
}

// Mailboxes lists the person's mail accounts.
func (s *Session) Mailboxes(ctx context.Context, workspace string) (Mailboxes, error) {
	return fetch(ctx, s, routeMailAccounts.at(workspace))
}

// MailContact is a sender or a recipient.
type MailContact struct {
	Email string `json:"email"`
	Name  string `json:"name"`
}

// MailThread is a thread without its messages. Its ID is unique only within its account.
type MailThread struct {
	ID        string `json:"id"`
	AccountID string `json:"accountId"`
	Subject   string `json:"subject"`
	// Snippet and From are those of the latest message.
	Snippet       string      `json:"snippet"`
	From          MailContact `json:"from"`
	MessageCount  int         `json:"messageCount"`
	LastMessageAt string      `json:"lastMessageAt"`
	// LastReceivedID changes when mail arrives. It is empty if every message was sent from this account.
	LastReceivedID string   `json:"lastReceivedMessageId"`
	IsUnread       bool     `json:"isUnread"`
	IsStarred      bool     `json:"isStarred"`
	IsImportant    bool     `json:"isImportant"`
	IsArchived     bool     `json:"isArchived"`
	NeedsReply     bool     `json:"needsReply"`
	Labels         []string `json:"labels"`
}

// MailThreadDetail is a thread with its messages, oldest first.
type MailThreadDetail struct {
	MailThread
	Messages []MailMessage `json:"messages"`
}

// MailMessage is one email.
type MailMessage struct {
	ID        string        `json:"id"`
	Direction string        `json:"direction"`
	From      MailContact   `json:"from"`
	To        []MailContact `json:"to"`
	Cc        []MailContact `json:"cc"`
	Subject   string        `json:"subject"`
	Body      string        `json:"body"`
	SentAt    string        `json:"sentAt"`
}

// WasReceived is false for a message that was sent from its account.
func (m MailMessage) WasReceived() bool {
	return m.Direction == "received"
}

// AllMail is the view that holds every thread.
const AllMail = "all"

// MailFilter selects threads. With no View it is the inbox, or all mail if there are Words. With no
// AccountID it covers every account.
type MailFilter struct {
	// View is inbox, needs_reply, unread, starred, important, sent or all.
	View, AccountID, Words string
}

// MailThreads lists or searches threads, the most recently active first.
func (s *Session) MailThreads(ctx context.Context, workspace string, filter MailFilter, paging Paging) (Listing[MailThread], error) {
	return fetchPage(ctx, s, routeMailThreads.at(workspace).
		where("filter", filter.View).where("accountId", filter.AccountID).where("q", filter.Words), paging)
}

// MailThread reads a thread, without marking it as read.
func (s *Session) MailThread(ctx context.Context, workspace, accountID, threadID string) (MailThreadDetail, error) {
	return fetch(ctx, s, routeMailThread.at(workspace, accountID, threadID))
}

// MailChange is one action on a thread. Only add_label and remove_label take a Label.
type MailChange struct {
	Action string `json:"action"`
	Label  string `json:"label,omitzero"`
}

// Label returns the thread's own spelling of a label, or "" if it has no such label.
func (t MailThread) Label(name string) string {
	if i := slices.IndexFunc(t.Labels, func(label string) bool { return strings.EqualFold(label, name) }); i >= 0 {
		return t.Labels[i]
	}
	return ""
}

// Shows reports whether the thread is as the change would leave it.
func (t MailThread) Shows(change MailChange) bool {
	switch action := change.Action; action {
	case "archive", "unarchive":
		return t.IsArchived == (action == "archive")
	case "mark_read", "mark_unread":
		return t.IsUnread == (action == "mark_unread")
	case "star", "unstar":
		return t.IsStarred == (action == "star")
	default:
		return (t.Label(change.Label) != "") == (action == "add_label")
	}
}

// OrganizeMail changes a thread, and returns it as it then is.
func (s *Session) OrganizeMail(ctx context.Context, workspace, accountID, threadID string, change MailChange) (MailThread, error) {
	return fetch(ctx, s, routeOrganizeMail.at(workspace, accountID, threadID).sending(change))
}
