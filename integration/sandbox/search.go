package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const mailThreadKind = "mail_thread"

type hit struct {
	ID        string  `json:"id"`
	Kind      string  `json:"sourceKind"`
	SourceID  string  `json:"sourceId"`
	Score     float64 `json:"score"`
	Title     *string `json:"title"`
	Snippet   *string `json:"snippet"`
	URL       *string `json:"url"`
	AccountID string  `json:"accountId,omitzero"`

	changed time.Time
}

func (h hit) rank() string {
	return fmt.Sprintf("%.1f/%s", h.Score, newestFirst(h.changed, h.AccountID+h.SourceID))
}

// source is something that search can find.
type source struct {
	kind, id, accountID string
	title, text, url    string
	changed             time.Time
}

func (c *call) search() (any, error) {
	var in struct {
		Query  string             `json:"query"`
		Kinds  optional[[]string] `json:"sourceKinds"`
		Limit  optional[int]      `json:"limit"`
		Cursor optional[string]   `json:"cursor"`
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	limit := defaultPageSize
	in.Limit.applyTo(&limit)
	if err := cmp.Or(c.checkLimit(limit), required("query", in.Query), c.checkKinds(in.Kinds.value)); err != nil {
		return nil, err
	}
	var hits []hit
	for _, s := range c.sources(in.Query) {
		if len(in.Kinds.value) == 0 || slices.Contains(in.Kinds.value, s.kind) {
			hits = append(hits, s.hit(in.Query))
		}
	}
	hits, info, err := paginate(hits, limit, in.Cursor.value)
	for i := range hits {
		hits[i].ID = c.server.newID("hit") // of no use for opening the source
	}
	return struct {
		Results    []hit   `json:"results"`
		NextCursor *string `json:"nextCursor"`
	}{hits, info.NextCursor}, err
}

func (c *call) checkKinds(kinds []string) error {
	known := []string{"file", "task", "container_message", "kairo_message", "app_document"}
	if c.servesAssumed() {
		known = append(known, mailThreadKind)
	}
	return eachOneOf("sourceKinds", kinds, known...)
}

func (s source) hit(query string) hit {
	score := 0.5
	if containsAllWords(s.title, query) {
		score = 0.9
	}
	return hit{
		Kind: s.kind, SourceID: s.id, AccountID: s.accountID, Score: score, changed: s.changed,
		Title: orNull(s.title), Snippet: orNull(excerpt(s.text)), URL: orNull(s.url),
	}
}

// searchText keeps an item's words in lower case, for as long as the item does not change.
type searchText struct{ title, text, folded string }

func (s *searchText) matches(title, text string, words []string) bool {
	if s.title != title || s.text != text {
		*s = searchText{title, text, strings.ToLower(title + "\n" + text)}
	}
	return containsEach(s.folded, words)
}

// sources lists the matches that the person may see. Links are relative or missing, as Coline's can be.
func (c *call) sources(query string) []source {
	var all []source
	home, words := "/"+c.workspace.slug, strings.Fields(strings.ToLower(query))
	for _, f := range c.visibleFiles() {
		if f.searchable.matches(f.name, f.text, words) {
			all = append(all, source{kind: "file", id: f.id, title: f.name, text: f.text, url: home + "?file=" + f.id, changed: f.updated})
		}
	}
	for _, t := range c.visibleTasks() {
		if t.searchable.matches(t.title, t.description, words) {
			all = append(all, source{kind: "task", id: t.id, title: t.title, text: t.description, changed: t.updated})
		}
	}
	for _, m := range c.workspace.messages {
		if m.searchable.matches("", m.Plaintext, words) && m.in.has(c.person) {
			all = append(all, source{kind: "container_message", id: m.ID, text: m.Plaintext, changed: m.CreatedAt})
		}
	}
	if c.servesAssumed() {
		for _, t := range threadsOf(c.mailAccounts()) {
			if containsAllWords(t.Subject+"\n"+t.text(), query) {
				all = append(all, source{
					kind: mailThreadKind, id: t.ID, accountID: t.AccountID, title: t.Subject, text: t.text(), changed: t.LastMessageAt,
				})
			}
		}
	}
	return all
}
