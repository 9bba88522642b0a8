package upstream

import (
	"context"
	"errors"
	"strings"
	"time"
)

// SourceKind is what a search hit points to. Coline may send kinds that are not listed here.
type SourceKind string

// The kinds that a route can open. That of mail is assumed.
const (
	FileSource    SourceKind = "file"
	TaskSource    SourceKind = "task"
	MessageSource SourceKind = "container_message"
	MailSource    SourceKind = "mail_thread"
)

// SearchQuery asks for one page of hits. With no kinds it covers all.
type SearchQuery struct {
	Words  string       `json:"query"`
	Kinds  []SourceKind `json:"sourceKinds,omitempty"`
	Limit  int          `json:"limit"`
	Cursor string       `json:"cursor,omitzero"`
}

// SearchPage is one page of hits, the best first.
type SearchPage struct {
	Hits       []SearchHit `json:"results"`
	NextCursor string      `json:"nextCursor"`
}

// SearchHit is something that a search found. Its title, snippet and URL may be empty.
type SearchHit struct {
	Kind     SourceKind `json:"sourceKind"`
	SourceID string     `json:"sourceId"`
	// AccountID is the mail account of a mail hit.
	AccountID string  `json:"accountId" coline:"optional"`
	Score     float64 `json:"score"`
	Title     string  `json:"title"`
	Snippet   string  `json:"snippet"`
	URL       string  `json:"url"`
}

// Search looks through one workspace.
func (s *Session) Search(ctx context.Context, workspace string, query SearchQuery) (SearchPage, error) {
	page, err := fetch(ctx, s, routeSearch.at(workspace).sending(query))
	found := FoundBy{Words: strings.Clone(query.Words), AmongFew: page.NextCursor == "" && len(page.Hits) <= maxResolved}
	for _, hit := range page.Hits {
		if hit.Kind == TaskSource {
			s.client.directories.Set(s.hitKey(strings.Clone(hit.SourceID)), found, 0, hitLife)
		}
	}
	return page, err
}

// hitLife is how long a hit is likely to be opened after its search.
const hitLife = 10 * time.Minute

func (s *Session) hitKey(taskID string) directoryKey {
	return directoryKey{route: routeSearch.Route, personID: s.personID, ids: taskID}
}

// FoundBy is a search that had a task among its hits.
type FoundBy struct {
	Words string
	// AmongFew means that [Session.PlaceTasks] could place all of its hits.
	AmongFew bool
}

// SearchThatFound returns the person's own recent search for a task, or a zero one.
func (s *Session) SearchThatFound(taskID string) FoundBy {
	remembered, _ := s.client.directories.Get(s.hitKey(taskID))
	found, _ := remembered.(FoundBy)
	return found
}

// RefusesKinds reports whether Coline refused a search for the kinds that it named.
func RefusesKinds(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == CodeValidation && strings.Contains(failure.Message, "sourceKinds")
}
