package integration

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

var (
	simulatedTime = flag.Duration("simulate", 8*time.Hour, "how much of a working day BenchmarkAWorkingDay simulates")
	simulatedSeed = flag.Uint64("simulate-seed", 1, "the seed of the simulated workspace and of what happens in it")
)

// scenario is a large workspace with default settings and Coline's own limits, and how busy it is.
type scenario struct {
	// The subscribers are Ada and then the generated members. The named people but Ada never subscribe.
	members, subscribers int
	events               []string
	// With webhooks Coline's app is installed. With viaGateway everyone writes through tools.
	webhooks, viaGateway bool
	// With unkind Coline's lists show neither new messages nor replies.
	unkind bool
	// Each of these happens so many times a minute.
	messages, replies, tasks, meetings, mail float64
	// Nothing happens for warmUp after subscribing, nor for coolDown after the work.
	warmUp, work, coolDown time.Duration
}

var (
	mentionsAndAssignments = []string{"message.mentioned", "task.assigned"}
	messagesAndTasks       = allEventNames[:5]

	withWebhooks = scenario{
		members: 500, subscribers: 1, events: messagesAndTasks, webhooks: true, messages: 15, replies: 3, tasks: 5,
		warmUp: 8 * time.Minute, work: 5 * time.Minute, coolDown: time.Minute,
	}
	throughTheGateway = scenario{
		members: 500, subscribers: 1, events: messagesAndTasks, viaGateway: true, messages: 15, replies: 3, tasks: 5,
		warmUp: 8 * time.Minute, work: 5 * time.Minute, coolDown: time.Minute,
	}
	twentyPolling = scenario{
		members: 23, subscribers: 20, events: mentionsAndAssignments, messages: 10, replies: 2, tasks: 4,
		warmUp: 8 * time.Minute, work: 4 * time.Minute, coolDown: 90 * time.Second,
	}
	twoHundredPolling = scenario{
		members: 203, subscribers: 200, events: allEventNames, messages: 10, replies: 2, tasks: 1, meetings: 1, mail: 0.5,
		warmUp: 7 * time.Minute, work: 10 * time.Minute, coolDown: 2 * time.Minute,
	}
	alonePolling = scenario{
		members: 500, subscribers: 1, events: allEventNames, messages: 6, replies: 1, tasks: 2, meetings: 1, mail: 0.5,
		warmUp: 8 * time.Minute, work: 10 * time.Minute, coolDown: 20 * time.Minute,
	}
)

func TestSimulatedEventsWithWebhooksTakeSecondsAndIdlingCostsLittle(t *testing.T) {
	t.Parallel()
	s := simulate(t, withWebhooks)
	report := s.check()
	report.atMost("p99 of the delay in seconds", report.quantile(0.99, everyEvent).Seconds(), 5)
	report.atMost("events missed", float64(report.missed), 0)
	equal(t, "there were about 30 events a minute", len(report.delivered) > 140, true)
	equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
	report.atMost("idle reads a minute", s.idleReadsAMinute(15*time.Minute), 4)
}

func TestSimulatedWritesThroughTheGatewayTakeSeconds(t *testing.T) {
	t.Parallel()
	report := simulate(t, throughTheGateway).check()
	report.atMost("p99 of the delay in seconds", report.quantile(0.99, everyEvent).Seconds(), 5)
	report.atMost("events missed", float64(report.missed), 0)
}

func TestTwentySimulatedSubscribersShareTheirPolling(t *testing.T) {
	t.Parallel()
	simulate(t, twentyPolling).check().meetsTheTargetsOfTwenty()
}

func (r simulationReport) meetsTheTargetsOfTwenty() {
	r.atMost("median delay in seconds", r.quantile(0.5, polledTopLevel).Seconds(), 30)
	r.atMost("worst delay in seconds", r.quantile(1, polledTopLevel).Seconds(), 60)
	r.atMost("reads in the busiest minute", r.mostReadsInAMinute, 500)
	r.atMost("warnings of a delay", float64(r.delayWarnings), 0)
}

func TestOneSimulatedSubscriberGetsDMsFirstAndIsToldTheTruth(t *testing.T) {
	t.Parallel()
	s := simulate(t, alonePolling)
	report := s.check()
	report.atMost("reads in the busiest minute", report.mostReadsInAMinute, 50)
	dms, tasks := report.quantile(0.5, polledIn("DMs")), report.quantile(0.5, polledIn("tasks"))
	report.atMost("median delay of DMs in seconds", dms.Seconds(), min(30, tasks.Seconds()))
	contains(t, s.subscriptions(sandbox.AdaID)[2].Degraded, "The expected delay is up to", "for tasks")
}

