package upstream

import (
	"net/url"
	"slices"
	"testing"
)

func sessionWithLinks(t *testing.T, overrides map[string]string) *Session {
	t.Helper()
	links, err := compileLinks("https://coline.test", overrides)
	if err != nil {
		t.Fatal(err)
	}
	return &Session{client: &Client{links: links, site: &url.URL{Scheme: "https", Host: "coline.test"}}}
}

func firstReading(s *Session, link string) (Linked, bool) {
	if readings := s.ReadLink(link); readings != nil {
		return readings[0], true
	}
	return Linked{}, false
}

func TestEveryLinkNamesItsItem(t *testing.T) {
	for _, overrides := range []map[string]string{
		nil,
		{"workspace": "/w/{workspace}/home"},
		{"board": "/{workspace}/boards/{board_id}", "task": "/{workspace}/boards/{board_id}?task={task_id}", "doc": "https://docs.test/{workspace}/{doc_id}"},
		{"task": "/{workspace}/boards/{board_id}", "message": "/{workspace}/chat/{conversation_id}#m-{message_id}"},
	} {
		s := sessionWithLinks(t, overrides)
		for _, kind := range linkKinds {
			values := []string{"acme", "a/b c", "d#é&+"}[:len(kind.Parameters)]
			link := s.Link(kind, values...)
			named := kind.lastID()
			if kind == ChannelLink {
				named++ // by its slug
			}
			if linked, ok := firstReading(s, link); !ok || linked.Kind != kind || linked.Values[0] != "acme" || linked.Values[named] != values[named] {
				t.Errorf("with %v, the %s link %s reads as %v", overrides, kind.Name, link, linked)
			}
		}
		for _, in := range []Conversation{{Kind: DMKind, ID: "c"}, {Kind: ChannelKind, ID: "c", Slug: "general"}} {
			link := s.LinkToMessage("acme", in, "m")
			if linked, _ := firstReading(s, link); linked.Kind != MessageLink || !slices.Equal(linked.Values, []string{"acme", "c", "m"}) {
				t.Errorf("with %v, %s reads as %v", overrides, link, linked)
			}
		}
		if linked, _ := firstReading(s, s.Link(TaskLink, "acme", "", "t")); linked.Kind != TaskLink || !slices.Equal(linked.Values, []string{"acme", "", "t"}) {
			t.Errorf("with %v, a task on an unknown board reads as %v", overrides, linked)
		}
	}
}

func TestOtherAddressesNameNoItem(t *testing.T) {
	s := sessionWithLinks(t, nil)
	for _, link := range []string{"https://elsewhere.test/acme#doc/1", "/acme?file=1", "/acme#task/1", "/acme/docs/1", "javascript:alert(1)", ""} {
		if linked, ok := firstReading(s, link); ok {
			t.Errorf("%s reads as %v", link, linked)
		}
	}
}
