package upstream

import (
	"cmp"
	"fmt"
	"strings"
)

// LinkKind is a kind of page in Coline's web app.
type LinkKind struct {
	Name       string
	Parameters []string
	Pattern    string
}

var linkKinds []*LinkKind

// Coline publishes few of its page addresses. The others lead to the workspace until configuration
// gives their pattern.
var (
	WorkspaceLink = linkKind("workspace", "")
	BoardLink     = linkKind("board", "", "board_id")
	TaskLink      = linkKind("task", "", "board_id", "task_id")
)

func linkKind(name, publishedPattern string, parameters ...string) *LinkKind {
	kind := &LinkKind{Name: name, Parameters: append([]string{"workspace"}, parameters...), Pattern: publishedPattern}
	linkKinds = append(linkKinds, kind)
	return kind
}

func compileLinks(siteURL string, overrides map[string]string) (map[*LinkKind]pattern, error) {
	links := make(map[*LinkKind]pattern, len(linkKinds))
	var names []string
	for _, kind := range linkKinds {
		names = append(names, kind.Name)
		written := cmp.Or(overrides[kind.Name], kind.Pattern, overrides[WorkspaceLink.Name], "/{workspace}")
		switch {
		case strings.HasPrefix(written, "/"):
			written = siteURL + written
		case !strings.HasPrefix(written, "https://"):
			return nil, fmt.Errorf("link %s: %q is neither a path nor an https URL; write it like /{workspace}/…", kind.Name, written)
		}
		compiled, err := compilePattern(written, kind.Parameters)
		if err != nil {
			return nil, fmt.Errorf("link %s: %w", kind.Name, err)
		}
		links[kind] = compiled
	}
	return links, checkNames("link", overrides, names)
}

// Link returns the absolute address of a page, given a value for each of the kind's parameters.
func (s *Session) Link(kind *LinkKind, values ...string) string {
	return s.client.links[kind].fill(values)
}
