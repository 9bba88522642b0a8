package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	receivedMail = "received"
	sentMail     = "sent"
)

type mailThread struct {
	ID               string       `json:"id"` // the same in every account that takes part
	AccountID        string       `json:"accountId"`
	Subject          string       `json:"subject"`
	Snippet          string       `json:"snippet"`
	From             mailContact  `json:"from"`
	MessageCount     int          `json:"messageCount"`
	LastMessageAt    time.Time    `json:"lastMessageAt"`
	LastReceivedID   *string      `json:"lastReceivedMessageId"`
	LastReceivedAt   *time.Time   `json:"lastReceivedAt"`
	LastReceivedFrom *mailContact `json:"lastReceivedFrom"`
	IsUnread         bool         `json:"isUnread"`
	IsStarred        bool         `json:"isStarred"`
	IsImportant      bool         `json:"isImportant"`
	IsArchived       bool         `json:"isArchived"`
	NeedsReply       bool         `json:"needsReply"`
	Labels           []string     `json:"labels"`

	messages []mailMessage
}

type mailMessage struct {
	ID        string        `json:"id"`
	Direction string        `json:"direction"`
	From      mailContact   `json:"from"`
	To        []mailContact `json:"to"`
	Cc        []mailContact `json:"cc"`
	Subject   string        `json:"subject"`
	Body      string        `json:"body"`
	SentAt    time.Time     `json:"sentAt"`
}

type mailContact struct {
	Email string  `json:"email"`
	Name  *string `json:"name"`
}

var mailFilters = map[string]func(*mailThread) bool{
	"all":         func(*mailThread) bool { return true },
	"inbox":       func(t *mailThread) bool { return !t.IsArchived && t.LastReceivedID != nil },
	"needs_reply": func(t *mailThread) bool { return !t.IsArchived && t.NeedsReply },
	"unread":      func(t *mailThread) bool { return !t.IsArchived && t.IsUnread },
	"starred":     func(t *mailThread) bool { return t.IsStarred },
	"important":   func(t *mailThread) bool { return t.IsImportant },
	"sent": func(t *mailThread) bool {
		return slices.ContainsFunc(t.messages, func(m mailMessage) bool { return m.Direction == sentMail })
	},
}

func (t *mailThread) rank() string { return newestFirst(t.LastMessageAt, t.AccountID+t.ID) }

// text is what a search looks through.
func (t *mailThread) text() string {
	lines := transform(t.messages, func(m mailMessage) string { return m.Body })
	for _, m := range t.messages {
		for _, contact := range slices.Concat([]mailContact{m.From}, m.To, m.Cc) {
			lines = append(lines, *cmp.Or(contact.Name, new("")), contact.Email)
		}
	}
	return strings.Join(lines, "\n")
}

func (a *mailAccount) thread(id string) *mailThread {
	return find(a.threads, func(t *mailThread) bool { return t.ID == id })
}

// add files a message under a thread, which it starts if the account does not have it.
func (a *mailAccount) add(threadID, direction string, m mailMessage) *mailThread {
	t := a.thread(threadID)
	if t == nil {
		t = &mailThread{ID: threadID, AccountID: a.ID, Subject: m.Subject}
		a.threads = append(a.threads, t)
	}
	m.Direction = direction
	t.messages = append(t.messages, m)
	t.Snippet, t.From, t.LastMessageAt, t.MessageCount = excerpt(m.Body), m.From, m.SentAt, len(t.messages)
	arrived := direction == receivedMail
	t.IsUnread, t.NeedsReply = arrived, arrived && strings.Contains(m.Body, "?")
	if arrived {
		t.LastReceivedID, t.LastReceivedAt, t.LastReceivedFrom, t.IsArchived = &m.ID, &m.SentAt, &m.From, false
	}
	return t
}

func threadsOf(accounts []*mailAccount) []*mailThread {
	return gather(accounts, func(a *mailAccount) []*mailThread { return a.threads })
}

func (c *call) listMailThreads() (any, error) {
	accounts := c.mailAccounts()
	if c.query.Has("accountId") {
		a, err := c.mailAccount(c.query.Get("accountId"))
		if err != nil {
			return nil, err
		}
		accounts = []*mailAccount{a}
	}
	words, filterName := c.query.Get("q"), "inbox"
	if words != "" {
		filterName = "all"
	}
	filterName = cmp.Or(c.query.Get("filter"), filterName)
	if err := oneOf("filter", filterName, slices.Sorted(maps.Keys(mailFilters))...); err != nil {
		return nil, err
	}
	return listPage(c, "threads", filter(threadsOf(accounts), func(t *mailThread) bool {
		return mailFilters[filterName](t) && containsAllWords(t.Subject+"\n"+t.text(), words)
	}), itself)
}

func (c *call) mailThread() (*mailThread, error) {
	a, err := c.mailAccount(c.PathValue("account"))
	if err != nil {
		return nil, err
	}
	t := a.thread(c.PathValue("thread"))
	if t == nil {
		return nil, missing("Mail thread")
	}
	return t, nil
}

func (c *call) getMailThread() (any, error) {
	t, err := c.mailThread()
	if err != nil {
		return nil, err
	}
	type detail struct {
		mailThread
		Messages []mailMessage `json:"messages"`
	}
	return named[detail]{"thread": {*t, t.messages}}, nil
}

func (c *call) organizeMailThread() (any, error) {
	var in struct {
		Action string           `json:"action"`
		Label  optional[string] `json:"label"`
	}
	t, err := c.mailThread()
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	label, takesLabel := in.Label.value, strings.HasSuffix(in.Action, "_label")
	if takesLabel && label == "" || !takesLabel && in.Label.given {
		return nil, invalid("label", "required by add_label and remove_label, and refused with other actions")
	}
	switch in.Action {
	case "archive", "unarchive":
		t.IsArchived = in.Action == "archive"
	case "mark_read", "mark_unread":
		t.IsUnread = in.Action == "mark_unread"
	case "star", "unstar":
		t.IsStarred = in.Action == "star"
	case "add_label":
		if !slices.Contains(t.Labels, label) {
			t.Labels = append(t.Labels, label)
		}
	case "remove_label":
		t.Labels = without(t.Labels, label)
	default:
		return nil, invalid("action", "unknown action")
	}
	return named[*mailThread]{"thread": t}, nil
}
