package toolkit

import (
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/upstream"
)

// WorkspaceArgument is the name of the argument that holds a workspace.
const WorkspaceArgument = "workspace"

// InWorkspace is embedded in the input of a tool that works in one workspace. By the time the tool
// runs, Workspace holds a slug.
type InWorkspace struct {
	Workspace string `json:"workspace" jsonschema:"Slug from list_workspaces."`
}

// TakesWorkspace reports whether a built-in tool has the argument workspace.
func (t *Tool) TakesWorkspace() bool {
	return t.Input.Properties[WorkspaceArgument] != nil
}

type workspaceScoped interface {
	resolveWorkspace(context.Context, *Call) error
}

func (in *InWorkspace) resolveWorkspace(ctx context.Context, call *Call) (err error) {
	in.Workspace, err = WorkspaceSlug(ctx, call.Coline, in.Workspace)
	call.workspace = in.Workspace
	return err
}

// WorkspaceSlug turns a workspace's name, its id, or its slug in another letter case into the slug.
// Lower-case words cost no call. With a digit among them they could be an id, whose form is not published.
func WorkspaceSlug(ctx context.Context, coline *upstream.Session, typed string) (string, error) {
	if strings.Trim(typed, "abcdefghijklmnopqrstuvwxyz-") == "" {
		return typed, nil
	}
	workspaces, err := coline.Workspaces().Consult(ctx, func(known []upstream.Workspace) bool {
		return len(slugsMatching(known, typed)) == 1
	})
	if err != nil {
		return "", err
	}
	matching := slugsMatching(workspaces, typed)
	switch len(matching) {
	case 1:
		return matching[0], nil
	case 0:
		slugs := make([]string, len(workspaces))
		for i, workspace := range workspaces {
			slugs[i] = workspace.Slug
		}
		return "", Refuse("workspace: %s is not one of yours, which are: %s.", suggest.Quote(typed), strings.Join(slugs, ", "))
	}
	return "", Refuse("workspace: several are named %s. Pass one slug of: %s.", suggest.Quote(typed), strings.Join(matching, ", "))
}

func slugsMatching(workspaces []upstream.Workspace, typed string) []string {
	if i := slices.IndexFunc(workspaces, func(w upstream.Workspace) bool { return w.ID == typed || strings.EqualFold(w.Slug, typed) }); i >= 0 {
		return []string{workspaces[i].Slug}
	}
	var slugs []string
	for _, workspace := range workspaces {
		if suggest.SameWords(workspace.Name, typed) {
			slugs = append(slugs, workspace.Slug)
		}
	}
	return slugs
}
