package agentapi

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/internal/httpx"
)

// FuzzPlace holds place against the ways in which servers are known to read a path.
func FuzzPlace(f *testing.F) {
	for _, seed := range []string{
		"/api/v1/agent-api/me", "/API/v1/Agent-API/me", "/api//v1/agent-api/me", "/api/v1/x/../agent-api/me",
		"/api/v1/agent-api/%2e%2e/me/workspaces", `/api\v1\agent-api\me`, "/api/v1;a%2Fb/agent-api/me",
		"/api/v1/agent-api/..;/me", "/api/v1/%2561gent-api/me", "/api/v1/workspaces/agent-api/members",
	} {
		f.Add(seed)
	}
	parameters := regexp.MustCompile(`;[^/]*`)
	decode := func(text string) string {
		if decoded, err := url.PathUnescape(text); err == nil {
			return decoded
		}
		return text
	}
	root := newRoot("/api/v1")
	f.Fuzz(func(t *testing.T, written string) {
		target, err := url.ParseRequestURI(written)
		if err != nil {
			return
		}
		sent, placed := target.EscapedPath(), root.place(target)
		for _, read := range []string{
			sent, target.Path, decode(target.Path), strings.ToLower(target.Path),
			strings.ReplaceAll(target.Path, `\`, "/"), decode(parameters.ReplaceAllString(sent, "")),
		} {
			reaches := strings.HasPrefix(path.Clean(read)+"/", root.path+"/")
			if reaches && placed == outside || !reaches && placed == inside {
				t.Errorf("%q is placed %d, but can be read as %q", written, placed, path.Clean(read))
			}
		}
	})
}

func FuzzBearerToken(f *testing.F) {
	for _, seed := range []string{"Bearer col_agent_a", "bEARER \t col_agent_a ", "Bearer a, Bearer b", `Bearer "a"`, "Basic a", ""} {
		f.Add(seed)
	}
	token68 := regexp.MustCompile(`^[A-Za-z0-9._~+/=-]+$`)
	f.Fuzz(func(t *testing.T, value string) {
		token, ok := httpx.BearerToken(http.Header{"Authorization": {value}})
		if ok && (!token68.MatchString(token) || !strings.HasSuffix(strings.TrimSpace(value), token)) {
			t.Errorf("%q gave the token %q", value, token)
		}
	})
}
