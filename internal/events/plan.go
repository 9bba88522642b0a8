package events

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/text/when"
)

const (
	// hiddenSlowdown spaces out the visits to a listed source that Coline will not show, such as a
	// channel that the person has not joined.
	hiddenSlowdown = 10
	// foreignFor is how long webhooks about a source that is not the person's are ignored.
	foreignFor = 10 * time.Minute
)

// plan decides, for one turn of a watch, which source to visit next. It does no reading itself.
type plan struct {
	*eventstore.Watch
	interval time.Duration
	began    time.Time

	// triggered holds the ids of each source's triggers.
	triggered map[watch.Source][]string
	// hurried sources are due now, on the routine budget.
	hurried, visited map[watch.Source]bool
	// Until these, urgent reads and routine ones have no budget.
	urgentBlocked, routineBlocked time.Time
	// pinned sources are needed whatever a directory says.
	pinned map[watch.Source]bool
	// crowded subscriptions have queues that their sources wait for.
	crowded []*eventstore.Subscription
}

func newPlan(w *eventstore.Watch, interval time.Duration, now time.Time) *plan {
	return &plan{
		Watch: w, interval: interval, began: now, triggered: map[watch.Source][]string{},
		hurried: map[watch.Source]bool{}, visited: map[watch.Source]bool{}, pinned: map[watch.Source]bool{},
	}
}

// startingPoints are the sources at which a subscription's watching begins.
func startingPoints(sub *eventstore.Subscription) []watch.Source {
	if sub.Source != "" {
		return []watch.Source{watch.Source(sub.Source)}
	}
	return watch.Named(sub.Event).Roots
}

func wants(sub *eventstore.Subscription, source watch.Source) bool {
	if sub.Source != "" {
		return watch.Source(sub.Source) == source
	}
	return slices.Contains(startingPoints(sub), source.Root())
}

// wanting lists the subscriptions that a source serves, oldest first.
func (p *plan) wanting(source watch.Source) (subs []*eventstore.Subscription) {
	for _, sub := range p.Subscriptions {
		if wants(sub, source) {
			subs = append(subs, sub)
		}
	}
	return subs
}

// foreign reports whether a source is kept only so that its triggers can be ignored.
func (p *plan) foreign(source watch.Source) bool {
	progress := p.Plan[source]
	return progress.Hidden && progress.Unlisted && !p.pinned[source]
}

// tidy brings the plan into line with the subscriptions, and sorts the triggers by source.
func (p *plan) tidy() (advance eventstore.Advance) {
	for _, sub := range p.Subscriptions {
		for _, source := range startingPoints(sub) {
			p.pinned[source] = true
			if p.Plan[source] == nil {
				p.Plan[source] = &watch.Progress{}
			}
		}
	}
	for source, progress := range p.Plan {
		if len(p.wanting(source)) == 0 || p.foreign(source) && p.began.Sub(progress.Visited) > foreignFor {
			delete(p.Plan, source)
			advance.Sources = append(advance.Sources, source)
		}
	}
	for id, trigger := range p.Triggers {
		switch source := trigger.Source; {
		case source == watch.Boards: // the task may be on any of them
			for planned := range p.Plan {
				p.hurried[planned] = p.hurried[planned] || planned.Root() == source
			}
			advance.Triggers = append(advance.Triggers, id)
		case source == watch.Channels, len(p.wanting(source)) == 0, p.Plan[source] != nil && p.foreign(source):
			advance.Triggers = append(advance.Triggers, id)
		default:
			p.triggered[source] = append(p.triggered[source], id)
			if p.Plan[source] == nil {
				p.hurried[source.Root()] = true
			}
		}
	}
	for id, note := range p.Notes {
		if (p.Plan[note.Source] == nil || p.foreign(note.Source)) && p.began.Sub(note.Begun) > writePatience {
			advance.Notes = append(advance.Notes, id)
		}
	}
	return advance
}

// urgent reports whether a source should be read without waiting for its time.
func (p *plan) urgent(source watch.Source) bool {
	progress := p.Plan[source]
	if progress.Fault != "" || progress.Hidden {
		return false
	}
	fresh := func(id string) bool { return progress.SetAside[p.Triggers[id].Item].Since.IsZero() }
	return slices.ContainsFunc(p.triggered[source], fresh) || p.awaitsBaseline(source)
}

// awaitsBaseline reports whether a subscription can tell no change in a source until that is next read.
func (p *plan) awaitsBaseline(source watch.Source) bool {
	return source.NeedsBaseline() && slices.ContainsFunc(p.Subscriptions, func(sub *eventstore.Subscription) bool {
		return sub.Serial > p.Plan[source].Covers && wants(sub, source)
	})
}

// due is when a source's next routine visit is.
func (p *plan) due(source watch.Source) time.Time {
	progress := p.Plan[source]
	switch {
	case progress.Visited.IsZero(), p.hurried[source] && progress.Fault == "" && !progress.Hidden:
		return p.began
	case progress.Hidden && !p.pinned[source] && len(p.triggered[source]) == 0:
		return progress.Visited.Add(hiddenSlowdown * p.interval)
	}
	return progress.Visited.Add(p.interval)
}

// claim grows while a source waits, and faster if it was lately active, so that none waits for ever.
func (p *plan) claim(source watch.Source) float64 {
	progress := p.Plan[source]
	waited := p.began.Sub(progress.Visited).Seconds() + 1
	switch quiet := p.began.Sub(progress.Active); {
	case p.hurried[source]:
		return math.MaxFloat32
	case quiet < 15*time.Minute:
		return 16 * waited
	case quiet < 24*time.Hour, source == source.Root():
		return 4 * waited
	}
	return waited
}

