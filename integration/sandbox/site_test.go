package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// browse sends a request as a page at origin would.
func (s *site) browse(cookie *http.Cookie, origin, method, path, body string) response {
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.AddCookie(cookie)
	r.Header.Set("Origin", origin)
	r.Header.Set("Content-Type", "application/json")
	return s.send(r)
}

func TestBrowserSignInAndOut(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	s.visit("/login").wantPage(200, `value="`+sandbox.Ben+`"`)
	s.send(formRequest("/login", url.Values{"person": {sandbox.Customer}})).wantPage(400, "No sample person")
	signedIn := s.send(formRequest("/login", url.Values{"person": {sandbox.Ben}})).wantStatus(303).wantHeader("Location", "/acme")
	cookie, err := http.ParseSetCookie(signedIn.Header().Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly {
		t.Fatalf("cookie %v: %v", cookie, err)
	}
	s.browse(cookie, "", "GET", "/", "").wantPage(200, "Ben Carter")
	s.browse(cookie, "", "GET", "/api/v1/me/workspaces", "").want("data.workspaces.*.slug", "[acme]")
	s.browse(cookie, "", "GET", "/api/v1/oauth/userinfo", "").wantStatus(401)
	s.browse(cookie, siteURL, "POST", "/logout", "").wantStatus(303)
	s.browse(cookie, "", "GET", "/api/v1/me/workspaces", "").wantError(401, "UNAUTHORIZED")
}

func TestBrowserWritesNeedTheSitesOriginAndShareTheLimit(t *testing.T) {
	s := newSite(t, sandbox.Options{WriteLimit: 1})
	ben, tasks, body := s.BrowserCookie(sandbox.Ben), "/api/v1"+engineering, `{"title":"<b>New</b>"}`
	for _, origin := range []string{"", "null", siteURL + ":81"} {
		s.browse(ben, origin, "POST", tasks, body).wantError(403, "MUTATION_ORIGIN_REQUIRED").wantHeader("WWW-Authenticate", "")
	}
	s.browse(ben, siteURL, "POST", tasks, body).want("data.task.createdByUserId", sandbox.BenID)
	s.browse(ben, "", "GET", "/acme", "").wantPage(200, "&lt;b&gt;New&lt;/b&gt;")
	s.as(sandbox.Ben).post(engineering, body).wantStatus(429)
}

func TestWorkspacePageShowsOnlyWhatTheVisitorMaySee(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada, ben := s.BrowserCookie(sandbox.Ada), s.BrowserCookie(sandbox.Ben)
	shown := s.browse(ada, "", "GET", "/acme", "").wantPage(200, "HIR-1").wantPage(200, `href="/side-project"`)
	nonce := regexp.MustCompile(`'nonce-(\w+)' 'strict-dynamic'`).FindStringSubmatch(shown.Header().Get("Content-Security-Policy"))
	shown.wantPage(200, `<script nonce="`+nonce[1]+`">`)
	s.browse(ben, "", "GET", "/side-project", "").wantStatus(404)
	for hidden, got := range map[string]response{"HIR-1": s.browse(ben, "", "GET", "/acme", ""), "ENG-1": s.visit("/acme")} {
		if strings.Contains(got.wantStatus(200).Body.String(), hidden) {
			t.Errorf("the page shows %s", hidden)
		}
	}
}

func TestPublicSources(t *testing.T) {
	s := newSite(t, sandbox.Options{PublishedOnly: true})
	links := regexp.MustCompile(`(?m)^- \[(.+)\]\((.+)\): `).FindAllStringSubmatch(s.visit("/llms.txt").Body.String(), -1)
	if len(links) != 3 {
		t.Fatalf("links: %q", links)
	}
	for _, link := range links {
		if text := s.visit(link[2]).Body.String(); !strings.HasPrefix(text, "# "+link[1]) {
			t.Errorf("%s: %s", link[2], text)
		}
	}
	s.visit("/docs/none.md").wantStatus(404)
	s.visit("/pricing").wantPage(200, "made up")
	s.visit(s.visit("/.well-known/api-catalog").at("linkset.0.status.0.href")).want("status", "ok")
}
