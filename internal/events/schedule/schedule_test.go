package schedule

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/watch"
)

const interval = 30 * time.Second

var start = time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)

// watching has sources that were all just read, by each of their readers.
func watching(readers int, counts map[string]int) Watch {
	w := Watch{ID: "me", Now: start, Interval: interval, Budget: 50, ListsShowReplies: true, DirectoriesShowReplies: true}
	add := func(name string, readers int) {
		w.Sources = append(w.Sources, Source{
			Name: watch.Source(name), Progress: &watch.Progress{Visited: start, Covers: 1}, Since: start, Interest: watch.AllChanges, Poll: Poll{Readers: readers, MyTurn: readers == 1},
		})
	}
	for _, kind := range []string{"dm", "channel", "board"} {
		for i := range counts[kind] {
			add(fmt.Sprint(kind, ":", i), readers)
		}
		if counts[kind] > 0 {
			add(kind+"s", 0)
		}
	}
	return w
}

func (w Watch) source(name watch.Source) *Source {
	return &w.Sources[slices.IndexFunc(w.Sources, func(s Source) bool { return s.Name == name })]
}

func (w Watch) due() (jobs []Job) {
	return slices.DeleteFunc(Plan(w), func(job Job) bool { return job.Due.After(w.Now) })
}

func (w Watch) status() Status {
	return Assess(w)(func(watch.Source) watch.Interest { return watch.AllChanges }, 1)
}

// run polls second by second within the budget, and counts each source's polls and all reads.
func (w Watch) run(d time.Duration) (polls map[watch.Source]int, reads int) {
	polls = map[watch.Source]int{}
	var spent []time.Time
	for ; w.Now.Sub(start) < d; w.Now = w.Now.Add(5 * time.Second) {
		spent = slices.DeleteFunc(spent, func(at time.Time) bool { return w.Now.Sub(at) >= time.Minute })
		for _, job := range w.due() {
			s := w.source(job.Source)
			if len(spent) >= Polls.Allowance(w.Budget).Most {
				break
			}
			for range max(s.Cost, 1) + job.Threads {
				spent, reads = append(spent, w.Now), reads+1
			}
			s.Visited = w.Now
			polls[job.Source]++
		}
	}
	return polls, reads
}

func TestFewSourcesArePolledEveryInterval(t *testing.T) {
	w := watching(1, map[string]int{"board": 5})
	polls, _ := w.run(10*time.Minute + time.Second)
	for _, s := range w.Sources {
		if polls[s.Name] != 20 {
			t.Errorf("%s was polled %d times", s.Name, polls[s.Name])
		}
	}
}

func TestTooManySourcesShareTheBudgetAndTheStatusSaysHow(t *testing.T) {
	w := watching(1, map[string]int{"dm": 30, "channel": 40, "board": 30})
	w.source("board:0").Cost = 55
	w.source("channel:0").Active = start.Add(24 * time.Hour) // it stays active
	promised := w.status()
	polls, reads := w.run(2 * time.Hour)
	if perMinute := reads / 120; perMinute < 30 || perMinute > 36 {
		t.Errorf("%d reads a minute", perMinute)
	}
	order := []watch.Source{watch.DMs, "channel:0", "dm:1", "channel:1", "board:1"}
	if !slices.IsSortedFunc(order, func(a, b watch.Source) int { return polls[b] - polls[a] }) {
		t.Errorf("polls: %v", polls)
	}
	for _, s := range w.Sources {
		if gap := 2 * time.Hour / time.Duration(polls[s.Name]+1); gap > promised.Delay {
			t.Errorf("%s is polled every %v, but the status is %+v", s.Name, gap, promised)
		}
	}
}

func TestSharesFillTheCapacityAndNoMore(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var demands []demand
		var wanted, given float64
		for range 1 + chance.IntN(40) {
			d := demand{new(time.Duration), 0.01 + 5*chance.Float64(), float64(1 + chance.IntN(10)), float64(int(1) << chance.IntN(6))}
			demands, wanted = append(demands, d), wanted+d.reads/d.base
		}
		capacity := 0.1 + 30*chance.Float64()
		share(demands, capacity, time.Hour)
		for _, d := range demands {
			if given += d.reads / d.period.Hours(); d.period.Hours() < d.base {
				t.Fatalf("%+v has the period %v", d, *d.period)
			}
		}
		if math.Abs(given-min(wanted, capacity)) > 1e-6 {
			t.Fatalf("%v reads, of %v wanted and %v possible", given, wanted, capacity)
		}
	}
}

