package toolkit

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream"
)

// saveChangesTimeout keeps a slow Valkey from holding back the answer to a write that has been made.
const saveChangesTimeout = time.Second

var idForm = regexp.MustCompile(`^[\w:-]*[\d_][\w:-]*$`)

// OnlyIDs keeps words out of the log, where Coline has not confirmed that what a client typed is an id.
func OnlyIDs(typed []string) []string {
	return slices.DeleteFunc(typed, func(item string) bool { return !idForm.MatchString(item) })
}

// trail is what a call touched at Coline.
type trail struct {
	mu sync.Mutex
	// areas and workspaces are those of the requests that the tool is for.
	areas, workspaces, items []string
	changes                  []audit.Change
	// unnamed is set if the last change is a creation that named no item.
	unnamed bool
}

func addOnce(list *[]string, values ...string) {
	for _, value := range values {
		if value != "" && !slices.Contains(*list, value) {
			*list = append(*list, value)
		}
	}
}

// follow is the hook that keeps the trail. It leaves out the lookups that a tool makes on its way.
func (c *Call) follow(_ context.Context, coline *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
	if !r.Route.Mutates && c.tool.foreign == nil && !slices.Contains(c.tool.Does, r.Route.Operation) {
		return nil, nil
	}
	t, items := &c.trail, r.ItemIDs()
	t.mu.Lock()
	defer t.mu.Unlock()
	addOnce(&t.areas, string(r.Route.Area))
	addOnce(&t.workspaces, r.Workspace())
	if addOnce(&t.items, items...); items == nil && len(r.IDs) > 1 {
		addOnce(&t.items, r.IDs[len(r.IDs)-1]) // such as the board that is listed, or the channel that is posted in
	}
	if !r.Route.Mutates || c.tool.Hints.ReadOnly {
		return nil, nil
	}
	return func(outcome upstream.Outcome) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.unnamed { // that was only a step towards this request, as in an upload
			t.changes, t.unnamed = t.changes[:len(t.changes)-1], false
		}
		if outcome.Err != nil {
			return
		}
		created := outcome.CreatedID()
		addOnce(&t.items, created)
		if items == nil || created != "" {
			items = []string{created}
		}
		t.unnamed = items[0] == "" && r.Route.Verb == upstream.Create
		for _, id := range items {
			t.changes = append(t.changes, audit.Change{
				Kind: string(r.Route.Kind), Verb: string(r.Route.Verb), Workspace: r.Workspace(), At: time.Now().UTC(), URL: coline.LinkToChanged(r, id),
			})
		}
	}, nil
}

// saveChanges fails no call: the changes have been made, and the audit log has them.
func (r *Runner) saveChanges(ctx context.Context, call *Call) {
	if len(call.trail.changes) == 0 || call.outcome == audit.AwaitsApproval || r.Store == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveChangesTimeout)
	defer cancel()
	if err := (audit.Changes{Store: r.Store}).Add(ctx, call.Principal().ID(), call.trail.changes); err != nil {
		r.Log.Warn("a change will be missing from the person's list of connections", zap.Error(err))
	}
}

// auditEntry describes a call by names and ids.
func (c *Call) auditEntry() audit.Entry {
	entry := audit.Entry{
		Event: audit.ToolCall, Person: c.Principal().Person, ClientID: c.ClientID, ClientName: c.ClientName, Tool: c.tool.Name,
		Workspace: cmp.Or(c.workspace, strings.Join(c.trail.workspaces, " ")), Area: cmp.Or(strings.Join(c.trail.areas, " "), string(c.tool.Area())),
		Action: string(c.tool.Action()), Items: c.trail.items, Outcome: c.outcome, Reason: c.rule,
	}
	if entry.Workspace == "" {
		named, _ := ReadArguments(c.arguments) // a call need not name one
		entry.Workspace = words.First(named.Workspace, maxLoggedWorkspace)
	}
	if c.outcome != audit.OK {
		if entry.Items == nil { // no request was made
			entry.Items = c.tool.ItemsNamed(c.arguments)
		}
		entry.Items = OnlyIDs(entry.Items)
	}
	return entry
}
