// Package survey holds a Coline against what the gateway expects of its routes, by its replies and by its
// OpenAPI description.
package survey

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// maxTries is how many items one route is tried on, until its replies have shown every field.
	maxTries     = 3
	probeTimeout = 10 * time.Second
)

var (
	// ErrNoSuchWorkspace means that the person is not in the workspace that was to be surveyed.
	ErrNoSuchWorkspace = errors.New("the person is in no such workspace")
	// ErrBudgetLow means that the person has little left of their rate limit at Coline.
	ErrBudgetLow = errors.New("the person is near their rate limit")
)

// Survey is what was learnt about each route that tools and events use.
type Survey struct {
	Findings map[*upstream.Route]Finding
	// Stopped is why the reads ended early, if they did.
	Stopped error
	// Session is the person's. Every reply to it becomes a part of the survey.
	Session *upstream.Session

	sampler *upstream.Sampler
	// fullest is, for each list, the sample that gave the most items.
	fullest map[*upstream.Route]upstream.Sample

	mu sync.Mutex
	// statuses has one for each of a route's replies, and successes the JSON of those that succeeded.
	statuses  map[*upstream.Route][]int
	successes map[*upstream.Route][]any
}

// Take tries each read with a person's token, in a workspace or else in their first team workspace.
// It sends no write: those, and the reads that showed nothing, are held against the description.
// The token may be empty, and the description nil.
func Take(ctx context.Context, coline *upstream.Client, token, workspace string, description *Description) *Survey {
	s := &Survey{
		Findings: map[*upstream.Route]Finding{}, fullest: map[*upstream.Route]upstream.Sample{},
		statuses: map[*upstream.Route][]int{}, successes: map[*upstream.Route][]any{},
	}
	s.Session = coline.As("doctor", upstream.FixedToken(token)).Recording(s.record)
	s.sampler = s.Session.Observing(func(header http.Header) {
		if _, low := upstream.BudgetRunsLow(header); low {
			s.Stopped = ErrBudgetLow
		}
	}).Sampler(workspace)
	for _, route := range upstream.SampleOrder() {
		finding := Finding{Verdict: NotChecked}
		switch {
		case route.Mutates:
			finding.Reason = "a write that Coline does not describe"
		case token == "":
			finding.Reason = "no token was given"
		case s.Stopped != nil:
			finding.Reason = "the reads stopped before it"
		default:
			finding = s.probe(ctx, coline, route)
		}
		s.Findings[route] = finding
	}
	for route, finding := range s.Findings {
		if list := s.Findings[route.GroupList()]; finding.Verdict == NotChecked && list.Verdict == RouteMissing {
			s.Findings[route] = Finding{Verdict: RouteMissing, Basis: ByReply, Reason: list.Reason}
		}
	}
	if description != nil {
		for route, finding := range s.Findings {
			s.Findings[route] = description.amend(route, finding)
		}
	}
	return s
}

// Workspace is the slug of the workspace that was read, or "".
func (s *Survey) Workspace() string {
	return s.sampler.Workspace()
}

// Requests is how many Coline has answered for the person.
func (s *Survey) Requests() (count int) {
	for _, statuses := range s.statuses {
		count += len(statuses)
	}
	return count
}

func (s *Survey) record(route *upstream.Route, status int, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses[route] = append(s.statuses[route], status)
	if value := upstream.DecodeAny(body); value != nil && status < http.StatusMultipleChoices {
		s.successes[route] = append(s.successes[route], value)
	}
}

// Tried revises the finding on a route after a tool has used it through Session, with the outcome err.
func (s *Survey) Tried(route *upstream.Route, err error) {
	finding := judgeReplies(route, s.successes[route], ByReply)
	if err != nil && finding.Verdict != FieldsDiffer {
		finding = judgeFailure(err, false)
	}
	if earlier := s.Findings[route]; route.Mutates || earlier.Verdict == NotChecked && err == nil {
		if finding.Verdict != Works {
			finding.NewAddress = earlier.NewAddress
		}
		s.Findings[route] = finding
	}
}

// read is one request of the sampler. It notes a failure that would meet every later one too.
func (s *Survey) read(ctx context.Context, route *upstream.Route, sample upstream.Sample, limit int) (any, error) {
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	value, err := s.sampler.Read(limited, route, sample, limit)
	if errors.Is(err, upstream.ErrSignedOut) || upstream.HasStatus(err, http.StatusTooManyRequests) || ctx.Err() != nil {
		s.Stopped = errors.Join(err, ctx.Err())
	}
	return value, err
}

func (s *Survey) probe(ctx context.Context, coline *upstream.Client, route *upstream.Route) (finding Finding) {
	var replies []any
	most := -1
	candidates, madeUp := s.sampler.Candidates(route)
	for _, sample := range candidates[:min(len(candidates), maxTries)] {
		value, err := s.read(ctx, route, sample, upstream.SamplePageSize)
		switch {
		case err == nil:
			replies = append(replies, value)
			finding = judgeReplies(route, replies, ByReply)
		case errors.Is(s.Stopped, err):
			return Finding{Verdict: NotChecked, Reason: "the reads stopped at it"}
		case replies == nil || judgeFailure(err, madeUp).Failed:
			finding = judgeFailure(err, madeUp)
		}
		if err == nil && route.TakesLimit() {
			if items, _ := route.PageOf(value); items > most {
				most, s.fullest[route] = items, sample
			}
		}
		// With a made-up id, a catch-all answers just as a route that is there does.
		if madeUp && upstream.MayBeUnserved(err) && route == route.GroupList() && coline.ProbeGroup(ctx, route.Group()) == upstream.Absent {
			finding = judgeFailure(err, false)
		}
		if s.Stopped != nil || finding.Failed || finding.LacksScope || finding.Verdict != NotChecked && finding.Unseen == nil {
			break
		}
	}
	if route.Kind == upstream.KindMailSend && finding.Reason == ReasonEmpty {
		finding.Reason = "only sending mail gives an id to try"
	}
	if route.Kind == upstream.KindWorkspace && s.Stopped == nil && s.Workspace() == "" {
		s.Stopped = ErrNoSuchWorkspace
	}
	return finding
}
