package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	planLife = 30 * time.Minute
	// maxPlannedSteps bounds what a plan keeps in Valkey. Only threads are dropped for it.
	maxPlannedSteps = 5000
)

// stepKind says what a step reads. Steps are taken in this order, which puts the likeliest news first.
type stepKind int

const (
	// changedConversation is a page of one that its list shows as changed.
	changedConversation stepKind = iota
	// ownThread is one that shows a sign of new replies, in a DM or under a message by or to the person,
	// or that is remembered to hold a new mention.
	ownThread
	// searchHit is a message that search gave for the person's name, or with no message a page of that search.
	searchHit
	openInvitations
	otherConversation
	ownTasks
	// touchedThread is any other that shows a sign of new replies.
	touchedThread
	// olderPage looks for the thread that changed a conversation.
	olderPage
	// laterSearchHit comes after an old one.
	laterSearchHit
	// The rest are guesses, for a Coline whose lists do not show which messages have threads.
	possibleOwnThread
	possibleThread
)

func (k stepKind) readsConversation() bool {
	return k == changedConversation || k == otherConversation || k == olderPage
}

type catchUpStep struct {
	Kind           stepKind `json:"k"`
	ConversationID string   `json:"c,omitzero"`
	MessageID      string   `json:"m,omitzero"`
	// Cursor is Coline's, or for tasks the boards that are left. Page counts the pages before this one.
	Cursor string `json:"n,omitzero"`
	Page   int    `json:"p,omitzero"`
	// Quiet marks a conversation that its list showed as unchanged.
	Quiet bool `json:"q,omitzero"`
}

func (s catchUpStep) isSearch() bool {
	return (s.Kind == searchHit || s.Kind == laterSearchHit) && s.MessageID == ""
}

// catchUpPlan is what is left of a catch_up. It is too large for a cursor, so it waits in Valkey between
// calls. It holds ids, and no content.
type catchUpPlan struct {
	ID    string    `json:"id"`
	Calls int       `json:"calls"`
	Since time.Time `json:"since"`
	Began time.Time `json:"began"`

	Steps []catchUpStep `json:"steps"`
	// Given holds the items that were given.
	Given map[string]bool `json:"given"`
	// ThreadsRead holds threads by their first message.
	ThreadsRead map[string]bool `json:"threads_read"`
	// Unexplained holds the changed conversations whose change is in no message that has been read.
	Unexplained map[string]bool `json:"unexplained"`
	// Stamps says, by kind of conversation, whether their list shows which have changed.
	Stamps map[string]upstream.StampEvidence `json:"stamps"`
	// Hits are search's, in its order. HitTimes has the time of each hit or mention that has been read.
	Hits            []string             `json:"hits"`
	HitTimes        map[string]time.Time `json:"hit_times"`
	HitsNewestFirst bool                 `json:"hits_newest_first"`
	// MoreHits is set if the search had pages left after the last that is read.
	MoreHits bool `json:"more_hits"`
	// LikelyBoards hold the tasks that the person's calendar shows.
	LikelyBoards []string `json:"likely_boards"`
	// Probed is set once a thread is planned that may show whether lists show threads.
	Probed bool `json:"probed"`
	HasGap bool `json:"has_gap"`
}

func newCatchUpPlan(since, now time.Time) *catchUpPlan {
	return &catchUpPlan{
		ID: secret.New()[:16], Since: since, Began: now, HitTimes: map[string]time.Time{},
		Given: map[string]bool{}, ThreadsRead: map[string]bool{}, Unexplained: map[string]bool{}, Stamps: map[string]upstream.StampEvidence{},
	}
}

func (p *catchUpPlan) add(step catchUpStep) {
	p.Steps = append(p.Steps, step)
}

func (p *catchUpPlan) sort() {
	slices.SortStableFunc(p.Steps, func(a, b catchUpStep) int { return cmp.Compare(a.Kind, b.Kind) })
}

// planKey alternates between two keys, so that a call whose answer was lost can be repeated.
func planKey(call *toolkit.Call, workspace, planID string, calls int) string {
	return call.Store.Key(secret.ID(call.Principal().ID(), workspace, planID), "catch-up", strconv.Itoa(calls%2))
}

// save returns the cursor that leads back to the plan.
func (p *catchUpPlan) save(ctx context.Context, call *toolkit.Call, workspace string) (string, error) {
	p.Calls++
	encoded, err := json.Marshal(p)
	if err != nil {
		return "", err
	}
	return p.ID + "." + strconv.Itoa(p.Calls), call.Store.Set(ctx, planKey(call, workspace, p.ID, p.Calls), string(encoded), planLife)
}

func loadCatchUpPlan(ctx context.Context, call *toolkit.Call, workspace, cursor string) (*catchUpPlan, error) {
	id, count, _ := strings.Cut(cursor, ".")
	calls, err := strconv.Atoi(count)
	if err != nil {
		return nil, toolkit.BadCursor(cursor)
	}
	encoded, err := call.Store.Get(ctx, planKey(call, workspace, id, calls))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	plan := newCatchUpPlan(time.Time{}, time.Time{})
	if err != nil || json.Unmarshal([]byte(encoded), plan) != nil || plan.Calls != calls {
		return nil, toolkit.Refuse("cursor: is not the latest one for this workspace, or is more than %.0f minutes old. Leave it out to start again.", planLife.Minutes())
	}
	return plan, nil
}
