package jobs

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// longestList is the only limit that Coline has published.
const longestList = 100

// item has what the scripts read of any item in Coline's replies.
type item struct {
	ID, Name, Title, Email, Identifier, IdentifierPrefix, Priority, Kind, MyResponse string
	TaskboardID, ThreadRootMessageID, AuthorUserID, OrganizerUserID, UserID          string
	SourceID, ResponseStatus, Plaintext, Body, AccountID                             string

	Labels []string
	User   struct{ Email string }

	IsCompleted, IsGroup                            bool
	IsMember                                        *bool
	CreatedAt, UpdatedAt, StartsAt, EndsAt, DueDate time.Time
	Statuses, Attendees, Members, Messages          []item
	// Status is an object on a task and a word on an event. Content is a list on a message and a tree on a doc.
	Status, Content json.RawMessage
}

// data has what the scripts read of any of Coline's replies.
type data struct {
	Members, Taskboards, Tasks, Matches, Channels, DMs, Messages, Replies, Results, Items, Docs, Notes, Threads []item

	Task, Event, Message, RootMessage, Doc, Thread item

	NextCursor string
	Page       struct{ NextCursor string }
}

type query map[string]string

// restAssistant works the baseline. Like a model within one conversation, it asks only once who the person is and
// what members, boards and conversations there are.
type restAssistant struct {
	assistant
	directories sync.Map
}

func (r *restAssistant) request(route string, in args, ids []string) data {
	var reply struct{ Data data }
	in["path"] = append([]string{sandbox.Acme}, ids...)
	r.use(route, in, &reply)
	return reply.Data
}

func (r *restAssistant) get(route string, q query, ids ...string) data {
	return r.request(route, args{"query": q}, ids)
}

func (r *restAssistant) send(route string, body args, ids ...string) data {
	return r.request(route, args{"body": body}, ids)
}

func remembered[Value any](r *restAssistant, name string, read func() Value) Value {
	once, _ := r.directories.LoadOrStore(name, sync.OnceValue(read))
	return once.(func() Value)()
}

func (r *restAssistant) directory(route string) data {
	return remembered(r, route, func() data { return r.get(route, nil) })
}

type userInfo struct{ Sub, Name string }

func (r *restAssistant) me() userInfo {
	return remembered(r, "me", func() (me userInfo) { r.use("get_user_info", args{}, &me); return me })
}

func (r *restAssistant) members() []item { return r.directory("list_members").Members }

func (r *restAssistant) boards() []item { return r.directory("list_boards").Taskboards }

func (r *restAssistant) member(email string) item {
	return where(r.members(), func(m item) bool { return m.Email == email })[0]
}

func (r *restAssistant) board(name string) item {
	return where(r.boards(), func(b item) bool { return b.Name == name })[0]
}

func (r *restAssistant) channel(name string) item {
	return where(r.directory("list_channels").Channels, func(c item) bool { return c.Name == name })[0]
}

func (r *restAssistant) resolve(reference string) item {
	return r.send("resolve_tasks", args{"reference": reference, "limit": 5}).Matches[0]
}

func (r *restAssistant) dmWith(email string) item {
	return where(r.directory("list_dms").DMs, func(dm item) bool {
		return !dm.IsGroup && slices.ContainsFunc(dm.Members, func(m item) bool { return m.Email == email })
	})[0]
}

// assignedTo costs a call for each board, since no route lists tasks across boards.
func (r *restAssistant) assignedTo(userID func() string) []item {
	together(func() { userID() }, func() { r.boards() })
	return gather(r.boards(), func(b item) []item { return r.get("list_tasks", query{"assigneeUserId": userID()}, b.ID).Tasks })
}

// authored gives each message as its id and its author's email.
func (r *restAssistant) authored(messages []item) []string {
	return each(messages, func(m item) string {
		return m.ID + " " + where(r.members(), func(p item) bool { return p.ID == m.AuthorUserID })[0].Email
	})
}

func (r *restAssistant) events(route string, from, to time.Time) []item {
	return where(r.get(route, query{"start": from.Format(time.RFC3339), "end": to.Format(time.RFC3339)}).Items,
		func(e item) bool { return e.Kind != "task" })
}

func (m item) mentions(userID string) bool { return strings.Contains(string(m.Content), userID) }

func (m item) hasThread() bool { return m.UpdatedAt.After(m.CreatedAt) }

func (m item) isCanceled() bool { return string(m.Status) == `"canceled"` }

func idsOf(items []item) []string { return each(items, func(i item) string { return i.ID }) }

// gather makes independent calls in one turn, as models can.
func gather[In, Out any](inputs []In, call func(In) []Out) []Out {
	outputs := make([][]Out, len(inputs))
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i, input := range inputs {
		group.Go(func() error { outputs[i] = call(input); return nil })
	}
	_ = group.Wait() // the assistant keeps failures
	return slices.Concat(outputs...)
}

func together(steps ...func()) {
	gather(steps, func(step func()) []struct{} { step(); return nil })
}
