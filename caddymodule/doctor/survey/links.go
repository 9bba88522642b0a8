package survey

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/upstream"
)

var (
	// addressPart is a segment of a path or a fragment, or a name or value in a query.
	addressPart = regexp.MustCompile(`[^/?#&=]+`)
	// fixedPart is what a part that is the same for every item looks like. Ids and numbered titles do not.
	fixedPart = regexp.MustCompile(`^[A-Za-z][A-Za-z_-]{0,30}$`)
	origin    = regexp.MustCompile(`^https://[\w.:-]+`)
)

// Link is the pattern of the addresses that Coline's search gives for a kind of item.
type Link struct {
	Kind *upstream.LinkKind
	// Pattern is as the link setting takes it. It is empty if the addresses have none in common, or hold
	// something that no parameter stands for.
	Pattern string
}

// Links works out a pattern for each kind of item whose search hits have an address.
func (s *Survey) Links(ctx context.Context) (links []Link, err error) {
	samples, err := s.sampler.Links(ctx)
	for _, sample := range samples {
		pattern := patternOf(sample)
		switch i := slices.IndexFunc(links, func(link Link) bool { return link.Kind == sample.Kind }); {
		case i < 0:
			links = append(links, Link{sample.Kind, pattern})
		case links[i].Pattern != pattern:
			links[i].Pattern = ""
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return strings.Compare(a.Kind.Name, b.Kind.Name) })
	return links, err
}

// patternOf returns "" unless the pattern would be right for every other item too.
func patternOf(sample upstream.LinkSample) string {
	host := origin.FindString(sample.Address)
	rest := sample.Address[len(host):]
	general := strings.HasPrefix(rest, "/")
	pattern := addressPart.ReplaceAllStringFunc(rest, func(part string) string {
		plain, _ := url.PathUnescape(part)
		if i := slices.Index(sample.Values, plain); i >= 0 {
			return "{" + sample.Kind.Parameters[i] + "}"
		}
		isName := func(name string) bool { return letters(name) == letters(part) }
		general = general && fixedPart.MatchString(part) && !slices.ContainsFunc(sample.Names, isName)
		return part
	})
	if !general || !strings.Contains(pattern, "{"+sample.Kind.Parameters[len(sample.Values)-1]+"}") {
		return ""
	}
	return host + pattern
}

var notLetters = regexp.MustCompile(`[^a-z]+`)

// letters makes a name equal to its slug.
func letters(name string) string {
	return notLetters.ReplaceAllString(strings.ToLower(name), "")
}
