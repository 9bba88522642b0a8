package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/upstream"
)

// Lane is a kind of read that has its own part of the budget.
type Lane int

// The lanes, the most pressing first.
const (
	Hints Lane = iota
	Polls
	Threads
)

// Allowance bounds a lane's reads in any minute.
type Allowance struct {
	// The lane may read while all lanes together are under Ceiling, and up to the whole budget while it has
	// had less than Floor. It never has more than Most.
	Ceiling, Floor, Most int
	// Burst is the most in a third of a minute. Reads that are spread out free their places evenly, so that a
	// sudden run of hints does not have to wait.
	Burst int
}

// Allowance keeps three tenths of the budget free for hints, and a little for each other lane.
func (l Lane) Allowance(budget int) Allowance {
	routine, pollFloor, threadFloor := budget-budget*3/10, max(budget/10, 1), max(budget/25, 1)
	switch l {
	case Polls:
		return Allowance{Ceiling: routine, Floor: pollFloor, Most: routine, Burst: max(routine*3/7, 15)}
	case Threads:
		return Allowance{Ceiling: routine, Floor: threadFloor, Most: budget / 5, Burst: budget}
	default:
		return Allowance{Ceiling: budget, Most: budget - pollFloor - threadFloor, Burst: budget}
	}
}

const (
	// slowdown is how many intervals pass, at least, between the polls of a source that is only reconciled.
	slowdown = 10
	// reconcileReads is what a person spends on such sources in an interval.
	reconcileReads = 0.75
	// fullness leaves room for reads that were not foreseen, which would otherwise hold up all polls.
	fullness = 0.9
	// listSaves is how many reads in an interval a directory must spare before it is read in each.
	listSaves = 4
	// clockSlack allows for Coline's clock being a little off the gateway's.
	clockSlack = 5 * time.Second
)

// timing is how often a source is polled, and how soon a change in it is noticed.
type timing struct {
	poll, notice time.Duration
	// reconciled means that polls are not how its changes are noticed.
	reconciled bool
	// reliedOn means that it is a directory, and is how changes in its sources are noticed.
	reliedOn bool
}

// demand is a source's claim on a budget.
type demand struct {
	source watch.Source
	// reads is the watch's share of one poll. base is the shortest period, in intervals.
	reads, base, weight float64
}

func (w Watch) periods() map[watch.Source]timing {
	var polled, reconciled []demand
	tracked, threads := map[watch.Source]bool{}, false
	for _, s := range w.Sources {
		if s.Name.IsDirectory() {
			base := w.directoryPeriod(s)
			tracked[s.Name] = base == 1 && w.showsChanges(s)
			polled = append(polled, demand{s.Name, 1, base, w.weight(s)})
		}
	}
	for _, s := range w.Sources {
		d := demand{s.Name, float64(max(s.Cost, 1)) / float64(max(s.Poll.Readers, 1)), 1, w.weight(s)}
		switch {
		case s.Name.IsDirectory(), s.Hidden:
		case s.Pushed, tracked[s.Name.Root()] && !s.Unlisted:
			if d.base = slowdown; s.Pushed && s.Name.HoldsMessages() {
				d.reads *= 2 // a thread is read too
			}
			reconciled = append(reconciled, d)
		default:
			polled = append(polled, d)
		}
		threads = threads || !s.Poll.ThreadsDue.IsZero() && !s.Pushed
	}

	polls := Polls.Allowance(w.Budget)
	spare := polls.Ceiling - w.HintReads
	if threads {
		spare -= min(Threads.Allowance(w.Budget).Most, spare/4)
	}
	timings := make(map[watch.Source]timing, len(w.Sources))
	for source, period := range share(polled, fullness*float64(max(spare, polls.Floor))*w.Interval.Minutes()) {
		period := time.Duration(period * float64(w.Interval))
		timings[source] = timing{poll: period, notice: period, reliedOn: tracked[source]}
	}
	for source, period := range share(reconciled, reconcileReads) {
		timings[source] = timing{poll: time.Duration(period * float64(w.Interval)), notice: timings[source.Root()].poll, reconciled: true}
	}
	return timings
}

// share gives each demand a period, in intervals, so that together they make at most capacity reads in one.
// Where that takes stretching, rates are in proportion to weights, and none is above its base.
func share(demands []demand, capacity float64) map[watch.Source]float64 {
	slices.SortFunc(demands, func(a, b demand) int { return cmp.Compare(b.weight, a.weight) })
	var weighted float64
	for _, d := range demands {
		weighted += d.reads / d.base * d.weight
	}
	periods := make(map[watch.Source]float64, len(demands))
	for _, d := range demands {
		stretch := max(weighted/capacity/d.weight, 1)
		periods[d.source] = d.base * stretch
		capacity, weighted = capacity-d.reads/d.base/stretch, weighted-d.reads/d.base*d.weight
	}
	return periods
}

// weight puts DMs first, then channels, where mentions are, and whatever was lately active.
func (w Watch) weight(s Source) float64 {
	weight := 4.0
	switch {
	case s.Name == watch.DMs:
		return 32
	case s.Name.IsDirectory():
		return 16
	case s.Name.Root() == watch.Channels:
		weight = 2
	case s.Name.Root() == watch.Boards:
		weight = 1
	}
	switch quiet := w.Now.Sub(s.Active); {
	case quiet < 15*time.Minute:
		return 4 * weight
	case quiet < 24*time.Hour:
		return 2 * weight
	}
	return weight
}

// directoryPeriod is in intervals. Only a person's own list shows a new DM. A new channel or board is
// announced by whoever finds it, so the more people watch, the less often each must look.
func (w Watch) directoryPeriod(directory Source) float64 {
	readers, saves := 1, 0.0
	for _, s := range w.Sources {
		if s.Name.IsShared() && s.Name.Root() == directory.Name && !s.Hidden {
			readers = max(readers, s.Poll.Readers)
			if !s.Pushed {
				saves += 1 / float64(max(s.Poll.Readers, 1))
			}
		}
	}
	switch {
	case saves >= listSaves && w.showsChanges(directory):
		return 1
	case directory.Pushed:
		return slowdown
	case directory.Name == watch.DMs:
		return 1
	}
	return float64(min(readers, slowdown))
}

// showsChanges reports whether a directory has been seen to give a conversation the time of its last
// message, and never to lag behind one.
func (w Watch) showsChanges(directory Source) (shows bool) {
	if !directory.Name.HoldsMessages() || directory.Fault != "" || directory.Hidden {
		return false
	}
	for _, s := range w.Sources {
		if !s.Name.IsShared() || s.Name.Root() != directory.Name || s.Latest.IsZero() || s.Unlisted {
			continue
		}
		evidence := upstream.StampOf(s.Created, s.Stamp, upstream.Message{CreatedAt: s.Latest})
		if evidence == upstream.StampsLag && directory.Visited.Sub(s.Latest) > clockSlack {
			return false
		}
		shows = shows || evidence == upstream.StampsFollow
	}
	return shows
}
