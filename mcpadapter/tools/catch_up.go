package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxCatchUpDays        = 93
	maxMessagesRemembered = 5000
)

type catchUpInput struct {
	toolkit.InWorkspace
	Since  string `json:"since,omitzero" jsonschema:"ISO 8601, or an age like 3h. Default 24h."`
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type catchUpPage struct {
	Since          string        `json:"since"`
	Mentions       []newMessage  `json:"mentions" jsonschema:"Messages and thread replies that mention the person."`
	DirectMessages []newMessage  `json:"direct_messages" jsonschema:"The other new messages and replies in DMs."`
	ThreadReplies  []newMessage  `json:"thread_replies" jsonschema:"The other new replies in threads that the person is part of."`
	Tasks          []changedTask `json:"tasks" jsonschema:"The person's tasks that changed. Coline does not say how, or by whom."`
	Invitations    []eventRow    `json:"invitations" jsonschema:"Unanswered ones in the next 90 days, whenever they came."`
	Channels       []channelLine `json:"channels" jsonschema:"Those with messages by others. A channel's counts add up over the pages."`
	listEnd
	URL string `json:"url"`
}

type newMessage struct {
	chatMessage
	ConversationID string `json:"conversation_id,omitzero"`
	Type           string `json:"type" jsonschema:"channel, dm, or what else the thread is on, such as task."`
	Title          string `json:"title,omitzero" jsonschema:"The conversation's."`
	ThreadID       string `json:"thread_id,omitzero" jsonschema:"Set on a reply in a thread."`
	URL            string `json:"url"`
}

type channelLine struct {
	ConversationID string `json:"conversation_id"`
	Title          string `json:"title"`
	NewMessages    int    `json:"new_messages"`
	NewReplies     int    `json:"new_replies,omitzero" jsonschema:"In the threads that were read."`
	Excerpt        string `json:"excerpt" jsonschema:"Of one recent message."`
	URL            string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name: "catch_up",
	Description: "What the person missed: mentions and DMs, thread replies included, then their changed tasks, unanswered invitations and active channels. " +
		"note says what was not read.",
	Listed: toolkit.AtMCP,
	Does: slices.Concat(toolkit.Does(upstream.Get, upstream.KindMessage),
		toolkit.Does(upstream.List, upstream.KindChannel, upstream.KindDM, upstream.KindTask, upstream.KindEvent)),
	Spans: true,
	Scope: scope.MessagesRead,
	Calls: 2,
	MoreCalls: "One for each conversation that may have changed, each thread that may have new replies and each board, and one for invitations, up to 50 a call. " +
		"A search for mentions counts as a write.",
	Examples: []string{
		"what did I miss", "catch me up", "anything new since yesterday", "did anyone mention me", "what needs my attention",
		"summarize what happened while I was away", "show my notifications", "morning briefing",
		"I am back from vacation, bring me up to speed", "has someone pinged or tagged me", "daily digest of recent activity and updates",
		"which invites have I not answered", "give me a recap of the week", "what is important or waiting for me since I have been out",
		"what changed overnight",
	},
}, func(ctx context.Context, call *toolkit.Call, in catchUpInput) (catchUpPage, error) {
	plan, err := in.plan(ctx, call)
	if err != nil {
		return catchUpPage{}, err
	}
	c := &catchUp{
		call: call, workspace: in.Workspace, me: call.Coline.PersonID(), plan: plan, room: fit.NewRoom(fit.RoomTokens),
		memory: newMemory(call, call.Coline.PersonID(), "messages", maxMessagesRemembered),
	}
	defer c.memory.save(ctx)
	c.result = catchUpPage{Since: plan.Since.UTC().Format(time.RFC3339), listEnd: listEnd{Complete: !plan.HasGap}, URL: call.Coline.Link(upstream.WorkspaceLink, in.Workspace)}
	if err := c.begin(ctx); err != nil {
		return catchUpPage{}, err
	}
	if err := c.run(ctx); err != nil {
		return catchUpPage{}, err
	}
	return c.finish(ctx)
})

func (in catchUpInput) plan(ctx context.Context, call *toolkit.Call) (*catchUpPlan, error) {
	if in.Cursor != "" {
		return loadCatchUpPlan(ctx, call, in.Workspace, in.Cursor)
	}
	now := time.Now()
	since, err := parseSince(cmp.Or(in.Since, "24h"), now)
	if err == nil && since.Before(now.AddDate(0, 0, -maxCatchUpDays-1)) {
		err = toolkit.Refuse("since: is more than %d days ago. For older things use search or read_conversation.", maxCatchUpDays)
	}
	return newCatchUpPlan(since, now), err
}

// catchUp is one call's part of a plan.
type catchUp struct {
	call          *toolkit.Call
	workspace, me string
	plan          *catchUpPlan
	conversations map[string]upstream.Conversation
	members       map[string]upstream.Person
	boardCount    int
	// memory holds what the person's earlier calls read, as ids and times. It says only what need not be read, so
	// nothing in a result comes from it.
	memory *memory

	result catchUpPage
	room   *fit.Room
	// isFull is set once a row has found no room, and cut once a text has been shortened.
	isFull, cut bool
	// threadsSkipped counts those that the memory made needless.
	threadsSkipped int
}

