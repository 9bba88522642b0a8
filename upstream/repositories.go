package upstream

import "context"

// Repository is a repository in Upstream, Coline's code host.
type Repository struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	Description   string `json:"description"`
	DefaultBranch string `json:"defaultBranch"`
	UpdatedAt     string `json:"updatedAt"`
}

// Repositories lists those whose name holds namePart, the most recently changed first.
func (s *Session) Repositories(ctx context.Context, workspace, namePart string, paging Paging) (Listing[Repository], error) {
	return fetchPage(ctx, s, routeRepositories.at(workspace).where("q", namePart), paging)
}

// CodeQuery is a search of source code. Only Text is required.
type CodeQuery struct {
	Text, Mode, RepositoryID string
}

// CodeMatch is a line that a search found.
type CodeMatch struct {
	RepositoryID   string `json:"repositoryId"`
	RepositoryName string `json:"repositoryName"`
	Path           string `json:"path"`
	Line           int    `json:"line"`
	Text           string `json:"text"`
}

// SearchCode searches the repositories' default branches.
func (s *Session) SearchCode(ctx context.Context, workspace string, query CodeQuery, paging Paging) (Listing[CodeMatch], error) {
	return fetchPage(ctx, s, routeSearchCode.at(workspace).
		where("q", query.Text).where("mode", query.Mode).where("repositoryId", query.RepositoryID), paging)
}
