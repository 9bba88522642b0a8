package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

// trial is the life of one scratch item.
type trial struct {
	scratchItem
	runner           *toolkit.Runner
	coline           *upstream.Session
	workspace, title string
	wasRead          bool

	mu sync.Mutex
	// id is the item's, once Coline has given it. The item can exist without it.
	id       string
	mayExist bool
	// outcomes holds the first failure of each route that was used, or nil. refusal is the running tool's last.
	outcomes map[*upstream.Route]error
	refusal  error
}

func (t *trial) run(ctx context.Context) []Check {
	const first, second, third = "Written by doctor.", "Changed by doctor.", "Added by doctor."
	creation := arguments{"title": t.title, t.textArgument: first}
	maps.Copy(creation, t.initial)
	checks := []Check{t.step(ctx, "create", creation, t.title, first)}
	if t.id != "" {
		changed := t.title + " changed"
		checks = append(checks, t.step(ctx, "update", arguments{"title": changed, t.textArgument: second}, changed, second))
		if t.editable && checks[1].Status == passed {
			checks = append(checks, t.step(ctx, "edit", arguments{"append": third}, changed, second+" "+third))
		}
		checks = append(checks, t.step(ctx, "delete", nil, "", ""))
	}
	return append(checks, t.cleanUp(ctx)...)
}

// step calls a tool and, unless the title is empty, reads the item back.
func (t *trial) step(ctx context.Context, verb string, given arguments, wantTitle, wantText string) Check {
	name := verb + "_" + string(t.kind)
	id := "write." + name
	if ctx.Err() != nil {
		return found(id, unchecked, "the run had ended")
	}
	if err := t.call(ctx, name, given); err != nil {
		return found(id, fault, upstream.Summary(err))
	}
	if wantTitle == "" {
		return found(id, passed, "done")
	}
	title, text, err := t.read(ctx, t.id)
	switch t.wasRead = t.wasRead || err == nil; {
	case err != nil:
		return found(id, fault, "done, but it cannot be read back: "+upstream.Summary(err))
	case title != wantTitle:
		return found(id, fault, "Coline took the write, but the title that it then gives is another")
	case strings.Join(strings.Fields(text), " ") != wantText:
		return found(id, fault, "Coline took the write, but the text that it then gives is another")
	}
	return found(id, passed, "done, and read back")
}

// call prefers Coline's error to the tool's message, which may quote the workspace.
func (t *trial) call(ctx context.Context, name string, given arguments) error {
	all := arguments{"workspace": t.workspace}
	if t.id != "" {
		all[string(t.kind)+"_id"] = t.id
	}
	maps.Copy(all, t.place)
	maps.Copy(all, given)
	encoded, err := json.Marshal(all)
	if err != nil {
		return err
	}
	t.refusal = nil
	caller := toolkit.Caller{Coline: t.coline, Scopes: scope.Workspace, ClientID: clientName}
	if _, failure := t.runner.Run(ctx, tools.Named(name), caller, encoded); failure != nil {
		return cmp.Or(t.refusal, errors.New(failure.Message))
	}
	return nil
}

// allow keeps the promise of [WritePlan], whatever a tool may come to do.
func (t *trial) allow(_ context.Context, r upstream.Request) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	creates := r.Route.Operation == upstream.Create.On(t.kind) && !t.mayExist
	changes := t.id != "" && r.Route.Verb != upstream.Send && slices.Equal(r.ItemIDs(), []string{t.id})
	if r.Route.Mutates && !creates && !changes {
		return toolkit.Refuse("doctor stopped %s, which is not about its scratch item", r.Route.Name)
	}
	return nil
}

func (t *trial) follow(_ context.Context, _ *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
	return func(outcome upstream.Outcome) {
		t.mu.Lock()
		defer t.mu.Unlock()
		failure, failed := errors.AsType[*upstream.Error](outcome.Err)
		if outcome.Err != nil && !failed {
			return // it was not sent
		}
		t.outcomes[r.Route], t.refusal = cmp.Or(t.outcomes[r.Route], outcome.Err), cmp.Or(outcome.Err, t.refusal)
		switch r.Route.Verb {
		case upstream.Create:
			t.id, t.mayExist = outcome.CreatedID(), !failed || failure.MayHaveApplied
		case upstream.Delete:
			t.mayExist = failed
		}
	}, nil
}

// cleanUp deletes what the tool did not, and names what it cannot.
func (t *trial) cleanUp(ctx context.Context) []Check {
	if !t.mayExist {
		return nil
	}
	const id, advice = "write.left_behind", "Delete it in Coline."
	if t.id == "" {
		return []Check{found(id, fault, fmt.Sprintf("Coline gave no id, but may have made the %s %q", t.kind, t.title)).advising(advice)}
	}
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	err := t.remove(ctx, t.id)
	// The tool's delete may have been made after all. A missing route answers 404 too, so only a read can tell.
	if upstream.HasStatus(err, http.StatusNotFound) && t.wasRead {
		if _, _, readErr := t.read(ctx, t.id); upstream.HasStatus(readErr, http.StatusNotFound) {
			return nil
		}
	}
	if err != nil {
		return []Check{found(id, fault, fmt.Sprintf("the %s %q (id %s) could not be removed: %s", t.kind, t.title, t.id, upstream.Summary(err))).advising(advice)}
	}
	return nil
}