func TestASharedSourceIsLeftToWhoseTurnItIsUntilOverdue(t *testing.T) {
	w := watching(20, map[string]int{"board": 30})
	w.source("board:7").Poll.MyTurn = true
	if w.Now = start.Add(interval); len(w.due()) != 1 || w.due()[0].Source != "board:7" {
		t.Errorf("due after an interval: %+v", w.due())
	}
	if status := w.status(); status.Degraded != "" {
		t.Errorf("status: %+v", status)
	}
	if w.Now = start.Add(interval + 10*time.Second); len(w.due()) < 2 || len(w.due()) > 10 {
		t.Errorf("%d are due soon after", len(w.due()))
	}
	if w.Now = start.Add(5 * interval); len(w.due()) != 31 || w.status().Delay != 3*time.Minute {
		t.Errorf("%d are due long after, with the status %+v", len(w.due()), w.status())
	}
}

func TestWebhooksLeaveOnlyASlowReconciliation(t *testing.T) {
	w := watching(1, map[string]int{"dm": 50, "channel": 50, "board": 30})
	for i := range w.Sources {
		w.Sources[i].Pushed = true
	}
	polls, reads := w.run(8 * time.Hour)
	if reads > 4*8*60 || len(polls) != len(w.Sources) || w.status().Degraded != "" {
		t.Errorf("%d reads of %d sources, with the status %+v", reads, len(polls), w.status())
	}
}

func TestADirectoryIsReliedOnOnlyWhileItShowsEveryMessage(t *testing.T) {
	w := watching(1, map[string]int{"dm": 5})
	for name, c := range map[string]struct {
		stamps []time.Duration // before each DM's last message
		due    int
	}{
		"no evidence": {nil, 6}, "it follows": {[]time.Duration{0}, 1}, "a rename": {[]time.Duration{-time.Minute}, 6}, "one lags": {[]time.Duration{0, time.Minute}, 6},
	} {
		for i, s := range w.Sources {
			if s.Latest = (time.Time{}); i < len(c.stamps) {
				s.Latest = start.Add(-time.Hour)
				s.Stamp = s.Latest.Add(-c.stamps[i])
			}
		}
		if w.Now = start.Add(interval); len(w.due()) != c.due {
			t.Errorf("%s: %d are due", name, len(w.due()))
		}
	}
}

func TestADirectoryIsStillReliedOnBetweenAMessageAndItsReading(t *testing.T) {
	for name, change := range map[string]func(*Source){
		"the list has shown it": func(s *Source) { s.Stamp = start },
		"a hint has shown it":   func(s *Source) { s.Latest = start },
	} {
		w := watching(1, map[string]int{"dm": 5})
		s := w.source("dm:0")
		s.Stamp, s.Latest = start.Add(-time.Hour), start.Add(-time.Hour)
		s.KeepEvidence()
		change(s)
		if w.Now = start.Add(interval); len(w.due()) != 1 {
			t.Errorf("%s: %d are due, want only the list", name, len(w.due()))
		}
	}
}

func TestHintsComeFirstAndSlowPollingDown(t *testing.T) {
	w := watching(1, map[string]int{"board": 15})
	w.source("board:9").Hinted, w.Now = start, start.Add(interval)
	if first := w.due()[0]; first.Source != "board:9" || first.Lane != Hints || w.status().Degraded != "" {
		t.Errorf("first job: %+v", first)
	}
	if w.HintReads = 30; !strings.Contains(w.status().Degraded, "for tasks") {
		t.Errorf("status: %+v", w.status())
	}
}

