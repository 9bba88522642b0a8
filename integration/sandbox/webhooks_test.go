package sandbox_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const appSecret = "sixteen-or-more-characters"

// installApp returns a function that waits for the next delivery, checks its signature and answers it.
func (s *site) installApp() func(status int) response {
	arrived, statuses := make(chan response), make(chan int)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		delivery := response{httptest.NewRecorder(), s.t}
		maps.Copy(delivery.Header(), r.Header)
		delivery.Header().Set("Path", r.URL.Path)
		_, _ = io.Copy(delivery, r.Body) // a short body fails the signature check
		select {
		case arrived <- delivery:
			w.WriteHeader(<-statuses)
		case <-r.Context().Done():
		}
	}))
	s.t.Cleanup(receiver.Close)
	s.t.Cleanup(s.Close)
	s.InstallApp(receiver.URL+"/", appSecret)
	return func(status int) response {
		s.t.Helper()
		select {
		case delivery := <-arrived:
			statuses <- status
			mac := hmac.New(sha256.New, []byte(appSecret))
			mac.Write([]byte("2027-03-03T12:00:00.000Z." + delivery.Body.String()))
			return delivery.wantHeader("Path", "/coline/events").want("workspaceId", sandbox.AcmeID).
				wantHeader("x-coline-timestamp", "2027-03-03T12:00:00.000Z").
				wantHeader("x-coline-signature", hex.EncodeToString(mac.Sum(nil))).
				wantHeader("x-coline-delivery-id", delivery.at("deliveryId"))
		case <-time.After(time.Minute):
			s.t.Fatal("no delivery")
			return response{}
		}
	}
}

func TestAppWebhooks(t *testing.T) {
	s := newSite(t, sandbox.Options{PublishedOnly: true})
	ada, next := s.as(sandbox.Ada), s.installApp()

	id := ada.post(engineering, `{"title":"New"}`).at("data.task.id")
	refused := next(503).want("type", "task.created").want("data.taskId", id).want("data.createdByUserId", sandbox.AdaID)
	next(204).want("deliveryId", refused.at("deliveryId"))
	ada.patch(engineering+"/"+id, `{"title":""}`).wantStatus(400)
	ada.patch(engineering+"/"+id, `{"priority":"low"}`).wantStatus(200)
	next(200).want("type", "task.updated").want("data.priority", "low").want("data.isCompleted", "false").want("data.createdByUserId", absent)
	ada.do("DELETE", engineering+"/"+id, "").wantStatus(200)
	next(200).want("type", "task.deleted").want("data.taskboardId", sandbox.EngineeringBoard)

	id = ada.post(channel(sandbox.LeadershipChannel), hi).at("data.message.id")
	next(200).want("type", "message.created").want("data.messageId", id).want("data.containerId", sandbox.LeadershipChannel)
	ada.patch(acme+"/messages/"+id, hi).wantStatus(200)
	next(200).want("type", "message.updated").want("data.plaintext", "Hi")
	ada.do("DELETE", acme+"/messages/"+id, "").wantStatus(200)
	next(200).want("type", "message.deleted").want("data.plaintext", absent)

	made := ada.post(acme+"/calendar/events", `{`+lunch+`}`)
	next(200).want("type", "calendar_event.created").want("data.startTime", made.at("data.event.startsAt"))

	s.RemoveMember(sandbox.Acme, sandbox.Ben)
	next(200).want("type", "member.left").want("data.userId", sandbox.BenID)

	ada.post(engineering, `{"title":"Never answered, which must not keep Close waiting"}`).wantStatus(201)
}

func TestLosingAccess(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ben := s.as(sandbox.Ben)
	s.RemoveFromChannel(sandbox.LeadershipChannel, sandbox.Ben)
	ben.get(channel(sandbox.LeadershipChannel)).wantStatus(403)
	ben.get(acme + "/messages/" + sandbox.PrivateMessage).wantStatus(404)
	s.RemoveMember(sandbox.Acme, sandbox.Ben)
	ben.get(engineering).wantError(404, "WORKSPACE_NOT_FOUND")
	ben.get("/me/workspaces").want("data.workspaces.#", "0")
	s.as(sandbox.Ada).get(acme+"/members").want("data.members.*.firstName", "[Ada Chloé Dev]")
}

func TestEveryChangeMovesATasksUpdatedAt(t *testing.T) {
	ada, task := newSite(t, sandbox.Options{}).as(sandbox.Ada), engineering+"/"+sandbox.LoginBugTask
	last := ada.get(task).at("data.task.updatedAt")
	for _, change := range []string{`"title":"A"`, `"description":""`, `"priority":"low"`, `"dueDate":null`, `"labels":[]`, `"assigneeUserIds":[]`} {
		ada.patch(task, "{"+change+"}").wantStatus(200)
		now := ada.get(task).at("data.task.updatedAt")
		if now <= last {
			t.Errorf("%s moved updatedAt from %s to %s", change, last, now)
		}
		last = now
	}
}

func TestThreadRowsKeepIncomingMailApartFromReplies(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada := s.as(sandbox.Ada)
	s.ReceiveMail(sandbox.AdaMailbox, "Sam <sam@example.org>", "Contract renewal", "A new thread.")
	ada.get(mailThreads).want("data.threads.0.messageCount", "1").want("data.threads.0.lastReceivedFrom.name", "Sam")
	s.ReceiveMail(sandbox.AdaMailbox, sandbox.Customer, "Re: Invoice 1042", "Paid.")
	arrived := ada.get(mailThreads).want("data.threads.0.id", sandbox.InvoiceThread).want("data.threads.0.isUnread", "true")

	reply := ada.post(adaMail+"/threads/"+sandbox.InvoiceThread+"/reply", hello)
	s.decide(reply.at("data.send.approvalUrl"), "approve")
	ada.get(mailThreads).want("data.threads.0.from.email", sandbox.Ada).
		want("data.threads.0.lastReceivedFrom.email", sandbox.Customer).
		want("data.threads.0.lastReceivedAt", arrived.at("data.threads.0.lastMessageAt")).
		want("data.threads.0.lastReceivedMessageId", arrived.at("data.threads.0.lastReceivedMessageId"))
}