// begin reads the directories, and on the first call makes the plan from them.
func (c *catchUp) begin(ctx context.Context) error {
	coline, isFirst := c.call.Coline, c.plan.Calls == 0
	var channels, dms []upstream.Conversation
	var members []upstream.Person
	err := fanout.All(
		func() (err error) {
			channels, err = coline.Channels(c.workspace).ReadSince(ctx, c.plan.Began)
			return err
		},
		func() (err error) { dms, err = coline.DMs(c.workspace).ReadSince(ctx, c.plan.Began); return err },
		func() error { members, _ = coline.Members(c.workspace).Recent(ctx); return nil }, // messages are worth having without the names
		func() error { c.countBoards(ctx); return nil },
	)
	if toolkit.Forbidden(err) {
		c.result.withhold("Conversations", err)
		channels, dms = nil, nil
	} else if err != nil {
		return err
	}
	listed := slices.Concat(channels, dms)
	c.conversations = keyedBy(listed, func(v upstream.Conversation) string { return v.ID })
	c.members = keyedBy(members, func(p upstream.Person) string { return p.ID })
	if !isFirst {
		// The person may have left a conversation since the last call.
		c.plan.Steps = slices.DeleteFunc(c.plan.Steps, func(step catchUpStep) bool { return c.conversations[step.ConversationID].ID != step.ConversationID })
		return nil
	}
	refusal := c.call.Allowed(ctx, upstream.Get.On(upstream.KindMessage), c.workspace)
	if refusal == nil {
		c.planConversations(listed)
	}
	switch {
	case toolkit.Forbidden(refusal):
		c.result.withhold("Messages", refusal)
	case refusal != nil:
		return refusal
	case nameOrEmail(c.members[c.me]) == "":
		c.result.leaveOut("Mentions in older threads are left out, because the person's name could not be looked up.")
	default:
		c.planWith(scope.WorkspaceRead, searchHit)
	}
	c.planWith(scope.CalendarRead, openInvitations)
	c.planWith(scope.TaskboardsRead, ownTasks)
	return nil
}

func (c *catchUp) planWith(needed scope.Set, kind stepKind) {
	if step := (catchUpStep{Kind: kind}); c.call.Scopes.Has(needed) {
		c.plan.add(step)
	} else {
		c.result.leaveOut("%s are left out, because this connection lacks the scope %s.", c.describe(step), needed)
	}
}

// takeRoom is false if the result has none for a row, and then ends the call.
func (c *catchUp) takeRoom(row any) bool {
	fits := c.room.Take(row)
	c.isFull = c.isFull || !fits
	return fits
}

// giveOnce adds a row to a list of the result, unless this plan has given it. It is false if there is no room.
func giveOnce[Row any](c *catchUp, id string, list *[]Row, row Row) bool {
	if c.plan.Given[id] {
		return true
	}
	if !c.takeRoom(row) {
		return false
	}
	c.plan.Given[id], *list = true, append(*list, row)
	return true
}

// finish says what was not read, and keeps the plan if any of that still can be.
func (c *catchUp) finish(ctx context.Context) (_ catchUpPage, err error) {
	r := &c.result
	for _, list := range [][]newMessage{r.Mentions, r.DirectMessages, r.ThreadReplies} {
		slices.SortStableFunc(list, func(a, b newMessage) int { return strings.Compare(a.CreatedAt, b.CreatedAt) })
	}
	if c.cut {
		r.Note.Add(cutMessagesNote, c.workspace)
	}
	if c.threadsSkipped > 0 {
		r.Note.Add("new_replies leaves out other people's threads that have not changed since an earlier catch_up read them (%d).", c.threadsSkipped)
	}
	if c.plan.sort(); len(c.plan.Steps) > maxPlannedSteps {
		kept := max(maxPlannedSteps, slices.IndexFunc(c.plan.Steps, func(step catchUpStep) bool { return step.Kind > ownTasks }))
		r.leaveOut("There are too many threads to read: %d are left out. A later since has fewer.", len(c.plan.Steps)-kept)
		c.plan.Steps = c.plan.Steps[:kept]
	}
	if rest := c.describeRest(); rest != "" {
		c.plan.HasGap = !r.Complete
		r.leaveOut("Not read yet: %s. next_cursor goes on there.", rest)
		r.NextCursor, err = c.plan.save(ctx, c.call, c.workspace)
		return *r, err
	}
	if c.mayLackMentions() {
		r.leaveOut("Only the first %d hits of the search for mentions were read, so one in an older thread may be missing.", len(c.plan.Hits))
	}
	if !r.Complete && c.plan.Calls > 0 {
		r.Note.Add("The notes of these pages say what could not be read.")
	}
	if quiet := len(where(c.plan.Steps, func(step catchUpStep) bool { return step.Quiet })); quiet > 0 {
		r.Note.Add("Conversations that Coline lists as unchanged (%d) were not read.", quiet)
	}
	r.Note.Add("Threads on older messages were not all read: a reply there is sure to be found only if search gives it as a mention.")
	return *r, nil
}
