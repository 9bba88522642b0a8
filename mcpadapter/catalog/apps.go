package catalog

import (
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/cache"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxIndexedAppTools = 50_000
	appIndexTTL        = time.Minute
)

// The dot keeps an app from taking the name of one of the gateway's own tools.
var appToolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,63}\.[A-Za-z0-9_.-]{1,64}$`)

var emptyIndex = newToolIndex(nil)

func isAppName(name string) bool {
	return strings.Contains(name, ".")
}

// appIndexCache holds the index of each list of app tools, which people who see the same list share.
type appIndexCache = cache.Cache[appListKey, *toolIndex]

type appListKey struct {
	workspace string
	// hash covers all that a search shows of the tools.
	hash uint64
}

var appListSeed = maphash.MakeSeed()

func keyOfAppList(workspace string, listed []upstream.AppTool) appListKey {
	var hash maphash.Hash
	hash.SetSeed(appListSeed)
	for _, tool := range listed {
		maphash.WriteComparable(&hash, [...]string{tool.Name, tool.AppName, tool.Description, string(tool.Effect)})
		maphash.WriteComparable(&hash, tool.RequiresApproval)
	}
	return appListKey{workspace, hash.Sum64()}
}

// appIndex returns a workspace's app tools for searching. They lack their schemas, and are not to be
// run. With an error or no workspace, the index is empty.
func (c *Catalog) appIndex(ctx context.Context, call *toolkit.Call, workspace string) (*toolIndex, error) {
	workspace, err := toolkit.WorkspaceSlug(ctx, call.Coline, workspace)
	if err != nil || workspace == "" {
		return emptyIndex, err
	}
	listed, err := call.Coline.AppTools(workspace).Recent(ctx)
	if err != nil || len(listed) == 0 {
		return emptyIndex, err
	}
	key := keyOfAppList(workspace, listed)
	if cached, ok := c.apps.Get(key); ok {
		return cached, nil
	}
	var entries []*entry
	for _, tool := range listed {
		if appToolName.MatchString(tool.Name) {
			entries = append(entries, c.appEntry(workspace, tool, nil))
		}
	}
	indexed := newToolIndex(entries)
	c.apps.Set(key, indexed, len(entries), appIndexTTL)
	return indexed, nil
}

// findAppTool returns nil if there is no such tool. A tool that is about to run needs a fresh list,
// since an app's update may have changed its effect.
func (c *Catalog) findAppTool(ctx context.Context, call *toolkit.Call, workspace, name string, fresh bool) (*entry, error) {
	if workspace == "" {
		return nil, toolkit.Refuse("workspace: is required, because a name with a dot is an installed app's tool. Slug from list_workspaces.")
	}
	workspace, err := toolkit.WorkspaceSlug(ctx, call.Coline, workspace)
	if err != nil {
		return nil, err
	}
	listed, err := call.Coline.AppTools(workspace).Consult(ctx, func(known []upstream.AppTool) bool {
		return !fresh && appToolNamed(known, name) != nil
	})
	tool := appToolNamed(listed, name)
	if err != nil || tool == nil {
		return nil, err
	}
	var written any
	_ = json.Unmarshal(tool.InputSchema, &written) // without a schema, any object will do
	plain, err := (&schema.Flattener{Document: written, Budget: math.MaxInt}).Flatten(written)
	if err != nil {
		return nil, toolkit.Refuse("name: %s cannot be used: %s. Only the app's maker can mend that.", tool.Name, err)
	}
	plain["type"] = "object"
	return c.appEntry(workspace, *tool, schema.NewForeign(plain)), nil
}

// appToolNamed takes a name in another letter case or style only if that leaves no doubt.
func appToolNamed(listed []upstream.AppTool, name string) *upstream.AppTool {
	var alike []*upstream.AppTool
	for i, folded := 0, words.Fold(name); i < len(listed); i++ {
		if tool := &listed[i]; words.Fold(tool.Name) == folded && appToolName.MatchString(tool.Name) {
			alike = append(alike, tool)
		}
	}
	if exact := slices.IndexFunc(alike, func(tool *upstream.AppTool) bool { return tool.Name == name }); exact >= 0 {
		return alike[exact]
	}
	if len(alike) == 1 {
		return alike[0]
	}
	return nil
}

func (c *Catalog) appEntry(workspace string, app upstream.AppTool, input *schema.Foreign) *entry {
	// An effect that the gateway does not know is taken for the worst.
	risky := app.Effect != upstream.EffectRead && app.Effect != upstream.EffectWrite
	hints := toolkit.Hints{Destructive: risky, OpenWorld: app.Effect == upstream.EffectExternal}
	if app.Effect == upstream.EffectRead {
		hints = toolkit.Reads
	}
	tool := toolkit.DefineForeign(toolkit.Spec{
		Name: app.Name, Title: fmt.Sprintf("%.100s (an installed app)", app.AppName),
		Description: fmt.Sprintf("%.*s", schema.MaxDescription, app.Description),
		Scope:       scopeFor(hints.ReadOnly), Hints: hints,
	}, input, func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
		outcome, err := call.Coline.RunAppTool(ctx, workspace, app.Name, upstream.AppCall{Input: arguments, ApprovalID: call.ApprovalID})
		if asked := outcome.Approval; asked != nil {
			return policy.Wait(asked.ID, asked.URL, asked.ExpiresAt), nil
		}
		return complete(outcome.Result), err
	})
	return c.newEntry(appsArea, policy.Subject{Tool: tool, Workspace: workspace, Risky: risky, ColineAsks: app.RequiresApproval})
}
