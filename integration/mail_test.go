package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
)

var (
	inAdasMail     = inAcme.with("account_id", sandbox.AdaMailbox)
	onRenewalMail  = inAdasMail.with("thread_id", sandbox.RenewalThread)
	mailToCustomer = inAdasMail.with("to", sandbox.Customer, "subject", "Five more seats", "body", "They are yours.")
)

type mailSendResult struct {
	ID          string   `json:"send_id"`
	Status      string   `json:"status"`
	Repeat      bool     `json:"repeat"`
	From        string   `json:"from"`
	To          []string `json:"to"`
	Bcc         []string `json:"bcc"`
	Subject     string   `json:"subject"`
	ApprovalURL string   `json:"approval_url"`
}

type mailListResult struct {
	Threads []struct {
		ID string `json:"thread_id"`
	} `json:"threads"`
	NextCursor string `json:"next_cursor"`
}

func (l mailListResult) ids() (ids []string) {
	for _, thread := range l.Threads {
		ids = append(ids, thread.ID)
	}
	return ids
}

// mailUses holds a plain use of each mail tool.
func mailUses(sendID string) map[string]args {
	return map[string]args{
		"list_mailboxes": inAcme, "list_mail_threads": inAcme, "search_mail": inAcme.with("query", "renew"),
		"read_mail_thread": onRenewalMail, "get_mail_send_status": inAcme.with("send_id", sendID),
		"organize_mail_thread": onRenewalMail.with("action", "star"),
		"send_mail":            mailToCustomer.with("client_request_id", "plain send"),
		"reply_to_mail":        onRenewalMail.with("to", sandbox.Customer, "body", "Yes.", "client_request_id", "plain reply"),
	}
}

func decideMail(t testing.TB, held mailSendResult, button string) {
	t.Helper()
	b := newBrowser(t)
	b.press(b.press(b.open(held.ApprovalURL), sandbox.Ada), button).expect(t, http.StatusOK)
}

