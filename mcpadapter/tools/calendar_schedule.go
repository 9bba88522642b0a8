package tools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// elsewhereTimeout is how long a schedule waits for the workspaces that were not named.
const elsewhereTimeout = 5 * time.Second

// occurrenceRow shows an occurrence in a zone, or with none in its own. Its link is into the named workspace if its own is not known.
func occurrenceRow(call *toolkit.Call, o *upstream.Occurrence, named string, zone *time.Location) eventElsewhere {
	times := timesOf(&o.EventBasics)
	return eventElsewhere{o.Workspace, newEventRow(call, cmp.Or(o.Workspace, named), &o.EventBasics, times.in(cmp.Or(zone, times.zone)), o.MyResponse)}
}

// schedule is what a person can see in a range, earliest first.
type schedule struct {
	mine, others []upstream.Occurrence
	// gaps says what could not be read.
	gaps listEnd
}

// readSchedule reads all of the person's workspaces. Only the named one has to answer.
func readSchedule(ctx context.Context, call *toolkit.Call, workspace string, within eventRange) (schedule, error) {
	briefly, cancel := context.WithTimeout(ctx, elsewhereTimeout)
	defer cancel()
	s := schedule{gaps: listEnd{Complete: true}}
	start, end := within.toAsk()
	var visible, combined []upstream.Occurrence
	var served bool
	err := fanout.All(
		func() (err error) {
			visible, err = s.readWorkspaces(ctx, briefly, call, workspace, start, end)
			return err
		},
		func() error { combined, served = call.Coline.MySchedule(briefly, workspace, start, end); return nil },
	)
	if err != nil {
		return s, err
	}
	listed, scheduled := map[string]bool{}, map[string]bool{}
	for _, o := range combined {
		scheduled[o.ID] = true
	}
	// What the combined schedule covers is not published, so it counts only if it has all that the person attends.
	served = served && !slices.ContainsFunc(visible, func(o upstream.Occurrence) bool { return o.MyResponse != "" && o.TakesTime() && !scheduled[o.ID] })
	for _, o := range visible {
		switch listed[o.ID] = true; {
		case !within.holds(&o):
		case o.MyResponse != "" || scheduled[o.ID] || !served && o.MayBeSynced():
			s.mine = append(s.mine, o)
		default:
			s.others = append(s.others, o)
		}
	}
	s.addUnlisted(briefly, call, slices.DeleteFunc(combined, func(o upstream.Occurrence) bool { return listed[o.ID] || !within.holds(&o) }))
	sortOccurrences(s.mine)
	sortOccurrences(s.others)
	return s, nil
}

// addUnlisted takes what only the combined schedule has. That could be in any workspace, so the operator's
// rules have to allow them all.
func (s *schedule) addUnlisted(ctx context.Context, call *toolkit.Call, unlisted []upstream.Occurrence) {
	if len(unlisted) == 0 {
		return
	}
	workspaces, err := call.Coline.Workspaces().Read(ctx) // a cached copy could lack one that has rules
	for _, workspace := range workspaces {
		err = cmp.Or(err, call.Allowed(ctx, upstream.List.On(upstream.KindEvent), workspace.Slug))
	}
	if err != nil {
		s.gaps.leaveOut("Events whose workspace is not known are left out.")
		return
	}
	s.mine = append(s.mine, unlisted...)
}

func (s *schedule) readWorkspaces(ctx, briefly context.Context, call *toolkit.Call, named string, start, end time.Time) (visible []upstream.Occurrence, err error) {
	slugs := []string{named}
	all, err := call.Coline.Workspaces().Recent(briefly)
	if err != nil {
		s.gaps.leaveOut("The person may also have events in other workspaces, which could not be listed. %s", toolkit.Explain(err).Message)
	}
	for _, workspace := range all {
		if workspace.Slug != named && workspace.ID != named {
			slugs = append(slugs, workspace.Slug)
		}
	}
	for i, answer := range fanout.Each(slugs, func(slug string) ([]upstream.Occurrence, error) {
		if slug == named {
			return call.Coline.Occurrences(ctx, slug, start, end)
		}
		return call.Coline.Occurrences(briefly, slug, start, end)
	}) {
		switch err := answer.Err; {
		case err == nil:
			visible = append(visible, answer.Result...)
		case slugs[i] == named:
			return nil, err
		case toolkit.Forbidden(err):
			s.gaps.withhold("Events in "+slugs[i], err)
		case isLasting(err):
			s.gaps.Note.Add("The calendar of the workspace %s is closed to this person.", slugs[i])
		default:
			s.gaps.leaveOut("The person may also have events in the workspace %s, which could not be read. %s", slugs[i], toolkit.Explain(err).Message)
		}
	}
	return visible, nil
}

func sortOccurrences(occurrences []upstream.Occurrence) {
	slices.SortFunc(occurrences, func(a, b upstream.Occurrence) int { return positionOf(&a).compare(positionOf(&b)) })
}

// span is a stretch of time, without its end.
type span struct {
	start, end time.Time
}

// spanOf places an all-day event by its dates, as a person in that zone sees it.
func spanOf(event *upstream.EventBasics, zone *time.Location) span {
	start, end := timesOf(event).in(zone).moments()
	return span{start, end}
}

func (s span) overlaps(other span) bool {
	return s.start.Before(other.end) && other.start.Before(s.end)
}
