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
	// reconcileReads is what a person spends on such sources in an interval. A third of it goes to those that Coline
	// has refused them, if there are any.
	reconcileReads = 0.75
	// fullness leaves room for reads that were not foreseen, which would otherwise hold up all polls.
	fullness = 0.9
	// ownListsPerBoard in an interval keep a board's cost from growing with its audience.
	ownListsPerBoard = 20
	// Among crowd subscribers or more, what each must poll alone is most of Coline's load, and has crowdPeriod.
	crowd, crowdPeriod = 100, 1.75
	// ClockSlack allows for Coline's clock being a little off the gateway's.
	ClockSlack = 5 * time.Second
)

type timing struct {
	// poll is the period of a source's list, and own that of the person's own tasks in it, if they are listed.
	poll, own time.Duration
	// reconciled means that polls are not how its changes are noticed.
	reconciled bool
}

// demand is a list's claim on a budget.
type demand struct {
	// period receives the result.
	period *time.Duration
	// reads is the watch's share of one poll. base is the shortest period, in intervals.
	reads, base, weight float64
}

func (w Watch) timings() map[watch.Source]*timing {
	var polled, reconciled []demand
	tracked, readers, hidden, threads := map[watch.Source]bool{}, 1, 0, false
	for _, s := range w.Sources {
		if readers, threads = max(readers, s.Poll.Readers), threads || !s.Poll.ThreadsDue.IsZero() && !s.Pushed; s.Hidden {
			hidden++
		}
		if s.Name.IsDirectory() {
			tracked[s.Name] = w.isTracked(s)
		}
	}
	timings := make(map[watch.Source]*timing, len(w.Sources))
	for _, s := range w.Sources {
		t := &timing{}
		timings[s.Name] = t
		d := demand{&t.poll, float64(max(s.Cost, 1)) / float64(max(s.Poll.Readers, 1)), 1, w.weight(s)}
		ownPeriod, ownSuffices := s.ownList()
		switch {
		case s.Hidden:
			t.poll = time.Duration(s.hiddenPeriod(hidden)) * w.Interval
			continue
		case s.Name.IsDirectory():
			d.base = s.directoryPeriod(tracked[s.Name], readers)
		case !s.Name.IsShared() && readers >= crowd:
			d.base = crowdPeriod
		case s.Pushed, ownSuffices, tracked[s.Name.Root()] && !s.Unlisted:
			if d.base, t.reconciled = slowdown, true; s.Pushed && s.Name.HoldsMessages() {
				d.reads *= 2 // a thread may be read too
			}
		}
		if t.reconciled {
			reconciled = append(reconciled, d)
		} else {
			polled = append(polled, d)
		}
		if s.Pushed && s.Poll.Partial && ownPeriod > 0 {
			reconciled = append(reconciled, demand{&t.own, 1, slowdown, d.weight})
		} else if !s.Pushed && ownPeriod > 0 {
			if s.Poll.Readers > 1 { // others can step in for the rest, but not for this
				d.weight = 16
			}
			polled = append(polled, demand{&t.own, 1, ownPeriod, d.weight})
		}
	}

	polls, replies := Polls.Allowance(w.Budget), Threads.Allowance(w.Budget)
	spare := polls.Ceiling - w.HintReads
	if threads && w.ListsShowReplies {
		spare -= replies.Floor
	} else if threads {
		spare -= min(replies.Most, spare/4)
	}
	share(polled, fullness*float64(max(spare, polls.Floor))*w.Interval.Minutes(), w.Interval)
	share(reconciled, reconcileReads*(1-float64(min(hidden, 1))/3), w.Interval)
	return timings
}

// ownList gives the period, in intervals, of the list of the person's own tasks on a board, or zero if there
// is no call for one. It suffices if it finds all that the watch wants in time.
func (s Source) ownList() (period float64, suffices bool) {
	alone := s.Poll.Readers < 2
	switch period = 1; {
	case s.Name.Root() != watch.Boards, !s.Poll.Partial && (!alone || s.Cost < 2 || s.Interest > watch.OwnItems):
		return 0, false
	case !alone:
		period = min(max(float64(s.Poll.Readers)/ownListsPerBoard, 1.5), slowdown)
	}
	return period, s.Interest == watch.OwnItems && !s.OwnCut && period < 2
}

// hiddenPeriod is in intervals, for one of so many sources that Coline has refused the person.
func (s Source) hiddenPeriod(hidden int) int {
	switch {
	case s.Pinned:
		return 1
	case s.Covers > 0: // the refusal may have been a slip
		return slowdown
	case s.Pushed:
		return max(2*hidden*hiddenGap, slowdown)
	}
	return max(hidden*hiddenGap, slowdown)
}

// share gives each demand a period, so that together they make at most capacity reads in an interval.
// Where that takes stretching, rates are in proportion to weights, and none is above its base.
func share(demands []demand, capacity float64, interval time.Duration) {
	slices.SortFunc(demands, func(a, b demand) int { return cmp.Compare(b.weight, a.weight) })
	var weighted float64
	for _, d := range demands {
		weighted += d.reads / d.base * d.weight
	}
	for _, d := range demands {
		stretch := max(weighted/capacity/d.weight, 1)
		*d.period = time.Duration(d.base * stretch * float64(interval))
		capacity, weighted = capacity-d.reads/d.base/stretch, weighted-d.reads/d.base*d.weight
	}
}

// weight puts DMs first, then channels, where mentions are, and whatever was lately active.
func (w Watch) weight(s Source) float64 {
	weight := 4.0
	switch {
	case s.Name == watch.DMs:
		return 128
	case s.Name == watch.Channels:
		return 64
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

// directoryPeriod is in intervals. Only a person's own lists show what they have newly been let into, but a
// webhook from a new DM goes to everyone.
func (s Source) directoryPeriod(tracked bool, readers int) float64 {
	switch {
	case tracked:
		return 1
	case s.Name == watch.DMs && s.Pushed:
		return slowdown
	case s.Name == watch.DMs, readers == 1 && !s.Pushed:
		return 1
	}
	return 2
}

// isTracked reports whether a directory stands in for the polls of its conversations. That must save reads, and
// it must have been seen to give a conversation the time of its last message, and never to lag behind one.
// Where those polls are also how replies are found, it must have been seen to show replies.
func (w Watch) isTracked(directory Source) bool {
	if !directory.Name.HoldsMessages() || directory.Fault != "" || directory.Hidden || w.ListsShowReplies && !w.DirectoriesShowReplies {
		return false
	}
	follows, saves := false, 0.0
	for _, s := range w.Sources {
		if !s.Name.IsShared() || s.Name.Root() != directory.Name || s.Unlisted || s.Hidden {
			continue
		}
		if !s.Pushed {
			saves += 1 / float64(max(s.Poll.Readers, 1))
		}
		evidence := s.StampEvidence()
		if evidence == upstream.StampsLag && directory.Visited.Sub(s.Latest) > ClockSlack {
			return false
		}
		follows = follows || s.StampFollowed || evidence == upstream.StampsFollow
	}
	// The list of DMs is read in each interval anyway.
	return follows && (saves > 1 || saves > 0 && directory.Name == watch.DMs)
}