// pick returns "" when nothing more is to be visited in this turn.
func (p *plan) pick() (best watch.Source, urgent bool) {
	most := math.Inf(-1)
	for source := range p.Plan {
		if p.visited[source] || p.foreign(source) || p.waitsForRoom(source) {
			continue
		}
		isUrgent := p.urgentBlocked.IsZero() && p.urgent(source)
		if !isUrgent && (urgent || !p.routineBlocked.IsZero() || p.due(source).After(p.began)) {
			continue
		}
		if claim := p.claim(source); claim > most || isUrgent && !urgent {
			best, urgent, most = source, isUrgent, claim
		}
	}
	return best, urgent
}

// nextTurn is when a source is next due and has a budget, or a subscription expires.
func (p *plan) nextTurn() time.Time {
	var times []time.Time
	for _, sub := range p.Subscriptions {
		times = append(times, sub.Expires)
	}
	for source := range p.Plan {
		if p.foreign(source) {
			continue
		}
		if p.waitsForRoom(source) {
			times = append(times, p.began.Add(crowdingPause))
			continue
		}
		times = append(times, when.Latest(p.due(source), p.routineBlocked))
		if p.urgent(source) {
			times = append(times, when.Latest(p.began, p.urgentBlocked))
		}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// recordReading notes a visit that read all that it could.
func (p *plan) recordReading(v *watch.Visit, subs []*eventstore.Subscription, advance *eventstore.Advance) {
	progress := p.Plan[v.Source]
	progress.Visited, progress.Covers, progress.Fault, progress.Cut, progress.Hidden = p.began, subs[len(subs)-1].Serial, "", v.Cut, false
	progress.Active = when.Latest(progress.Active, v.Latest)
	if len(v.Changes) > 0 {
		progress.Active = p.began
	}
	delete(p.hurried, v.Source)
	for id, note := range p.Notes {
		unread := slices.Contains(v.Items, note.Item) || !v.SetAside[note.Item].Since.IsZero()
		if note.Source == v.Source && !unread && (note.Applied || p.began.Sub(note.Begun) > writePatience) {
			advance.Notes = append(advance.Notes, id)
		}
	}
	if v.Source == v.Source.Root() {
		p.recordDirectory(v.Source, v.Listed, advance)
		progress.From = p.began.Add(-clockSlack)
	}
}

// recordDirectory adds the sources that a directory lists. One that it no longer lists is visited until
// Coline hides it, so that a list with a gap loses nothing.
func (p *plan) recordDirectory(directory watch.Source, sources []watch.Source, advance *eventstore.Advance) {
	listed := make(map[watch.Source]bool, len(sources))
	for _, source := range sources {
		listed[source] = true
		if progress := p.Plan[source]; progress == nil || progress.Unlisted {
			if progress == nil || p.foreign(source) {
				// What it held before the person could see it is no news to them.
				p.Plan[source] = &watch.Progress{From: p.Plan[directory].From}
			}
			p.Plan[source].Unlisted = false
			advance.Sources = append(advance.Sources, source)
		}
	}
	for source := range p.triggered {
		if source.Root() == directory && p.Plan[source] == nil {
			p.Plan[source] = &watch.Progress{Visited: p.began, Hidden: true}
			p.spendTriggers(source, nil, advance)
		}
	}
	for source, progress := range p.Plan {
		if source != directory && source.Root() == directory && !listed[source] && !progress.Unlisted {
			progress.Unlisted = true
			advance.Sources = append(advance.Sources, source)
		}
	}
}

// recordHidden notes that Coline would not show a source.
func (p *plan) recordHidden(source watch.Source, advance *eventstore.Advance) {
	progress := p.Plan[source]
	// One refusal may be a slip, and must not cost what happened before it.
	if progress.Hidden || progress.Covers == 0 {
		progress.From = p.began.Add(-clockSlack)
	}
	progress.Visited, progress.Fault, progress.Hidden = p.began, "", true
	p.spendTriggers(source, nil, advance)
}

// spendTriggers drops a source's triggers, but for those of the items that are left to look up.
func (p *plan) spendTriggers(source watch.Source, left []string, advance *eventstore.Advance) {
	p.triggered[source] = slices.DeleteFunc(p.triggered[source], func(id string) bool {
		spent := !slices.Contains(left, p.Triggers[id].Item)
		if spent {
			advance.Triggers = append(advance.Triggers, id)
		}
		return spent
	})
}

// degradation says why a subscription may be missing events, or is empty.
func (p *plan) degradation(sub *eventstore.Subscription) string {
	for _, source := range slices.Sorted(maps.Keys(p.Plan)) {
		switch progress := p.Plan[source]; {
		case !wants(sub, source):
		case progress.Fault != "":
			return "Coline could not be read (" + progress.Fault + "). Events will be late."
		case progress.Hidden && slices.Contains(startingPoints(sub), source):
			return "Coline no longer shows the subscriber what is watched."
		case source == watch.Calendar && sub.Serial > progress.Covers: // events have no times of change to go by
			return "The calendar has not been read yet. Changes before then will be missed."
		case progress.Hidden:
		case progress.Cut:
			return source.ExplainCut()
		case len(progress.SetAside) > 0:
			return "Coline fails to show some items of " + string(source) + ". Their events will be late."
		case p.waitsForRoom(source):
			return "A receiver is working through a backlog. Events will be late."
		}
	}
	return ""
}
