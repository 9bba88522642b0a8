package mcpclient

import (
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/text/invisible"
)

func FuzzMetadata(f *testing.F) {
	const id = "https://app.example/client.json"
	f.Add(`{"client_id":"` + id + `","client_name":"A\u202e\u0301\u0301\u0301\u0301 \n b","redirect_uris":["cursor://a/b","javascript://x"]}`)
	f.Add(`{"redirect_uris":["http://[::1]:1/"],"token_endpoint_auth_method":"private_key_jwt","jwks":{"keys":[]}}`)
	f.Add(`{"redirect_uris":["https://a.example/"],"client_name":"` + strings.Repeat("é", 100) + `"}`)
	f.Fuzz(func(t *testing.T, body string) {
		registered, _ := parseRegistration([]byte(body))
		published, _ := parseDocument(id, []byte(body))
		for _, m := range []Metadata{registered, published.Metadata} {
			if utf8.RuneCountInString(m.Name) > maxNameLength || strings.ContainsFunc(m.Name, unicode.IsControl) || invisible.Remove(m.Name) != m.Name {
				t.Errorf("kept the name %q", m.Name)
			}
			for _, uri := range m.RedirectURIs {
				if strings.HasPrefix(strings.ToLower(uri), "javascript:") || DestinationOf(uri).Host == "" {
					t.Errorf("kept the redirect URI %q", uri)
				}
			}
		}
	})
}

func FuzzRedirectURI(f *testing.F) {
	f.Add("http://localhost/callback", "http://localhost:58135/callback")
	f.Add("http://localhost/callback", "http://localhost:1@a.example/callback")
	f.Add("http://[::1]:2/?a=[::1]:2", "http://[::1]/?a=[::1]:2")
	f.Add("https://a.example/cb", "https://a.example:8443/cb")
	f.Fuzz(func(t *testing.T, listed, requested string) {
		chosen, err := Client{Metadata: Metadata{RedirectURIs: []string{listed}}}.RedirectURI(requested)
		if redirectFault(listed) != "" || err != nil || chosen == listed {
			return
		}
		want, _ := url.Parse(listed)
		got, err := url.Parse(chosen)
		if err != nil || got.Scheme != "http" || !isLoopback(got) || got.User != nil ||
			got.Hostname() != want.Hostname() || got.RequestURI() != want.RequestURI() {
			t.Errorf("%q matched %q", requested, listed)
		}
	})
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"a.example", "*.a.example", "cursor://", "https://a.example/c.json", "[::1]", "*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		parsed, err := ParseRules("allow_clients", []string{rule})
		if err != nil {
			return
		}
		if !(Policy{allow: parsed}).Restricted() {
			t.Errorf("allowing %q admits everyone", rule)
		}
		if (Policy{allow: parsed, block: parsed}).Permit(rule, "https://a.example/") == nil {
			t.Errorf("blocking %q does not win", rule)
		}
	})
}

func FuzzCacheControl(f *testing.F) {
	for _, seed := range []string{"", `max-age="600", private`, "max-age=-1", "max-age=99999999999999999999", "no-store"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if got := freshness(header); got < minFreshness || got > maxFreshness {
			t.Errorf("%q gives %s", header, got)
		}
	})
}