// BenchmarkAWorkingDay takes its length from -simulate. Its figures are simulated time and counts of reads.
func BenchmarkAWorkingDay(b *testing.B) {
	crowd := func(size int) scenario {
		return scenario{
			members: size + 3, subscribers: size, events: []string{"message.mentioned"}, messages: 10, replies: 2,
			warmUp: 3 * time.Minute, coolDown: 90 * time.Second,
		}
	}
	twentyUnkind := twentyPolling
	twentyUnkind.unkind = true
	for _, c := range []struct {
		name string
		scenario
	}{
		{"webhooks", withWebhooks}, {"gateway", throughTheGateway}, {"alone", alonePolling}, {"20 polling", twentyPolling}, {"20 unkind", twentyUnkind},
		{"200 polling", twoHundredPolling}, {"200 mentions", crowd(200)}, {"2000 mentions", crowd(2000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.work = *simulatedTime
			for b.Loop() {
				s := simulate(b, c.scenario)
				report := s.check()
				timed := polledTopLevel
				if c.webhooks || c.viaGateway {
					timed = everyEvent
				}
				for unit, value := range map[string]float64{
					"events": float64(len(report.delivered)), "missed": float64(report.missed),
					"p50-s": report.quantile(0.5, timed).Seconds(), "p99-s": report.quantile(0.99, timed).Seconds(), "worst-s": report.quantile(1, timed).Seconds(),
					"reads/min": report.readsAMinute, "other-reads/min/person": report.otherReadsAMinute / float64(c.subscribers),
				} {
					b.ReportMetric(value, unit)
				}
				if c.subscribers == twentyPolling.subscribers && !c.unkind {
					report.meetsTheTargetsOfTwenty()
				}
				if c.webhooks {
					report.atMost("idle reads a minute", s.idleReadsAMinute(time.Hour), 4)
				}
			}
		})
	}
}

// simulation runs the real gateway and Valkey on a clock that stands still while they work.
type simulation struct {
	*eventStack
	scenario
	chance *rand.Rand

	people        []sandbox.Member // the subscribers
	ids           map[string]string
	conversations []sandbox.Conversation // those of any subscriber
	untouched     []sandbox.Task         // each is changed once, so that each change is one event
	roots         []sandbox.Message
	meetings      []string
	tokens        map[string]string
	tokensFrom    time.Time
	webhooksSent  int64

	// What the checks need beside the sandbox's record.
	assigned   map[string]string // by task, to whom
	hinted     map[string]bool   // the items that were written through the gateway
	mailed     map[string]time.Time
	statuses   []statusSample
	readCounts []int // at each minute of the work

	mu           sync.Mutex
	arrivals     []arrival
	readsByRoute map[string]int
}

func simulate(t testing.TB, c scenario) *simulation {
	box := sandbox.Options{Size: sandbox.Large, Seed: *simulatedSeed, Members: c.members, ReadLimit: 200, Unkind: c.unkind}
	s := &simulation{
		eventStack: newStoppedEventStack(t, setup{Sandbox: box, Valkey: valkeytest.Start(t).URL()}), scenario: c, chance: rand.New(rand.NewPCG(*simulatedSeed, 0)),
		ids: map[string]string{}, assigned: map[string]string{}, hinted: map[string]bool{}, mailed: map[string]time.Time{}, readsByRoute: map[string]int{},
	}
	s.tap.stopRecording()
	s.receiver.answer(func(d seenDelivery) int {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.arrivals = append(s.arrivals, arrival{d, s.now()})
		return http.StatusOK
	})
	s.survey()
	for _, person := range s.people {
		s.subscribe(s.tokenOf(person.Email), "/"+person.ID, c.events...)
	}
	if s.runFor(c.warmUp, nil); c.webhooks {
		s.coline.InstallApp(s.URL, appWebhookSecret)
	}
	s.tap.onEvery(s.countRead)
	s.statuses = nil // those of the warm-up excuse nothing
	for range c.work / time.Minute {
		s.readCounts = append(s.readCounts, s.reads())
		s.runFor(time.Minute, s.minuteOfWork())
	}
	s.readCounts = append(s.readCounts, s.reads())
	s.tap.off()
	s.runFor(c.coolDown, nil)
	return s
}

