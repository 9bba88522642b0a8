package sandbox_test

import (
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	codeSessions = acme + "/code/sessions"
	fixLogin     = `{"repositoryId":"` + sandbox.WebRepository + `","task":"Fix the login loop"}`
)

func TestCodeSessionsFollowTheClock(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada, began := s.as(sandbox.Ada), s.now
	start := func() string {
		return codeSessions + "/" + ada.post(codeSessions, fixLogin).want("data.session.state", "queued").at("data.session.id")
	}
	stopped, finished := start(), start()
	s.now = began.Add(sandbox.CodeSessionRunsAfter)
	ada.get(finished).want("data.session.state", "running")
	ada.post(stopped+"/stop", "").want("data.session.state", "stopped")
	s.now = began.Add(sandbox.CodeSessionCompletesAfter)
	ada.post(finished+"/stop", "").want("data.session.state", "completed")
	ada.get(codeSessions).want("data.sessions.*.state", "[completed stopped]")
	s.as(sandbox.Ben).get(finished).wantStatus(404)
}

func TestSearchingCode(t *testing.T) {
	ada, search := newSite(t, sandbox.Options{}).as(sandbox.Ada), acme+"/upstream/search"
	ada.get(search+"?q=redirectToLogin").want("data.results.*.line", "[2 5]")
	ada.get(search+"?q=bounced+mail").want("data.results.#", "0")
	ada.get(search+"?q=bounced+mail&mode=semantic").want("data.results.0.path", "invoice/retry.go")
	ada.get(search+"?q=login&repositoryId="+sandbox.BillingRepository).want("data.results.#", "0")
	ada.get("/workspaces/side-project/upstream/search?q=login&repositoryId=" + sandbox.WebRepository).wantStatus(404)
}
