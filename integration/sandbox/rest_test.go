package sandbox_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestPagesAndUnservedRoutes(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	s.visit("/").wantPage(200, "sandbox")
	s.visit("/acme").wantPage(200, "Acme")
	s.visit("/nowhere").wantPage(404, "could not be found")
	s.visit("/.well-known/oauth-authorization-server").want("token_endpoint", siteURL+"/api/v1/oauth/token")
	s.visit("/api/v1/tab/models").want("data.data.*.object", "[model]")
	s.visit("/api/v1/me/workspaces").wantError(401, "UNAUTHORIZED")
	s.as(sandbox.Ada).post(acme+"/tasks/merge", `{}`).wantPage(404, "could not be found")
}

func TestPeopleSeeOnlyTheirWorkspaces(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	chloe, ben := s.as(sandbox.Chloe), s.as(sandbox.Ben)
	chloe.get("/me/workspaces").want("data.workspaces.*.slug", "[acme side-project]")
	chloe.get("/workspaces/"+sandbox.SideProjectID+"/members").want("data.members.*.firstName", "[Ada Chloé]")
	ben.get("/me/workspaces").want("data.workspaces.*.slug", "[acme]")
	ben.get("/workspaces/side-project/members").wantError(404, "WORKSPACE_NOT_FOUND")
}

func TestRateLimitIsPerPersonWorkspaceAndKind(t *testing.T) {
	s := newSite(t, sandbox.Options{ReadLimit: 1})
	ada := s.as(sandbox.Ada)
	ada.get(acme+"/members").wantStatus(200).wantHeader("X-RateLimit-Remaining", "0")
	s.as(sandbox.Ada).get(acme+"/members").wantError(429, "RATE_LIMIT_EXCEEDED").
		wantHeader("X-RateLimit-Reset", strconv.FormatInt(s.now.Unix()+60, 10)).wantHeader("Retry-After", "")
	ada.get("/workspaces/side-project/members").wantStatus(200)
	ada.post(engineering, `{"title":"A write"}`).wantStatus(201).wantHeader("X-RateLimit-Limit", "40")
	s.as(sandbox.Ben).get(acme + "/members").wantStatus(200)
	s.now = s.now.Add(time.Minute)
	ada.get(acme + "/members").wantStatus(200)
}