func (s *simulation) countRead(_ http.ResponseWriter, r *http.Request) (handled bool) {
	route, _, _ := strings.Cut(path.Base(r.URL.Path), "_") // an id stands for its kind
	switch query := r.URL.Query(); {
	case r.Method != http.MethodGet:
		return false
	case query.Has("assigneeUserId"):
		route = "own-tasks"
	case route == "messages" && query.Get("limit") == "100":
		route = "older-messages"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readsByRoute[route]++
	return false
}

func (s *simulation) survey() {
	ada, listed := s.coline.View(sandbox.Acme, sandbox.Ada), map[string]bool{}
	for i, member := range ada.Members() {
		if s.ids[member.Email] = member.ID; (i == 0 || i > 3) && len(s.people) < s.subscribers {
			s.people = append(s.people, member)
		}
	}
	for _, person := range s.people {
		for _, c := range s.coline.View(sandbox.Acme, person.Email).Conversations() {
			if !listed[c.ID] && len(c.Members) > 1 {
				listed[c.ID], s.conversations = true, append(s.conversations, c)
			}
		}
	}
	s.untouched = slices.DeleteFunc(ada.Tasks(), func(task sandbox.Task) bool { return task.BoardID == sandbox.HiringBoard })
	s.chance.Shuffle(len(s.untouched), func(i, j int) { s.untouched[i], s.untouched[j] = s.untouched[j], s.untouched[i] })
	s.chance.Shuffle(len(s.conversations), func(i, j int) { s.conversations[i], s.conversations[j] = s.conversations[j], s.conversations[i] })
}

func (s *simulation) tokenOf(email string) string {
	if s.now().Sub(s.tokensFrom) > 50*time.Minute {
		s.tokens, s.tokensFrom = map[string]string{}, s.now()
	}
	if s.tokens[email] == "" {
		s.tokens[email] = s.signIn(email)
	}
	return s.tokens[email]
}

// reads counts those that Coline has had from the subscribers.
func (s *simulation) reads() (count int) {
	for _, person := range s.people {
		count += s.coline.Usage(person.Email).Reads
	}
	return count
}

func (s *simulation) idleReadsAMinute(d time.Duration) float64 {
	before := s.reads()
	clear(s.readsByRoute)
	s.tap.onEvery(s.countRead)
	s.runFor(d, nil)
	s.t.Logf("idle reads, by route: %v", s.readsByRoute)
	return float64(s.reads()-before) / d.Minutes()
}

// runFor goes second by second, and does at each what is planned for it.
func (s *simulation) runFor(d time.Duration, planned map[int][]func()) {
	for second := range int(d / time.Second) {
		if second%30 == 0 {
			s.sampleStatuses()
		}
		for _, action := range planned[second] {
			action()
		}
		if s.webhooks {
			eventually(s.t, "Coline's webhooks have come", func() bool { return s.webhooksTaken.Load() >= s.webhooksSent })
		}
		s.pass(time.Second)
	}
}

func (s *simulation) minuteOfWork() map[int][]func() {
	planned := map[int][]func(){}
	for _, kind := range []struct {
		rate   float64
		action func()
	}{{s.messages, s.post}, {s.replies, s.reply}, {s.tasks, s.workOnATask}, {s.scenario.meetings, s.schedule}, {s.mail, s.receiveMail}} {
		for range int(kind.rate + s.chance.Float64()) {
			second := s.chance.IntN(60)
			planned[second] = append(planned[second], kind.action)
		}
	}
	return planned
}

func oneOf[T any](s *simulation, items []T) T {
	return items[s.chance.IntN(len(items))]
}

// write acts in Coline itself, or through the gateway's tool.
func (s *simulation) write(email string, viaGateway bool, tool string, arguments args, method, path string, body args) {
	if viaGateway {
		s.useTool(s.tokenOf(email), tool, arguments)
	} else {
		s.inColine(email, method, path, body)
	}
	s.hinted[s.lastChange().ID] = viaGateway
	if s.webhooks && s.lastChange().Type != "event.updated" {
		s.webhooksSent++
	}
}

func (s *simulation) lastChange() sandbox.Change {
	changes := s.coline.Changes()
	return changes[len(changes)-1]
}

// post prefers a few conversations, as people do.
func (s *simulation) post() {
	in := s.conversations[int(float64(len(s.conversations))*s.chance.Float64()*s.chance.Float64())]
	s.sayIn(in, "")
	s.roots = append(s.roots, sandbox.Message{ID: s.lastChange().ID, ConversationID: in.ID})
}

// reply is mostly under a recent message, and sometimes under any.
func (s *simulation) reply() {
	in := oneOf(s, s.conversations)
	roots := slices.DeleteFunc(slices.Clone(in.Messages), func(m sandbox.Message) bool { return m.RootID != "" })
	if len(s.roots) > 0 && (len(roots) == 0 || s.chance.IntN(5) > 0) {
		roots = s.roots[max(len(s.roots)-30, 0):]
	}
	if len(roots) > 0 {
		root := oneOf(s, roots)
		s.sayIn(s.conversations[slices.IndexFunc(s.conversations, func(c sandbox.Conversation) bool { return c.ID == root.ConversationID })], root.ID)
	}
}

func (s *simulation) sayIn(in sandbox.Conversation, rootID string) {
	author, text, content := oneOf(s, in.Members), "hello", []args{{"type": "text", "text": "hello "}}
	subscribed := slices.DeleteFunc(slices.Clone(s.people), func(p sandbox.Member) bool { return !slices.Contains(in.Members, p.Email) })
	if mentioned := oneOf(s, subscribed); s.chance.IntN(2) == 0 {
		text, content = "hello @"+mentioned.Email, append(content, args{"type": "mention", "userId": mentioned.ID, "displayName": mentioned.Name})
	}
	arguments, path := args{"conversation_id": in.ID, "text": text}, fmt.Sprintf("/%ss/%s/messages", in.Kind, in.ID)
	if rootID != "" {
		arguments, path = args{"thread_id": rootID, "text": text}, inThread(rootID)
	}
	s.write(author, s.viaGateway, "send_message", arguments, http.MethodPost, path, args{"content": content})
}

// editor is Ben, or at times a subscriber. Theirs go through the gateway, which alone can know who edits.
func (s *simulation) editor() (email string, viaGateway bool) {
	if s.chance.IntN(10) == 0 {
		return oneOf(s, s.people).Email, true
	}
	return sandbox.Ben, s.viaGateway
}

func (s *simulation) workOnATask() {
	task, assignee := s.untouched[0], oneOf(s, s.people)
	s.untouched = s.untouched[1:]
	editor, viaGateway := s.editor()
	tasks, arguments := "/taskboards/"+task.BoardID+"/tasks", args{"board_id": task.BoardID, "task_id": task.ID}
	switch kind := s.chance.IntN(4); {
	case kind == 0:
		s.write(editor, viaGateway, "create_task", args{"board_id": task.BoardID, "title": "new", "assignee_emails": []string{assignee.Email}},
			http.MethodPost, tasks, args{"title": "new", "assigneeUserIds": []string{assignee.ID}})
	case kind == 1 || slices.Contains(task.Assignees, assignee.Email):
		s.write(editor, viaGateway, "update_task", arguments.with("title", "renamed"), http.MethodPatch, tasks+"/"+task.ID, args{"title": "renamed"})
		return
	default:
		s.write(editor, viaGateway, "update_task", arguments.with("add_assignee_emails", []string{assignee.Email}),
			http.MethodPatch, tasks+"/"+task.ID, args{"assigneeUserIds": []string{assignee.ID}})
	}
	s.assigned[s.lastChange().ID] = assignee.ID
}

// schedule invites a subscriber, or renames a meeting that all have had time to hear of.
func (s *simulation) schedule() {
	if len(s.meetings) > 10 && s.chance.IntN(2) == 0 {
		s.write(sandbox.Ben, false, "", nil, http.MethodPatch, "/calendar/events/"+s.meetings[0], args{"title": "renamed"})
		s.meetings = s.meetings[1:]
		return
	}
	invitees := slices.Compact([]string{oneOf(s, s.people).ID, oneOf(s, s.people).ID})
	s.write(sandbox.Ben, false, "", nil, http.MethodPost, "/calendar/events", s.hourInDays(2+s.chance.IntN(30)).with("title", "meeting", "attendeeUserIds", invitees))
	s.meetings = append(s.meetings, s.lastChange().ID)
}

func (s *simulation) receiveMail() {
	subject := fmt.Sprint("letter ", len(s.mailed))
	s.coline.ReceiveMail(sandbox.AdaMailbox, sandbox.Customer, subject, "hello")
	s.mailed[subject] = s.now()
}

// newStoppedEventStack has the default settings, on a clock that moves only when the test puts it forward.
func newStoppedEventStack(t testing.TB, options setup) *eventStack {
	options.Sandbox.ReadLimit = cmp.Or(options.Sandbox.ReadLimit, 200)
	return startClockedEventStack(t, options, config.Events{PollInterval: config.Duration(30 * time.Second), BackgroundReads: 50}, time.Now().Truncate(time.Second))
}
