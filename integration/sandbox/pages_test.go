package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestAnItemPageShowsTheItemToThoseWhoMaySeeIt(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	mail := s.as(sandbox.Ada).get(acme + "/mail/threads?accountId=" + sandbox.AdaMailbox)
	for id, text := range map[string]string{
		sandbox.HiringBoard: "Post the designer role", sandbox.OfferTask: "HIR-1 Prepare the offer", sandbox.DentistEvent: "Dentist",
		sandbox.PrivateNote: "Review the salary bands", sandbox.PrivateMessage: "The board meeting moves",
		mail.at("data.threads.0.id"): mail.at("data.threads.0.from.email"),
	} {
		s.usePage(sandbox.Ada, "/acme/items/"+id).wantPage(200, text).wantPage(200, "Signed in as Ada Okafor")
		s.usePage(sandbox.Dev, "/acme/items/"+id).wantPage(404, "Item not found")
	}
	hit := s.as(sandbox.Ada).post(acme+"/search", `{"query":"first Tuesday"}`).at("data.results.0.url")
	s.follow(sandbox.Ada, s.usePage(sandbox.Ada, hit)).wantPage(200, "<h1>Launch plan</h1>")
}

func TestSigningInLeadsBackToThePage(t *testing.T) {
	s := newSite(t, sandbox.Options{Size: sandbox.Large, Boards: 4, Members: 10})
	const chat = "/acme/channels/general"
	s.visit(s.visit(chat).Header().Get("Location")).wantPage(200, `name="next" value="`+chat+`"`).wantPage(200, "any other member")
	for next, want := range map[string]string{chat: chat, "": "/acme", "//other.test": "/acme", `/\other.test`: "/acme", "https://other.test": "/acme"} {
		s.send(formRequest("/login", url.Values{"person": {" Member7@example.com"}, "next": {next}})).wantHeader("Location", want)
	}
}

func TestOnlyItsOwnerSeesAndDecidesWhatIsHeld(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada := s.as(sandbox.Ada)
	ada.post(adaMail+"/send", strings.Replace(hello, "{", `{"cc":["other@example.org"],`, 1))
	mail := ada.post(adaMail+"/send", hello).at("data.send.approvalUrl")
	action := ada.post(acme+"/app-tools/"+ada.get(acme+"/app-tools").at("data.tools.3.name")+"/run", `{`+greeting+`}`).at("data.approvalUrl")
	for _, link := range []string{mail, action} {
		s.visit(link).wantStatus(303)
		s.send(formRequest(link, url.Values{"decision": {"approve"}})).wantStatus(303)
		s.usePage(sandbox.Ben, link).wantPage(403, "someone else")
		s.usePage(sandbox.Ben, link, "decision", "approve").wantStatus(403)
		s.usePage(sandbox.Ada, link).wantPage(200, ">Approve<")
		// No button may appear under the second half of a double click.
		if after := s.follow(sandbox.Ada, s.usePage(sandbox.Ada, link, "decision", "approve")); strings.Contains(after.Body.String(), `name="decision"`) {
			t.Errorf("a decided page has buttons: %s", after.Body)
		}
	}
	s.usePage(sandbox.Ada, "/acme/mail/outbox").wantPage(200, "· sent")
	s.usePage(sandbox.Ben, "/acme/mail/outbox").wantPage(200, "None yet")
}

func TestAgentPageKeepsTokensAndTypedAddresses(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	t.Cleanup(s.Close)
	page := crew + "/" + s.ConnectAgent("Helper", "", "").ID
	pressed := s.usePage(sandbox.Ada, page, "do", "token")
	if strings.Contains(s.usePage(sandbox.Ben, page).Body.String(), "col_agent_") {
		t.Error("someone else sees the new token")
	}
	agent := client{s, s.follow(sandbox.Ada, pressed).between(`id="token">`, "<")}
	s.follow(sandbox.Ada, pressed) // a reload
	agent.get("/agent-api/me").wantStatus(200)

	arrived := make(chan struct{})
	typed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(arrived) }))
	defer typed.Close()
	s.usePage(sandbox.Ada, page, "do", "test", "webhook_url", typed.URL).wantStatus(303)
	select {
	case <-arrived:
	case <-time.After(time.Minute):
		t.Error("the typed URL was not tested")
	}
}

func TestRepliesHaveWhatColinesSDKExpects(t *testing.T) {
	ada := newSite(t, sandbox.Options{PublishedOnly: true}).as(sandbox.Ada)
	event := ada.get(acme + "/calendar/events/" + sandbox.DesignReviewEvent)
	for _, field := range []string{"callProvider", "callState", "schedulingBooking", "attendees.0.user.timezone"} {
		event.want("data.event."+field, "<nil>")
	}
	ada.patch(acme+"/files/"+sandbox.MeetingNote, `{"name":"Minutes","parentId":null}`).
		want("data.file.accessMode", "workspace_default").want("data.file.isTrashed", "false")
	posted := ada.post(acme+"/dms/"+sandbox.AdaBenDM+"/messages", `{"content":[{"type":"text","text":"Hi"}],"replyToMessageId":null}`)
	ada.patch(acme+"/messages/"+posted.at("data.message.id"), `{"content":[{"type":"text","text":"Hello"}]}`).
		want("data.message.containerType", "dm").want("data.message.containerId", sandbox.AdaBenDM)
	note := ada.post(acme+"/notes", `{"parentId":null,"blocks":[{"type":"paragraph","content":[{"type":"text","text":"One"}]}]}`).want("data.note.body", "One")
	ada.do("PUT", acme+"/notes/"+note.at("data.note.id"), `{"title":"T","body":"Two","blocks":[]}`).want("data.note.body", "Two")
}