func TestMailIsReadAndOrganized(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, chloe := s.connect(sandbox.Ada), s.connect(sandbox.Chloe)
	contains(t, ada.call("list_mailboxes", inAcme), sandbox.SupportMailbox, sandbox.AdaAlias)
	lacks(t, chloe.call("list_mailboxes", inAcme), sandbox.SupportMailbox, sandbox.AdaMailbox)

	listed := func(arguments args) mailListResult {
		return result[mailListResult](ada, "list_mail_threads", arguments)
	}
	first := listed(inAcme.with("limit", 2))
	equal(t, "the inbox", append(first.ids(), listed(inAcme.with("cursor", first.NextCursor)).ids()...),
		[]string{sandbox.SupportThread, sandbox.RenewalThread, sandbox.InvoiceThread})
	equal(t, "what needs a reply", listed(inAdasMail.with("filter", "Needs reply")).ids(), []string{sandbox.RenewalThread})
	lacks(t, ada.call("list_mail_threads", inAcme), "would like to renew")
	equal(t, "a search", result[mailListResult](ada, "search_mail", inAcme.with("query", "DATABASES")).ids(), []string{sandbox.NewsletterThread})
	equal(t, "Chloe's search", result[mailListResult](chloe, "search_mail", inAcme.with("query", "renew")).ids(), nil)
	contains(t, ada.call("read_mail_thread", onRenewalMail), `"message_count":3`, "Morgan Lee <morgan@example.org>", "would like to renew", "five seats")

	for _, step := range []struct {
		action, filter string
		count          int
	}{{"star", "starred", 2}, {"unstar", "starred", 1}, {"mark_read", "unread", 0}, {"mark_unread", "unread", 1}, {"archive", "inbox", 1}, {"unarchive", "inbox", 2}} {
		contains(t, ada.call("organize_mail_thread", onRenewalMail.with("action", step.action)), `"done":true`)
		equal(t, "threads after "+step.action, len(listed(inAdasMail.with("filter", step.filter)).Threads), step.count)
	}
	contains(t, ada.call("organize_mail_thread", onRenewalMail.with("action", "add_label", "label", "Sales")), `"done":true,"labels":["Sales"]`)
	equal(t, "calls to remove it in another case", len(s.tap.during(func() {
		contains(t, ada.call("organize_mail_thread", onRenewalMail.with("action", "remove_label", "label", "sales")), `"done":true,"url"`)
	})), 2)

	chloe.refused("read_mail_thread", onRenewalMail, "404")
	chloe.refused("organize_mail_thread", onRenewalMail.with("action", "archive"), "404")
	chloe.refused("send_mail", mailToCustomer, "404")
	ada.refused("read_mail_thread", onRenewalMail.with("cursor", "7.0"), "cursor:")
	equal(t, "calls after bad input", len(s.tap.during(func() {
		ada.refused("list_mail_threads", inAcme.with("filter", "stared"), "filter:", `"starred"`)
		ada.refused("organize_mail_thread", onRenewalMail.with("action", "add_label"), "label: is required")
		ada.refused("organize_mail_thread", onRenewalMail.with("action", "archive", "label", "Sales"), "label:")
		ada.refused("send_mail", mailToCustomer.with("to", " ; "), "to:")
		ada.refused("send_mail", mailToCustomer.with("cc", "ben@example.com, morgan"), `cc: "morgan"`)
		for _, lineEnd := range []string{"\r\n", "\n", "\r", "\u0085", "\u2028"} {
			header := "a@example.org" + lineEnd + "Bcc: b@example.org"
			ada.refused("organize_mail_thread", onRenewalMail.with("action", "add_label", "label", header), "label:")
			for _, field := range []string{"to", "cc", "bcc", "subject"} {
				ada.refused("send_mail", mailToCustomer.with(field, header), field+": must be one line")
			}
		}
	})), 0)

	s.tap.on(http.MethodPost, "/organize", answering(http.StatusOK, "application/json", `{"data":{"thread":{"id":"t","isStarred":false}}}`))
	contains(t, ada.call("organize_mail_thread", onRenewalMail.with("action", "star")), `"done":false`)
}

