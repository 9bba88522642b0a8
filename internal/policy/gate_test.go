package policy_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap/zaptest"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/localvalkey"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	person = "usr_1"
	// toolRan is no part of any refusal, which says "Nothing ran".
	toolRan = "the tool ran"
)

// gatedTool is one tool that needs approval, with a clock.
type gatedTool struct {
	t         *testing.T
	now       time.Time
	approvals *approval.Store
	tool      *toolkit.Tool
	runs      int
}

type shredInput struct {
	Paper string `json:"paper"`
	Times int    `json:"times,omitzero"`
}

func newGatedTool(t *testing.T, valkeyURL string, limits map[string]int) *gatedTool {
	keys, err := secret.NewKeyring(strings.Repeat("k", 32))
	must(t, err)
	d := &gatedTool{t: t, now: time.Unix(1_800_000_000, 0)}
	d.approvals = &approval.Store{Valkey: valkeytest.Open(t, valkeyURL), Keys: keys, Now: func() time.Time { return d.now }}
	d.approvals.Summarize = func(context.Context, *upstream.Session, approval.Action) (approval.Summary, error) {
		return approval.Summary{}, nil
	}
	tools := []*toolkit.Tool{toolkit.Define(toolkit.Spec{Name: "shred"}, func(context.Context, *toolkit.Call, shredInput) (struct{}, error) {
		d.runs++
		return struct{}{}, nil
	})}
	rules, err := policy.New(config.Policy{RequireApproval: []string{"shred"}, Limits: limits}, tools, d.approvals)
	must(t, err)
	offer, err := policy.NewMenu(rules, tools, func(listed []*toolkit.Tool) (*toolkit.Tool, error) { return listed[0], nil }).Under(rules.General())
	must(t, err)
	d.tool = offer.List
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call returns the id of the approval that the call waits for, the failure's message, or toolRan.
func (d *gatedTool) call(format string, args ...any) string {
	runner := toolkit.Runner{Store: d.approvals.Valkey, Log: zaptest.NewLogger(d.t), Gate: inflight.NewGate(1000)}
	caller := toolkit.Caller{Coline: new(upstream.Client).As(person, nil), ClientID: "webmcp"}
	result, failure := runner.Run(d.t.Context(), d.tool, caller, jsontext.Value(fmt.Sprintf(format, args...)))
	if failure != nil {
		return failure.Message
	}
	var waiting policy.Waiting
	if json.Unmarshal(result, &waiting) == nil && waiting.ApprovalID != "" {
		return waiting.ApprovalID
	}
	return toolRan
}

func (d *gatedTool) expect(want, format string, args ...any) {
	d.t.Helper()
	if got := d.call(format, args...); !strings.Contains(got, want) {
		d.t.Errorf("got %q, want %q", got, want)
	}
}

func (d *gatedTool) approve(id string) bool {
	found, err := d.approvals.Find(d.t.Context(), person, id)
	must(d.t, err)
	moved, err := d.approvals.Move(d.t.Context(), found, approval.Pending, approval.Approved)
	must(d.t, err)
	return moved
}

func TestAnApprovalLastsFiveMinutesOnEveryKindOfValkey(t *testing.T) {
	for name, start := range map[string]func(testing.TB) string{
		"one node": valkeytest.URL, "cluster": valkeytest.Cluster,
		"substitute": func(t testing.TB) string {
			url, err := localvalkey.Start(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			return url
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newGatedTool(t, start(t), map[string]int{"shred": 10})
			early, late, undecided := d.call(`{"paper":"a","times":2}`), d.call(`{"paper":"b"}`), d.call(`{"paper":"c"}`)
			d.now = d.now.Add(5*time.Minute - time.Second)
			d.approve(early)
			d.approve(late)
			d.expect(toolRan, `{"approvalId":%q,"times":"2","paper":" \u0061"}`, early)

			d.now = d.now.Add(time.Second)
			d.expect("has expired", `{"paper":"b","approvalId":%q}`, late)
			d.expect("already used", `{"paper":"a","times":2,"approvalId":%q}`, early)
			if d.approve(undecided) || d.call(`{"paper":"c"}`) == undecided || d.runs != 1 {
				t.Errorf("an expired approval is still open, or the tool ran %d times", d.runs)
			}
		})
	}
}

func TestOpenApprovalsAreBoundedAndSealed(t *testing.T) {
	d := newGatedTool(t, valkeytest.URL(t), nil)
	first := d.call(`{"paper":"confidential"}`)
	for i := 1; i < approval.MaxOpen; i++ {
		d.expect("cgw_apr_", `{"paper":"confidential %d"}`, i)
	}
	d.expect("already has 20 approvals open", `{"paper":"one more"}`)
	d.expect(first, `{"paper":"confidential"}`)

	everything, err := d.approvals.Valkey.Run(t.Context(), valkey.NewLuaScript(`
		local all = ''
		for _, key in ipairs(redis.call('KEYS', '*')) do
			if redis.call('TTL', key) < 0 then return redis.error_reply(key .. ' never expires') end
			all = all .. (redis.call('TYPE', key).ok == 'hash' and table.concat(redis.call('HGETALL', key)) or redis.call('GET', key))
		end
		return all`), nil, nil)
	must(t, err)
	if stored, _ := everything.ToString(); strings.Contains(stored, "confidential") || !strings.Contains(stored, first) {
		t.Errorf("stored: %q", stored)
	}

	d.approve(first)
	d.expect(toolRan, `{"paper":"confidential","approvalId":%q}`, first)
	d.expect("cgw_apr_", `{"paper":"one more"}`)
	d.now = d.now.Add(approval.Lifetime)
	d.expect("cgw_apr_", `{"paper":"and another"}`)
}

func TestALimitDoesNotUseUpAnApproval(t *testing.T) {
	d := newGatedTool(t, valkeytest.URL(t), map[string]int{"shred": 1})
	first, second := d.call(`{"paper":"a"}`), d.call(`{"paper":"b"}`)
	d.approve(first)
	d.approve(second)
	d.expect(toolRan, `{"paper":"a","approvalId":%q}`, first)
	d.expect("limits shred to 1", `{"paper":"b","approvalId":%q}`, second)

	_, err := d.approvals.Valkey.Run(t.Context(), valkey.NewLuaScript(`return redis.call('DEL', unpack(redis.call('KEYS', '*tool_rate')))`), nil, nil)
	must(t, err) // the window has ended
	d.expect(toolRan, `{"paper":"b","approvalId":%q}`, second)
}

func TestACallThatLosesItsApprovalAtTheLastMomentSpendsNoLimit(t *testing.T) {
	d := newGatedTool(t, valkeytest.URL(t), map[string]int{"shred": 1})
	first := d.call(`{"paper":"a"}`)
	d.approve(first)
	d.approvals.Now = func() time.Time { // it expires once it has been looked up
		defer func() { d.now = d.now.Add(approval.Lifetime) }()
		return d.now
	}
	d.expect("has expired", `{"paper":"a","approvalId":%q}`, first)

	d.approvals.Now = func() time.Time { return d.now }
	second := d.call(`{"paper":"b"}`)
	d.approve(second)
	d.expect(toolRan, `{"paper":"b","approvalId":%q}`, second)
}
