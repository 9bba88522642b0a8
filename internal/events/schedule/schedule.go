// Package schedule decides what a watch reads and when, who gets a hint, and what a subscriber is told of
// delays. It is pure: it reads no clock, store or network.
//
// A watch has three lanes of reads, so that none can starve another. Hints are acted on at once. Polls
// share what hints leave: each source has a period, which is the poll interval while the budget allows and
// is stretched, least for DMs and for what was lately active, when it does not. A source that several
// people can see is polled by each in turn, so it costs each of them only a share. A source whose changes
// arrive as webhooks, or show in its directory, is only reconciled, slowly. Threads have the third lane.
//
// Coline's task lists end at a cap, and have no cursor and no order to choose. Where a status is over it, only
// the filter by assignee is sure to find a task, so each person lists their own tasks on that board.
package schedule

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/text/when"
)

// Watch is all that is known of one person's watch on a workspace.
type Watch struct {
	ID       string
	Now      time.Time
	Interval time.Duration
	// Budget is the most reads in a minute, and HintReads how many of the last minute's went to hints.
	Budget, HintReads int
	// PollsResume is when polls have reads again, if they have run out.
	PollsResume time.Time
	// ListsShowReplies means that Coline has been seen to move a message's updatedAt with each reply, and
	// DirectoriesShowReplies to move its conversation's too.
	ListsShowReplies, DirectoriesShowReplies bool
	Sources                                  []Source
}

// Source is one of a watch's sources.
type Source struct {
	Name watch.Source
	*watch.Progress
	Poll     Poll
	Interest watch.Interest
	// Since is when the watch first had a subscription that wants it.
	Since time.Time
	// Hinted is when the oldest hint that waits for it was given, or zero.
	Hinted time.Time
	// Baseline means that a subscription can tell no change in it until it is next read.
	Baseline bool
	// Pinned means that a subscription names it, Pushed that webhooks bring all of its changes, and Held that
	// it must wait for a receiver.
	Pinned, Pushed, Held bool
	// Unserved means that Coline is known to lack its routes. It is tried now and then, to learn that they are back.
	Unserved bool
}

// Poll is how the shared polling of a source stands.
type Poll struct {
	// At is when anyone last polled it, and ThreadsDue when one of its threads next is due, if any is followed.
	At, ThreadsDue time.Time
	Readers        int
	// MyTurn means that this watch polls it next. Partial is what its last reader found.
	MyTurn, Partial bool
}

// Job is a visit to make.
type Job struct {
	Source watch.Source
	Lane   Lane
	Due    time.Time
	watch.Parts

	urgency float64
}

const (
	threadsPerJob = 4
	// The sweep reads one source with the person's own token in each sweepGap intervals, and tries one that
	// Coline has refused them in each hiddenGap.
	sweepGap, hiddenGap = 8, 2
)

// Plan lists each source's next jobs. Of those that are due, the first should be done first.
func Plan(w Watch) []Job {
	timings, list := w.timings(), watch.Parts{List: true}
	jobs := make([]Job, 0, 2*len(w.Sources))
	for _, s := range w.Sources {
		if s.Held {
			continue
		}
		period := timings[s.Name].poll
		poll := w.pollJob(s, period)
		if jobs = append(jobs, poll); s.Fault != "" {
			continue
		}
		if !s.Name.IsShared() && !s.Hidden && !s.Unserved {
			jobs = append(jobs, w.borrowing(poll, period)...)
		}
		// A directory stands before all that it lists, and the calendar has no times of change to go by.
		if first := s.Baseline && !s.Name.IsShared() && !s.Hidden; first || !s.Hinted.IsZero() {
			waited := w.Now.Sub(cmp.Or(s.Hinted, s.Since)) + time.Second
			jobs = append(jobs, Job{Source: s.Name, Lane: Hints, Due: w.Now, Parts: watch.Parts{List: first}, urgency: waited.Seconds() * w.weight(s)})
		}
		if s.hasMoved() {
			jobs = append(jobs, Job{Source: s.Name, Lane: Hints, Due: s.Moved.Add(w.standby(s, w.Interval)), Parts: list, urgency: w.weight(s)})
		}
		if period := timings[s.Name].own; period > 0 {
			due := when.Latest(s.OwnRead.Add(period), s.Since)
			own := Job{Source: s.Name, Lane: Polls, Due: due, Parts: watch.Parts{Own: true}, urgency: w.Now.Sub(due).Seconds() / period.Seconds()}
			jobs = append(append(jobs, own), w.borrowing(own, period)...)
		}
		if due := s.Poll.ThreadsDue; !due.IsZero() && !s.Pushed && !s.Hidden {
			due = due.Add(w.standby(s, w.Interval))
			waited := w.Now.Sub(due) + time.Second
			jobs = append(jobs, Job{Source: s.Name, Lane: Threads, Due: due, Parts: watch.Parts{Threads: threadsPerJob}, urgency: waited.Seconds() * w.weight(s)})
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int {
		return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(b.urgency, a.urgency), cmp.Compare(a.Source, b.Source))
	})
	return jobs
}

