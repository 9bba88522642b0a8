package events

import (
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/text/when"
)

const (
	// A write whose outcome is still unknown after writeTimeout has long been made or lost.
	writeTimeout = 10 * time.Minute
	// noteLife is for the note of a task that no list shows again.
	noteLife = 7 * 24 * time.Hour
)

// plan keeps a watch's sources, hints and notes in line with its subscriptions and with what visits find.
// It does no reading, and collects in unsaved what has to be stored.
type plan struct {
	*eventstore.Watch
	shared   eventstore.Shared
	personID string
	began    time.Time
	unsaved  eventstore.Advance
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

func interestOf(sub *eventstore.Subscription, source watch.Source) watch.Interest {
	if !wants(sub, source) {
		return watch.NoInterest
	}
	return watch.Named(sub.Event).InterestIn(source)
}

// need is what the subscriptions together want of a source.
type need struct {
	interest watch.Interest
	// since is when the oldest of them began, and serial that of the newest.
	since  time.Time
	serial int64
	// pinned means that one begins at the source, which is then needed whatever a directory says.
	pinned bool
}

func (p *plan) need(source watch.Source) (n need) {
	for _, sub := range slices.Backward(p.Subscriptions) {
		if interest := interestOf(sub, source); interest != watch.NoInterest {
			n.interest, n.since, n.serial = max(n.interest, interest), sub.Since, max(n.serial, sub.Serial)
			n.pinned = n.pinned || sub.Source != "" || !source.IsShared()
		}
	}
	return n
}

// from is the moment before which nothing in a source is news.
func (p *plan) from(source watch.Source) time.Time {
	if progress := p.Plan[source]; source.IsShared() && progress != nil {
		return when.Latest(progress.From, p.need(source).since)
	}
	return p.need(source).since
}

// awaitsBaseline reports whether a subscription has begun since a source was last read, and needs it read.
func (p *plan) awaitsBaseline(source watch.Source, n need) bool {
	return n.serial > p.Plan[source].Covers && (source.NeedsBaseline() || source.IsDirectory())
}

// unwanted reports whether a source should leave the plan.
func (p *plan) unwanted(source watch.Source) bool {
	n, progress := p.need(source), p.Plan[source]
	return n.interest == watch.NoInterest || progress.Hidden && progress.Unlisted && !n.pinned
}

// membership is the interest under which the watch should be in a source's audience.
func (p *plan) membership(source watch.Source) watch.Interest {
	if !source.IsShared() || p.Plan[source].Hidden {
		return watch.NoInterest
	}
	return p.need(source).interest
}

// edit returns a source's progress, which will be stored.
func (p *plan) edit(source watch.Source) *watch.Progress {
	if !slices.Contains(p.unsaved.Sources, source) {
		p.unsaved.Sources = append(p.unsaved.Sources, source)
	}
	return p.Plan[source]
}

func (p *plan) setHint(id string, hint watch.Hint) {
	p.Hints[id], p.unsaved.Hints = hint, append(p.unsaved.Hints, id)
}

func (p *plan) dropHints(drop func(watch.Hint) bool) {
	for id, hint := range p.Hints {
		if drop(hint) {
			delete(p.Hints, id)
			p.unsaved.Hints = append(p.unsaved.Hints, id)
		}
	}
}

func (p *plan) hintsOn(source watch.Source) (hints []watch.Hint) {
	for _, hint := range p.Hints {
		if hint.Source == source {
			hints = append(hints, hint)
		}
	}
	slices.SortFunc(hints, func(a, b watch.Hint) int { return a.Queued.Compare(b.Queued) })
	return hints
}

// tidy adds the sources at which subscriptions begin, and drops the hints and notes that serve none.
func (p *plan) tidy() {
	for _, sub := range p.Subscriptions {
		for _, source := range startingPoints(sub) {
			if p.Plan[source] == nil {
				p.Plan[source] = &watch.Progress{}
				p.edit(source)
			}
		}
	}
	if len(p.hintsOn(watch.Boards)) > 0 { // a task that may be on any board: each is polled by whose turn it is
		for source, progress := range p.Plan {
			if source.Root() == watch.Boards && p.shared.Polls[source].MyTurn && !progress.ReadSoon {
				p.edit(source).ReadSoon = true
			}
		}
	}
	p.dropHints(func(hint watch.Hint) bool { return !p.isUseful(hint) })
	for id, note := range p.Notes {
		if age := p.began.Sub(note.Begun); age > noteLife || p.Plan[note.Source] == nil && age > writeTimeout {
			p.unsaved.Notes = append(p.unsaved.Notes, id)
		}
	}
}

// isUseful reports whether acting on a hint could find an event, for this watch or for those it scouts for.
func (p *plan) isUseful(hint watch.Hint) bool {
	source, named := hint.Source, hint.Names(p.personID)
	switch source {
	case watch.Boards:
		return false
	case watch.Channels: // a message that may be in any conversation
		return hint.Target() != "" && slices.ContainsFunc(p.Subscriptions, func(sub *eventstore.Subscription) bool { return startingPoints(sub)[0].HoldsMessages() })
	}
	interest, progress := p.need(source).interest, p.Plan[source]
	switch {
	case interest == watch.NoInterest, hint.People != nil && !named && !hint.Matches(interest):
		return false
	case hint.People != nil && source.HoldsMessages() && !hint.At.IsZero() && hint.At.Before(p.from(source)):
		return false
	case progress == nil: // its directory must be read, unless that has been since the source was made
		directory := p.Plan[source.Root()]
		return directory != nil && (named || hint.Existed.IsZero() || !directory.Visited.After(hint.Existed))
	}
	return !progress.Hidden || named || p.need(source).pinned
}

// pushed reports whether webhooks are trusted to bring every kind of change in a source.
func (p *plan) pushed(source watch.Source) bool {
	trusted := func(created bool) bool {
		return p.shared.Webhooks[watch.KindOfChange(source, p.Plan[source].Listing, created)].Trusted(p.began)
	}
	return source != watch.Calendar && trusted(true) && trusted(false)
}

// sources describes the plan to the scheduler.
func (p *plan) sources(held, served func(watch.Source) bool) []schedule.Source {
	hinted := map[watch.Source]time.Time{}
	for _, hint := range p.Hints {
		source := hint.Source
		if p.Plan[source] == nil {
			source = source.Root()
		} else if source.IsDirectory() || !p.Plan[source].Failing[hint.Target()].Since.IsZero() {
			continue // it waits to be placed, or for its retry
		}
		if queued := when.Latest(hint.Queued, p.need(source).since); hinted[source].IsZero() || queued.Before(hinted[source]) {
			hinted[source] = queued
		}
	}
	sources := make([]schedule.Source, 0, len(p.Plan))
	for source, progress := range p.Plan {
		n := p.need(source)
		sources = append(sources, schedule.Source{
			Name: source, Progress: progress, Poll: p.shared.Polls[source], Interest: n.interest, Since: n.since, Hinted: hinted[source],
			Baseline: p.awaitsBaseline(source, n), Pinned: n.pinned, Pushed: p.pushed(source), Held: held(source), Unserved: !served(source),
		})
	}
	return sources
}

// recordResult notes what a visit found, however it ended.
func (p *plan) recordResult(source watch.Source, result *watch.Result, ended time.Time) {
	progress := p.edit(source)
	progress.KeepEvidence()
	progress.Failing, progress.Latest = result.Failing, when.Latest(progress.Latest, result.Latest)
	if progress.Active = when.Latest(progress.Active, result.Latest); len(result.Changes) > 0 {
		progress.Active = p.began
	}
	if result.OwnRead {
		progress.OwnRead, progress.OwnCut = p.began, result.OwnCut
	}
	if result.Lost {
		progress.Lost = p.began
	}
	if result.Started {
		progress.Moved = time.Time{}
	}
	if result.Finished {
		progress.Visited, progress.Covers, progress.Extent = p.began, p.need(source).serial, result.Extent
		progress.Hidden, progress.ReadSoon, progress.Tried = false, false, time.Time{}
	} else if result.Started {
		progress.ReadSoon, progress.Cost = true, max(progress.Cost, result.Cost)
	}
	if !source.IsDirectory() {
		p.dropHints(func(hint watch.Hint) bool {
			return hint.Source == source && !slices.Contains(result.Unread, hint.Target()) && (hint.Target() != "" || result.Started)
		})
	} else if result.Finished {
		p.recordDirectory(source, result.Listed, ended)
	}
	for id, note := range p.Notes {
		used := result.Compared[note.Item]
		if result.Compared == nil {
			used = result.Finished && !slices.Contains(result.Unread, note.Item) && result.Failing[note.Item].Since.IsZero()
		}
		if note.Source == source && used && (note.Applied || p.began.Sub(note.Begun) > writeTimeout) {
			p.unsaved.Notes = append(p.unsaved.Notes, id)
		}
	}
}

// recordDirectory adds the sources that a directory lists. One that it no longer lists is visited until
// Coline hides it, so that a list with a gap loses nothing.
func (p *plan) recordDirectory(directory watch.Source, listed map[watch.Source]watch.Listing, read time.Time) {
	for source, listing := range listed {
		if p.Plan[source] == nil {
			// What it held before the person could see it is no news to them.
			p.Plan[source] = &watch.Progress{From: p.Plan[directory].From, Unlisted: true}
		}
		progress := p.Plan[source]
		if p.stampIsNews(source, listing) {
			progress.Moved = read
		}
		if progress.Unlisted || progress.Private != listing.Private || !progress.Stamp.Equal(listing.Stamp) {
			p.edit(source).KeepEvidence()
			progress.Listing, progress.Unlisted = listing, false
		}
	}
	for source, progress := range p.Plan {
		if _, named := listed[source]; !named && source.IsShared() && source.Root() == directory && !progress.Unlisted {
			p.edit(source).Unlisted, progress.ReadSoon = true, true
		}
	}
	p.dropHints(func(hint watch.Hint) bool {
		return hint.Source.Root() == directory && hint.Source.IsShared() && p.Plan[hint.Source] == nil
	})
	p.Plan[directory].From = p.began.Add(-schedule.ClockSlack)
}

// stampIsNews reports whether a directory shows a change to a source that nothing else has.
func (p *plan) stampIsNews(source watch.Source, listing watch.Listing) bool {
	progress := p.Plan[source]
	moved := !progress.Stamp.IsZero() && listing.Stamp.After(progress.Stamp) && !listing.Stamp.Equal(progress.Latest)
	pushed := p.pushed(source) && !p.shared.Webhooks[watch.KindOfChange(source, listing, true)].Lack(listing.Stamp)
	return moved && !pushed
}

// recordHidden notes that Coline would not show a source.
func (p *plan) recordHidden(source watch.Source) {
	progress := p.edit(source)
	// One refusal may be a slip, and must not cost what happened before it.
	if progress.Hidden || progress.Covers == 0 {
		progress.From = p.began.Add(-schedule.ClockSlack)
	}
	progress.Visited, progress.Fault, progress.Hidden, progress.ReadSoon = p.began, "", true, false
	p.dropHints(func(hint watch.Hint) bool {
		return hint.Source == source || hint.Source.Root() == source && p.Plan[hint.Source] == nil
	})
}