// The holder of a turn may rely on a directory, or have no budget, and then does not poll.
func TestSomeoneStepsInWithinTwoIntervalsButSeldomSeveral(t *testing.T) {
	for _, readers := range []int{2, 20, 2000} {
		w := watching(readers, map[string]int{"channel": 1})
		var waits []time.Duration
		for i := range readers {
			w.ID = fmt.Sprint("watch ", i)
			waits = append(waits, w.standby(*w.source("channel:0"), interval))
		}
		slices.Sort(waits)
		together := slices.IndexFunc(waits, func(wait time.Duration) bool { return wait > waits[0]+time.Second })
		if waits[0] < interval/6 || waits[readers-1] >= interval || together > 5 {
			t.Errorf("of %d readers %d step in together; they wait from %v to %v", readers, together, waits[0], waits[readers-1])
		}
	}
}

func TestAMovedStampIsReadByOneOfItsAudience(t *testing.T) {
	seen := start.Add(10 * time.Second)
	for name, c := range map[string]struct {
		poll Poll
		now  time.Time
		due  int
	}{
		"whose turn it is":    {Poll{MyTurn: true}, seen, 1},
		"another":             {Poll{}, seen, 0},
		"another, in the end": {Poll{}, seen.Add(interval * 5 / 6), 1},
		"once it is read":     {Poll{MyTurn: true, At: seen.Add(time.Millisecond)}, seen.Add(time.Second), 0},
	} {
		w := watching(20, map[string]int{"channel": 1})
		s := w.source("channel:0")
		s.Stamp, s.Moved, s.Poll, w.Now = seen.Add(-time.Second), seen, c.poll, c.now
		s.Poll.Readers = 20
		if due := slices.DeleteFunc(w.due(), func(job Job) bool { return job.Lane != Hints }); len(due) != c.due {
			t.Errorf("%s: %+v", name, due)
		}
	}
}

func TestOwnTasksPastTheCapAreListedInTimeOrTheBoardIsNamed(t *testing.T) {
	for readers, want := range map[int]string{1: "", 20: "", 40: "", 200: "The expected delay is up to 5m0s for board:0."} {
		w := watching(readers, map[string]int{"board": 1})
		s := w.source("board:0")
		s.Cut, s.Poll.Partial, s.Cost, s.OwnRead = true, true, 5, start
		if got := Assess(w)(func(watch.Source) watch.Interest { return watch.OwnItems }, 1).Degraded; got != want {
			t.Errorf("assignments among %d: %q", readers, got)
		}
		if got := w.status().Degraded; !strings.Contains(got, "only part of board:0.") {
			t.Errorf("all changes among %d: %q", readers, got)
		}
	}
}

func TestRecipients(t *testing.T) {
	audience := Audience{Outsiders: []string{"new"}, Members: []Member{
		{"all", watch.AllChanges, true}, {"creations", watch.NewItems, true}, {"unproven", watch.OwnItems, false},
	}}
	for i := range 100 {
		audience.Members = append(audience.Members, Member{fmt.Sprint("own", i), watch.OwnItems, true})
	}
	recipients := func(hint watch.Hint) []string { return audience.Recipients(hint, func(id string) string { return id }) }
	for want, hint := range map[string]watch.Hint{
		"all new":                {People: []string{}},
		"all creations new own7": {People: []string{"own7", "own7"}, Created: true},
		"new stranger":           {People: []string{"stranger", "all"}, Actor: "all"},
		"own1":                   {People: []string{"own1"}, Private: true},
	} {
		if got := strings.Join(recipients(hint), " "); got != want {
			t.Errorf("%+v goes to %s", hint, got)
		}
	}
	if got := recipients(watch.Hint{Created: true}); len(got) != 4+scouts {
		t.Errorf("a hint that names nobody goes to %v", got)
	}
}

func TestWebhooksAreTrustedUntilOneFailsToCome(t *testing.T) {
	for want, all := range map[bool][]Webhooks{
		true:  {{Heard: start.Add(-24 * time.Hour)}, {Heard: start.Add(-time.Hour), Missed: start.Add(-time.Second)}},
		false: {{}, {Heard: start.Add(-time.Hour), Missed: start.Add(-time.Minute)}},
	} {
		for _, w := range all {
			if w.Trusted(start) != want {
				t.Errorf("%+v: trusted is not %t", w, want)
			}
		}
	}
}
