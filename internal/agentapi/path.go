package agentapi

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/colineapp/coline-gateway/upstream"
)

// maxDecodings is more than any chain of proxies applies to one path.
const maxDecodings = 4

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// placement is where a path leads, given that servers normalize paths in different ways.
type placement int

const (
	outside   placement = iota // no server reads it as the Agent API
	inside                     // every server does
	ambiguous                  // some may
)

// root is the path under which the Agent API lies.
type root struct {
	path     string
	segments []string
}

func newRoot(apiPrefix string) root {
	path := apiPrefix + "/" + upstream.AgentAPISegment
	segments, _ := split(loosen(path))
	return root{path, segments}
}

func (r root) place(target *url.URL) placement {
	loose := loosen(target.Path)
	if !strings.Contains(loose, upstream.AgentAPISegment) {
		return outside
	}
	segments, dotted := split(loose)
	rest, prefixed := strings.CutPrefix(target.EscapedPath(), r.path)
	if prefixed && (rest == "" || rest[0] == '/') && !dotted {
		return inside
	}
	// Each of these can make a server skip segments. After two slashes, URL parsers see a host.
	skips := dotted || strings.Contains(loose, ";") || strings.HasPrefix(loose, "//")
	if skips && slices.Contains(segments, upstream.AgentAPISegment) ||
		len(segments) >= len(r.segments) && slices.Equal(segments[:len(r.segments)], r.segments) {
		return ambiguous
	}
	return outside
}

// loosen removes the differences that some server ignores: encoding, case, the kind of slash, and
// blank or control characters.
func loosen(path string) string {
	for i := 0; i < maxDecodings && strings.Contains(path, "%"); i++ {
		path = percentEscape.ReplaceAllStringFunc(path, func(escape string) string {
			decoded, _ := url.PathUnescape(escape) // the pattern matches only valid escapes
			return decoded
		})
	}
	return strings.Map(func(c rune) rune {
		switch {
		case c == '\\':
			return '/'
		case c <= ' ':
			return -1
		}
		return unicode.ToLower(c)
	}, path)
}

// split returns the names in a path, without parameters or trailing dots, and whether it has a
// segment of dots alone.
func split(path string) (segments []string, dotted bool) {
	segments = make([]string, 0, 8)
	for segment := range strings.SplitSeq(path, "/") {
		if end := strings.IndexAny(segment, ";?#"); end >= 0 {
			segment = segment[:end]
		}
		if name := strings.TrimRight(segment, "."); name != "" {
			segments = append(segments, name)
		} else if segment != "" {
			dotted = true
		}
	}
	return segments, dotted
}
