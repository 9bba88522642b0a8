package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type listRepositoriesInput struct {
	toolkit.InWorkspace
	Query string `json:"query,omitzero" jsonschema:"Part of a name."`
	pagedInput
}

type repositoryList struct {
	Repositories []repository `json:"repositories"`
	listEnd
}

type repository struct {
	RepositoryID  string `json:"repository_id"`
	Name          string `json:"name"`
	Description   string `json:"description,omitzero"`
	DefaultBranch string `json:"default_branch,omitzero"`
	UpdatedAt     string `json:"updated_at,omitzero"`
	URL           string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "list_repositories",
	Description: "The workspace's git repositories (repos) in Upstream, the most recently changed first. Gives the repository_id for a code search or a Code session.",
	Calls:       1,
	Examples: []string{
		"show the repositories", "which repos do we have", "list git projects", "find a repository's id", "what codebases are in Upstream",
		"what is the repo's default branch",
	},
}, func(ctx context.Context, call *toolkit.Call, in listRepositoriesInput) (repositoryList, error) {
	found, err := call.Coline.Repositories(ctx, in.Workspace, words.Query(in.Query), in.paging())
	return repositoryList{convert(found.Items, func(r upstream.Repository) repository {
		return repository{
			RepositoryID: r.ID, Name: r.Name, Description: r.Description, DefaultBranch: r.DefaultBranch, UpdatedAt: r.UpdatedAt,
			URL: call.Coline.Link(upstream.RepositoryLink, in.Workspace, r.ID, r.Name),
		}
	}), endOf(found)}, err
})

type searchCodeInput struct {
	toolkit.InWorkspace
	Query        string `json:"query"`
	Mode         string `json:"mode,omitzero" enum:"literal,semantic" jsonschema:"literal, the default, finds the exact text in any letter case. semantic takes a description."`
	RepositoryID string `json:"repository_id,omitzero" jsonschema:"From list_repositories. Default: all of them."`
	pagedInput
}

type codeMatchList struct {
	Matches []codeMatch `json:"matches"`
	listEnd
}

type codeMatch struct {
	RepositoryID string `json:"repository_id"`
	Repository   string `json:"repository"`
	Path         string `json:"path"`
	Line         int    `json:"line"`
	Text         string `json:"text" jsonschema:"The line. A long one is cut, and ends in an ellipsis."`
	URL          string `json:"url" jsonschema:"The repository's."`
}

var _ = define(toolkit.Spec{
	Name:        "search_code",
	Description: "Find where a function, symbol or text is defined or used in the source code of the workspace's repositories, like grep, or by meaning. Searches default branches.",
	Listed:      toolkit.AtCatalog,
	Calls:       1,
	Examples: []string{
		"search the source code", "where is this function defined", "find usages of a class", "grep the repo for a string",
		"how is authentication implemented", "who calls this method", "which file has the retry logic",
		"look for a variable or constant in the codebase", "find references to an API endpoint", "where in the code is this error thrown",
		"find the callers of a function", "show the definition of a type or symbol",
	},
}, func(ctx context.Context, call *toolkit.Call, in searchCodeInput) (codeMatchList, error) {
	repositoryID, err := itemID(ctx, call, "repository_id", in.RepositoryID, in.Workspace, repositoryItem)
	if err != nil {
		return codeMatchList{}, err
	}
	// The query goes as typed: quotes and accents are part of code.
	found, err := call.Coline.SearchCode(ctx, in.Workspace, upstream.CodeQuery{Text: in.Query, Mode: in.Mode, RepositoryID: repositoryID}, in.paging())
	return codeMatchList{convert(found.Items, func(m upstream.CodeMatch) codeMatch {
		return codeMatch{
			RepositoryID: m.RepositoryID, Repository: m.RepositoryName, Path: m.Path, Line: m.Line, Text: excerpt(m.Text),
			URL: call.Coline.Link(upstream.RepositoryLink, in.Workspace, m.RepositoryID, m.RepositoryName),
		}
	}), endOf(found)}, err
})