func TestMailWaitsForApproval(t *testing.T) {
	t.Parallel()
	var ahead atomic.Int64
	s := newStack(t, setup{Sandbox: sandbox.Options{Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }}})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	status := func(held mailSendResult) string {
		return result[mailSendResult](ada, "get_mail_send_status", inAcme.with("send_id", held.ID)).Status
	}
	alias := result[struct {
		SendAs []struct {
			ID string `json:"from_address_id"`
		} `json:"send_as"`
	}](ada, "list_mailboxes", inAcme).SendAs[1].ID

	toBen := mailToCustomer.with("to", `"Carter, Ben" <ben@example.com>; morgan@example.org`, "bcc", sandbox.Chloe, "from_address_id", alias, "client_request_id", "1")
	held := result[mailSendResult](ada, "send_mail", toBen)
	equal(t, "the held message", held, mailSendResult{
		ID: held.ID, ApprovalURL: held.ApprovalURL, Status: "waiting_for_approval", From: sandbox.AdaAlias,
		To: []string{sandbox.Ben, sandbox.Customer}, Bcc: []string{sandbox.Chloe}, Subject: "Five more seats",
	})
	lacks(t, ben.call("list_mail_threads", inAcme), "Five more seats")
	ben.refused("get_mail_send_status", inAcme.with("send_id", held.ID), "404")
	decideMail(t, held, "Approve")
	equal(t, "after approval", status(held), "sent")
	contains(t, ben.call("list_mail_threads", inAcme), "Five more seats")

	again := result[mailSendResult](s.connect(sandbox.Ada), "send_mail", toBen.with("to", "Morgan@example.org,ben@example.com"))
	equal(t, "a repeat from another client", []any{again.ID, again.Status, again.Repeat, again.ApprovalURL}, []any{held.ID, "sent", true, ""})
	equal(t, "calls for other content", len(s.tap.during(func() {
		for _, field := range []string{"to", "cc", "bcc", "subject", "body", "from_address_id", "account_id"} {
			ada.refused("send_mail", toBen.with(field, "other@example.org"), "client_request_id:", "different message")
		}
		ada.refused("reply_to_mail", toBen.with("thread_id", sandbox.RenewalThread), "different message")
	})), 0)
	equal(t, "the same id from Ben", result[mailSendResult](ben, "send_mail",
		mailToCustomer.with("account_id", sandbox.SupportMailbox, "client_request_id", "1")).Status, "waiting_for_approval")

	reply := onRenewalMail.with("to", sandbox.Customer)
	discarded := result[mailSendResult](ada, "reply_to_mail", reply.with("body", "No seats."))
	decideMail(t, discarded, "Discard")
	equal(t, "after discarding", status(discarded), "discarded")
	decideMail(t, result[mailSendResult](ada, "reply_to_mail", reply.with("body", strings.Repeat("é", 30_000)+"The end.")), "Approve")
	var pages []string
	for cursor, more := "", true; more; more = cursor != "" {
		pages = append(pages, ada.call("read_mail_thread", onRenewalMail.with("cursor", cursor)))
		cursor = decode[mailListResult](t, pages[len(pages)-1]).NextCursor
	}
	equal(t, "letters", strings.Count(fmt.Sprint(pages), "é"), 30_000)
	for i, page := range pages {
		equal(t, "the page fits", fit.Fits([]byte(page)), true)
		if i > 0 && i < len(pages)-1 {
			equal(t, "a page in the long body is full", fit.Tokens(page) > fit.RoomTokens*9/10, true)
		}
	}
	lacks(t, fmt.Sprint(pages), "No seats.")

	forgotten := result[mailSendResult](ada, "send_mail", mailToCustomer)
	ahead.Store(int64(7*24*time.Hour + time.Minute))
	equal(t, "after a week", status(forgotten), "expired")
	equal(t, "Ada's Outbox", s.coline.OutboxSize(sandbox.Ada), 4)

	s.tap.on(http.MethodGet, held.ID, answering(http.StatusOK, "application/json", `{"data":{"send":{"id":"s","status":"queued"}}}`))
	equal(t, "an unfamiliar status", status(held), "unknown")
	s.tap.on(http.MethodGet, held.ID, answering(http.StatusBadGateway, "text/plain", ""))
	ada.refused("send_mail", toBen, held.ID, "Never resend")
}

func TestMailFailsClearlyWhereItIsNotServed(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true}})
	for _, person := range []string{sandbox.Ada, sandbox.Chloe} {
		a := s.connect(person)
		for range 2 { // the second round finds the request ids free
			for name, arguments := range mailUses("snd_1") {
				a.refused(name, arguments, "does not serve the route", "Nothing was changed")
			}
		}
	}
}

func TestAMailSearchWithOperatorsSaysWhyItFoundNothing(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{}).connect(sandbox.Ada)
	contains(t, ada.call("search_mail", inAcme.with("query", "From:morgan is:unread")), `"threads":[]`, "plain words")
	lacks(t, ada.call("search_mail", inAcme.with("query", "zebra 10:30")), "plain words")
}

func TestACutMailListDoesNotPassForWhole(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	contains(t, ada.call("list_mail_threads", inAcme), `"complete":true`)
	for _, page := range []string{``, `,"page":{"hasMore":true,"nextCursor":null}`} {
		s.tap.on(http.MethodGet, "/mail/threads", answering(http.StatusOK, "application/json", `{"data":{"threads":[]`+page+`}}`))
		contains(t, ada.call("list_mail_threads", inAcme), `"complete":false`, "More may follow")
		contains(t, ada.call("search_mail", inAcme.with("query", "from:ben")), `"complete":false`, "More may follow", "plain words")
	}
}
