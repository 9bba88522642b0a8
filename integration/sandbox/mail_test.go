package sandbox_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	adaMail     = acme + "/mail/accounts/" + sandbox.AdaMailbox
	renewal     = adaMail + "/threads/" + sandbox.RenewalThread
	mailThreads = acme + "/mail/threads"
	sends       = acme + "/mail/sends/"
	hello       = `{"to":["BEN@example.com"],"subject":"<b>Hello</b>","body":"Lunch?"}`
)

func (s *site) decide(approvalURL, decision string) {
	s.t.Helper()
	s.usePage(sandbox.Ada, approvalURL, "decision", decision).wantStatus(303)
}

func TestMailFilters(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	for query, want := range map[string][]string{
		"":                                    {sandbox.SupportThread, sandbox.RenewalThread, sandbox.InvoiceThread},
		"filter=needs_reply":                  {sandbox.SupportThread, sandbox.RenewalThread},
		"filter=starred":                      {sandbox.InvoiceThread},
		"filter=sent":                         {sandbox.RenewalThread},
		"q=databases":                         {sandbox.NewsletterThread},
		"q=morgan+seats":                      {sandbox.RenewalThread},
		"accountId=" + sandbox.SupportMailbox: {sandbox.SupportThread},
	} {
		s.as(sandbox.Ada).get(mailThreads+"?"+query).want("data.threads.*.id", "["+strings.Join(want, " ")+"]")
	}
	s.as(sandbox.Ben).get(mailThreads).want("data.threads.*.accountId", "["+sandbox.SupportMailbox+"]")
	s.as(sandbox.Ben).get(renewal).wantError(404, "NOT_FOUND")
}

func TestOrganizingMail(t *testing.T) {
	ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
	for _, action := range []string{`"archive"`, `"mark_read"`, `"star"`, `"add_label","label":"A"`, `"add_label","label":"A"`} {
		ada.post(renewal+"/organize", `{"action":`+action+`}`).wantStatus(200)
	}
	ada.get(renewal).want("data.thread.isArchived", "true").want("data.thread.isUnread", "false").
		want("data.thread.isStarred", "true").want("data.thread.labels", "[A]")
	ada.post(renewal+"/organize", `{"action":"remove_label"}`).wantInvalid("label")
}

func TestApprovedMailIsDeliveredOnce(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada, ben := s.as(sandbox.Ada), s.as(sandbox.Ben)
	held := ada.post(adaMail+"/send", hello).want("data.send.status", "pending_approval")
	link, status := held.at("data.send.approvalUrl"), sends+held.at("data.send.id")
	ben.get(mailThreads+"?q=lunch").want("data.threads.#", "0")
	ben.get(status).wantError(404, "NOT_FOUND")
	s.usePage(sandbox.Ada, link).wantPage(200, "&lt;b&gt;Hello").wantPage(200, ">Approve<")

	s.decide(link, "approve")
	s.decide(link, "approve")
	s.usePage(sandbox.Ada, link).wantPage(200, "Status: sent")
	thread := ada.get(status).want("data.send.status", "sent").want("data.send.approvalUrl", "<nil>").at("data.send.threadId")
	ada.get(mailThreads+"?filter=sent").want("data.threads.0.id", thread)
	ben.get(mailThreads+"?filter=unread").want("data.threads.0.from.name", "Ada Okafor").want("data.threads.0.messageCount", "1")

	answer := ben.post(acme+"/mail/accounts/"+sandbox.BenMailbox+"/threads/"+thread+"/reply", `{"to":["ada@example.com"],"body":"Yes"}`)
	s.usePage(sandbox.Ben, answer.want("data.send.subject", "Re: <b>Hello</b>").at("data.send.approvalUrl"), "decision", "approve").wantStatus(303)
	ada.get(adaMail+"/threads/"+thread).want("data.thread.messages.*.direction", "[sent received]")
}

func TestDiscardedAndExpiredMailStaysUnsent(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	discarded, lapsed := s.as(sandbox.Ada).post(adaMail+"/send", hello), s.as(sandbox.Ada).post(adaMail+"/send", hello)
	s.decide(discarded.at("data.send.approvalUrl"), "discard")
	s.now = s.now.Add(7 * 24 * time.Hour)
	for want, held := range map[string]response{"discarded": discarded, "expired": lapsed} {
		s.decide(held.at("data.send.approvalUrl"), "approve")
		s.as(sandbox.Ada).get(sends+held.at("data.send.id")).want("data.send.status", want)
	}
}

func TestRequestIDHoldsOneMessage(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada := s.as(sandbox.Ada)
	body := strings.Replace(hello, "{", `{"clientRequestId":"once",`, 1)
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() { ada.post(adaMail+"/send", body) })
	}
	racing.Wait()
	ada.post(adaMail+"/send", body).wantStatus(200)
	ada.post(adaMail+"/send", strings.Replace(body, "Lunch", "Dinner", 1)).wantError(409, "CONFLICT")
	ada.post(renewal+"/reply", body).wantError(409, "CONFLICT")
	if size := s.OutboxSize(sandbox.Ada); size != 1 {
		t.Errorf("the Outbox holds %d messages, want 1", size)
	}
}

func TestMailCannotGainAHeader(t *testing.T) {
	ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
	for field, value := range map[string]string{
		"subject":       `"Hi\r\nBcc: x@example.org"`,
		"cc":            `["a@example.org\nBcc: x@example.org"]`,
		"bcc":           `["a@example.org, x@example.org"]`,
		"fromAddressId": `"ceo@example.org"`,
	} {
		ada.post(renewal+"/reply", `{"to":["a@example.org"],"body":"Hi","`+field+`":`+value+`}`).wantInvalid(field)
	}
}
