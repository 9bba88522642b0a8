package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

type repository struct {
	ID            string    `json:"id"`
	Name          string    `json:"name"`
	Description   *string   `json:"description"`
	DefaultBranch string    `json:"defaultBranch"`
	UpdatedAt     time.Time `json:"updatedAt"`

	files []sourceFile
}

type sourceFile struct{ path, text string }

type codeMatch struct {
	RepositoryID   string `json:"repositoryId"`
	RepositoryName string `json:"repositoryName"`
	Path           string `json:"path"`
	Line           int    `json:"line"`
	Text           string `json:"text"`

	position int
}

func (r *repository) rank() string { return newestFirst(r.UpdatedAt, r.ID) }

func (m codeMatch) rank() string { return inOrder(m.position) }

func (c *call) repository(id string) (*repository, error) {
	r := find(c.workspace.repositories, func(r *repository) bool { return r.ID == id })
	if r == nil {
		return nil, missing("Repository")
	}
	return r, nil
}

func (c *call) listRepositories() (any, error) {
	return listPage(c, "repositories", filter(c.workspace.repositories, func(r *repository) bool {
		return containsFold(r.Name, c.query.Get("q"))
	}), itself)
}

func (c *call) searchCode() (any, error) {
	query, mode := c.query.Get("q"), cmp.Or(c.query.Get("mode"), "literal")
	if err := cmp.Or(required("q", query), oneOf("mode", mode, "literal", "semantic")); err != nil {
		return nil, err
	}
	repositories := c.workspace.repositories
	if c.query.Has("repositoryId") {
		r, err := c.repository(c.query.Get("repositoryId"))
		if err != nil {
			return nil, err
		}
		repositories = []*repository{r}
	}
	terms := []string{query}
	if mode == "semantic" {
		terms = strings.Fields(query) // sharing a word stands in for sharing a meaning
	}
	var matches []codeMatch
	for _, r := range repositories {
		for _, f := range r.files {
			for i, line := range strings.Split(f.text, "\n") {
				if slices.ContainsFunc(terms, func(term string) bool { return containsFold(line, term) }) {
					matches = append(matches, codeMatch{r.ID, r.Name, f.path, i + 1, line, len(matches)})
				}
			}
		}
	}
	return listPage(c, "results", matches, itself)
}