// borrowing lets a list that only the person can read use the lane of hints while polls have no reads, so
// that it does not wait long behind a large board.
func (w Watch) borrowing(poll Job, period time.Duration) []Job {
	if w.PollsResume.IsZero() || !w.mayBorrow(period) {
		return nil
	}
	return []Job{{Source: poll.Source, Lane: Hints, Due: poll.Due.Add(min(w.Interval/6, 2*w.Interval-period)), Parts: poll.Parts}}
}

func (w Watch) mayBorrow(period time.Duration) bool {
	return period <= 2*w.Interval
}

// pollJob's urgency is how many periods the source has waited, so that none waits for ever.
func (w Watch) pollJob(s Source, period time.Duration) Job {
	job := Job{Source: s.Name, Lane: Polls, Parts: watch.Parts{List: true}}
	if s.Pushed && s.Name.IsShared() && s.Name.HoldsMessages() && !s.Visited.IsZero() && !w.ListsShowReplies {
		job.Threads = 1 // nothing else would show that webhooks lack replies
	}
	tried := when.Latest(s.Visited, s.Tried)
	switch {
	case s.Unserved:
		job.Due = tried.Add(slowdown * w.Interval)
	case s.Fault != "":
		// While nobody can read it, its readers must not all keep trying.
		if period = w.Interval; !s.Poll.MyTurn && !s.Poll.At.After(tried) {
			period *= time.Duration(min(max(s.Poll.Readers, 1), slowdown))
		}
		job.Due = tried.Add(period)
	case s.Hidden:
		job.Due = tried.Add(period)
	case s.ReadSoon || s.Baseline || s.Visited.IsZero():
		job.Due, period = when.Latest(tried, s.Since), min(period, slowdown*w.Interval)
		if s.Baseline && s.Tried.IsZero() && s.Name.NeedsBaseline() {
			job.urgency = 1
		}
	case s.extentIsStale():
		job.Due, period = tried.Add(w.Interval), w.Interval
	default:
		job.Due = s.polled().Add(period + w.standby(s, period))
		if period > w.Interval && s.Name.IsShared() { // so that sources which were read together drift apart
			job.Due = job.Due.Add(-time.Duration(w.chance(s) * float64(min(period-w.Interval, period/5))))
		}
		if sweep := w.sweepDue(s, period); sweep.Before(job.Due) {
			job.Due = sweep
		}
		for _, retry := range s.Failing {
			if due := when.Latest(retry.Retry, tried.Add(w.Interval)); due.Before(job.Due) {
				job.Due = due
			}
		}
	}
	job.urgency += w.Now.Sub(job.Due).Seconds()/period.Seconds() + w.weight(s)/1000
	return job
}

// polled is when anyone last read the source's list.
func (s Source) polled() time.Time {
	return when.Latest(s.Poll.At, s.Visited)
}

// extentIsStale reports whether the person must read a source because another has found its extent changed. A
// status rests only on the person's own reads.
func (s Source) extentIsStale() bool {
	_, ownSuffices := s.ownList()
	return s.Poll.Partial != s.Partial() && s.Name.IsShared() && !s.Pushed && !ownSuffices
}

// hasMoved reports whether the source's directory has shown a change that nobody has read.
func (s Source) hasMoved() bool {
	return !s.Moved.IsZero() && !s.Hidden && !s.Poll.At.After(s.Moved) && s.polled().Sub(s.Stamp) <= ClockSlack
}

// standby is how long a watch leaves a due source to the one whose turn it is: from a sixth to five sixths of
// the period. Short ones are exponentially rare, so that about one watch steps in however many there are.
func (w Watch) standby(s Source, period time.Duration) time.Duration {
	if s.Poll.MyTurn || s.Poll.Readers < 2 {
		return 0
	}
	rank := max(1+math.Log(w.chance(s))/math.Log(float64(s.Poll.Readers)), 0)
	return time.Duration(float64(period) * (1 + 4*rank) / 6)
}

// sweepDue is when the person must read a source themselves, for what only they can see in it.
func (w Watch) sweepDue(s Source, period time.Duration) time.Time {
	round := max(period, time.Duration(max(len(w.Sources)*sweepGap, slowdown))*w.Interval)
	return s.Visited.Add(round + time.Duration(fraction(w.ID, s.Name, s.Visited)*float64(round/2)))
}

// chance is a number below 1 that stays the same until the source is next polled.
func (w Watch) chance(s Source) float64 {
	return fraction(w.ID, s.Name, s.polled())
}

func fraction(watchID string, source watch.Source, at time.Time) float64 {
	const prime = 65521
	sum := fnv.New64a()
	_, _ = sum.Write(binary.AppendVarint(append(append(make([]byte, 0, 128), watchID...), source...), at.UnixMicro())) // a hash takes any bytes
	return float64(sum.Sum64()%prime) / prime
}
