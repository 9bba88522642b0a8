package admin

import (
	"net/url"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/internal/grant"
)

func TestAClientNameCannotSteerATerminal(t *testing.T) {
	t.Parallel()
	row := describe(grant.Connection{Terms: grant.Terms{ClientName: "Zoë\x1b[2J\r\n\t\u009b\u202e\xff", ClientID: "a\nb"}})
	text := Connections{Connections: []Connection{row}}.Text()
	if row.ClientName != "Zoë<U+001B>[2J<U+000D><U+000A><U+0009><U+009B><U+202E>�" || strings.Count(text, "\n") != 2 {
		t.Errorf("%q in %q", row.ClientName, text)
	}
}

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"", "all=true", "person=&all=1", "person=a;b", "client=%20x&limit=5", "person=a&person=b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		q, err := parseQuery(raw, []string{"person", "client", "all", "failing", "subscription", "limit"})
		if err != nil {
			return
		}
		given, _ := url.ParseQuery(raw)
		if given.Has("person") != (q.PersonID != "") || given.Has("client") != (q.ClientID != "") || q.all && !given.Has("all") || q.limit < 1 || q.limit > MaxLimit {
			t.Errorf("%q was read as %+v", raw, q)
		}
	})
}
