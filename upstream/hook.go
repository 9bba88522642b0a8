package upstream

import (
	"bytes"
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Hook surrounds each request that a session makes to Coline. Either function may be nil, and both may
// be called from several goroutines at once. An error from either stops the request, and reaches the
// session's caller as it is.
type Hook struct {
	// Allow is asked before a request, and also before a cached directory answers in its place. It must
	// have no effects: every hook's Allow is asked before any hook's Begin.
	Allow func(ctx context.Context, r Request) error
	// Begin is called when a request is about to be sent. Requests made through inner pass only the hooks
	// that were added before this one. Unless end is nil, it learns the outcome, which may be a later
	// hook's refusal.
	Begin func(ctx context.Context, inner *Session, r Request) (end func(Outcome), err error)
}

// WriteHook returns a hook that surrounds only the requests that change something.
func WriteHook(begin func(ctx context.Context, inner *Session, r Request) (end func(Outcome), err error)) Hook {
	return Hook{Begin: func(ctx context.Context, inner *Session, r Request) (func(Outcome), error) {
		if !r.Route.Mutates {
			return nil, nil
		}
		return begin(ctx, inner, r)
	}}
}

// With returns a session whose requests pass a hook, and then the hooks of s.
func (s *Session) With(hook Hook) *Session {
	outer := *s
	outer.hook, outer.inner = hook, s
	return &outer
}

// Request is one use of a route, as hooks see it.
type Request struct {
	Route *Route
	// IDs are in the order of the route's parameters.
	IDs []string
	// Body has the type that the route declares, such as [TaskInput]. An imported route's is a jsontext.Value.
	Body any
}

// ID returns the id of the item of this kind that the request's path names, or "".
func (r Request) ID(kind Kind) string {
	if i := slices.Index(r.Route.parameters, kind); i >= 0 && i < len(r.IDs) {
		return r.IDs[i]
	}
	return ""
}

// Workspace is a slug or an id, or "" for a route outside any workspace.
func (r Request) Workspace() string {
	return r.ID(KindWorkspace)
}

// ItemIDs are the existing items, of the kind Route.Kind.Whole(), that the request reads or changes: none
// for a list or a creation, and several for an imported batch. For a reply, it is what is replied to.
func (r Request) ItemIDs() []string {
	if id := r.ID(r.Route.Kind.Whole()); id != "" {
		return []string{id}
	}
	var ids []string
	for _, item := range r.batch() {
		ids = append(ids, item.id)
	}
	return ids
}

type batchItem struct {
	id     string
	fields jsontext.Value
}

// batch reads the body of Coline's batch routes for tasks, which only an import calls.
func (r Request) batch() (items []batchItem) {
	body, imported := r.Body.(jsontext.Value)
	if !imported || r.Route.Kind != KindTask {
		return nil
	}
	var batch struct {
		IDs   []string         `json:"taskIds"`
		Tasks []jsontext.Value `json:"tasks"`
	}
	_ = json.Unmarshal(body, &batch) // Coline refuses any other body
	for _, id := range batch.IDs {
		items = append(items, batchItem{id: id})
	}
	for _, fields := range batch.Tasks {
		var task struct {
			ID string `json:"taskId"`
		}
		if json.Unmarshal(fields, &task) == nil && task.ID != "" {
			items = append(items, batchItem{task.ID, fields})
		}
	}
	return items
}

// Outcome is how a request ended.
type Outcome struct {
	// Err is nil if Coline did what was asked.
	Err error

	route *Route
	reply []byte // kept only for a creation
}

// CreatedID is the id of the item that the request created or sent, or "".
func (o Outcome) CreatedID() string {
	return o.route.CreatedID(o.reply)
}

// CreatedID finds the id of the new item in a successful reply to the route, or returns "".
func (r *Route) CreatedID(reply []byte) string {
	var envelope struct {
		Data map[string]jsontext.Value `json:"data"`
	}
	var item struct {
		ID string `json:"id"`
	}
	if reply != nil && r.creates() && json.Unmarshal(reply, &envelope, replyOptions) == nil {
		_ = json.Unmarshal(envelope.Data[kinds[r.Kind].field], &item, replyOptions) // a reply need not show the item
	}
	return item.ID
}

func (r *Route) creates() bool {
	return r.Verb == Create || r.Verb == Send
}

func (r request) public() Request {
	return Request{Route: r.route, IDs: r.ids, Body: r.body}
}

// allow asks every hook whether the request may be made.
func (s *Session) allow(ctx context.Context, r request) error {
	for ; s.inner != nil; s = s.inner {
		if s.hook.Allow != nil {
			if err := s.hook.Allow(ctx, r.public()); err != nil {
				return err
			}
		}
	}
	return nil
}

// throughHooks makes an exchange between each hook's Begin and its end.
func (s *Session) throughHooks(ctx context.Context, r request, understand func([]byte) bool, exchange func(understand func([]byte) bool) error) error {
	if err := s.allow(ctx, r); err != nil {
		return err
	}
	outcome := Outcome{route: r.route}
	var ends []func(Outcome)
	for layer := s; layer.inner != nil && outcome.Err == nil; layer = layer.inner {
		var end func(Outcome)
		if layer.hook.Begin != nil {
			end, outcome.Err = layer.hook.Begin(ctx, layer.inner, r.public())
		}
		if end != nil && outcome.Err == nil {
			ends = append(ends, end)
		}
	}
	switch {
	case outcome.Err != nil:
	case ends != nil && r.route.creates():
		var reply []byte
		outcome.Err = exchange(func(body []byte) bool {
			reply = bytes.Clone(body)
			return understand(body)
		})
		outcome.reply = reply
	default:
		outcome.Err = exchange(understand)
	}
	for _, end := range slices.Backward(ends) {
		end(outcome)
	}
	return outcome.Err
}
