package public

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

const (
	// A search reads the text of so many pages, for so long. The rest match by title and summary.
	maxSearchedPages = 500
	searchTimeout    = 5 * time.Second

	maxQueryWords = 12
	snippetSize   = 240
	partSize      = 20_000
)

// indexEntry is a line of an llms.txt: "- [Title](address): summary".
var indexEntry = regexp.MustCompile(`(?m)^[ \t]*[-*+][ \t]+\[([^\]\n]+)\]\(([^)\s]+)\)[ \t:-]*(.*)`)

type link struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Summary string `json:"summary,omitzero"`
}

func (s *Sources) parseIndex(address, text string) []link {
	var links []link
	for _, entry := range indexEntry.FindAllStringSubmatch(text, -1) {
		if target := s.resolve(address, entry[2]); target != "" {
			links = append(links, link{Title: entry[1], URL: target, Summary: strings.TrimSpace(entry[3])})
		}
	}
	return links
}

// resolve returns the one spelling of a reference, or "" if it leads off Coline's hosts.
func (s *Sources) resolve(base, reference string) string {
	address, err := url.Parse(base)
	if err == nil {
		address, err = address.Parse(reference)
	}
	if err != nil || !s.allows(address) {
		return ""
	}
	return config.Origin(address) + address.RequestURI()
}

// listed returns each page of the indexes once, and the indexes that could not be read.
func (s *Sources) listed(ctx context.Context) (links []link, unread []string, err error) {
	indexes := fanout.Each(s.settings.Docs, func(address string) (*page, error) { return s.read(ctx, address, pageLife) })
	seen := map[string]bool{}
	for i, index := range indexes {
		if index.Err != nil {
			unread = append(unread, s.settings.Docs[i])
			continue
		}
		for _, entry := range index.Result.links {
			if !seen[entry.URL] {
				seen[entry.URL] = true
				links = append(links, entry)
			}
		}
	}
	return links, unread, fanout.ErrIfAllFailed(indexes)
}

type searchInput struct {
	Query string `json:"query,omitzero" jsonschema:"A few keywords. Without it, the pages in the index's order."`
	Limit int    `json:"limit,omitzero" min:"1" max:"100" jsonschema:"Default 10."`
}

type searchResult struct {
	Results []hit `json:"results"`
	// Total counts the matches, including those past the limit.
	Total         int      `json:"total"`
	UnreadIndexes []string `json:"unread_indexes,omitzero"`
	// UnreadPages counts those that were matched by title and summary alone.
	UnreadPages int `json:"unread_pages,omitzero"`
}

type hit struct {
	link
	Snippet string `json:"snippet,omitzero"`

	score int
	// in is the page, if it holds a keyword, and at the offset of the longest in its lower case.
	in *page
	at int
}

func (h hit) snippet() string {
	if h.in == nil {
		return ""
	}
	// A letter's lower case can have another length, so only a count of characters carries over.
	at := len(words.First(h.in.text, utf8.RuneCountInString(h.in.lower[:h.at])))
	snippet, _ := excerpt(h.in.text, max(0, at-snippetSize/3), snippetSize)
	return snippet
}

func (s *Sources) searchDocs() *toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "search_documentation", Title: "Search documentation", Hints: toolkit.Reads,
		Description: "Search Coline's public documentation. Read a result with read_documentation. For tasks, mail and the rest, the person must sign in.",
	}, func(ctx context.Context, _ *toolkit.Call, in searchInput) (searchResult, error) {
		links, unread, err := s.listed(ctx)
		if err != nil {
			return searchResult{}, err
		}
		keywords := strings.FieldsFunc(strings.ToLower(words.Query(in.Query)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		keywords = keywords[:min(len(keywords), maxQueryWords)]
		result, pages := searchResult{UnreadIndexes: unread, Results: make([]hit, 0, len(links))}, make([]*page, len(links))
		if len(keywords) > 0 {
			result.UnreadPages = s.readTexts(ctx, links, pages)
		}
		for i, entry := range links {
			if found := match(entry, cmp.Or(pages[i], &page{}), keywords); found.score > 0 || len(keywords) == 0 {
				result.Results = append(result.Results, found)
			}
		}
		slices.SortStableFunc(result.Results, func(a, b hit) int { return b.score - a.score })
		result.Total = len(result.Results)
		result.Results = result.Results[:min(result.Total, cmp.Or(in.Limit, 10))]
		for i, found := range result.Results {
			result.Results[i].Snippet = found.snippet()
		}
		return result, nil
	})
}

// readTexts fills in the pages that it can read in time, and counts the others.
func (s *Sources) readTexts(ctx context.Context, links []link, pages []*page) (unread int) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	var missing []int
	for i, entry := range links[:min(len(links), maxSearchedPages)] {
		if pages[i], _ = s.pages.Get(entry.URL); pages[i] == nil {
			missing = append(missing, i)
		}
	}
	for i, read := range fanout.Each(missing, func(i int) (*page, error) { return s.read(ctx, links[i].URL, pageLife) }) {
		pages[missing[i]] = read.Result
	}
	for _, p := range pages {
		if p == nil || p.err != nil {
			unread++
		}
	}
	return unread
}

// match scores a word most in the title, then in the summary, then in the text.
func match(entry link, text *page, keywords []string) hit {
	found := hit{link: entry}
	title, summary, longest := strings.ToLower(entry.Title), strings.ToLower(entry.Summary), 0
	for _, word := range keywords {
		at := strings.Index(text.lower, word)
		switch {
		case strings.Contains(title, word):
			found.score += 4 * len(word)
		case strings.Contains(summary, word):
			found.score += 3 * len(word)
		case at >= 0:
			found.score += 2 * len(word)
		}
		if at >= 0 && len(word) > longest {
			longest, found.in, found.at = len(word), text, at
		}
	}
	return found
}

type readInput struct {
	URL    string `json:"url" jsonschema:"The url of a result of search_documentation."`
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous part."`
}

type part struct {
	Title      string `json:"title"`
	URL        string `json:"url"`
	Text       string `json:"text"`
	NextCursor string `json:"next_cursor,omitzero"`
}

func (s *Sources) readDoc() *toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "read_documentation", Title: "Read documentation", Hints: toolkit.Reads,
		Description: "Read a page of Coline's public documentation. A long page comes in parts.",
	}, func(ctx context.Context, _ *toolkit.Call, in readInput) (part, error) {
		links, _, err := s.listed(ctx)
		if err != nil {
			return part{}, err
		}
		address := s.resolve(s.site, in.URL)
		i := slices.IndexFunc(links, func(entry link) bool { return entry.URL == address })
		if i < 0 {
			return part{}, toolkit.Refuse("url: %s is not a page of the documentation. Pass a url from search_documentation.", suggest.Quote(in.URL))
		}
		p, err := s.read(ctx, address, pageLife)
		if err != nil {
			return part{}, err
		}
		offset, err := strconv.Atoi(cmp.Or(in.Cursor, "0"))
		if err != nil || offset < 0 || offset > len(p.text) {
			return part{}, toolkit.BadCursor(in.Cursor)
		}
		text, end := excerpt(p.text, offset, partSize)
		read := part{Title: links[i].Title, URL: address, Text: text}
		if end < len(p.text) {
			read.NextCursor = strconv.Itoa(end)
		}
		return read, nil
	})
}
