package integration

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

type missedMessage struct {
	ID       string `json:"message_id"`
	ThreadID string `json:"thread_id"`
}

type missedPage struct {
	Mentions []missedMessage `json:"mentions"`
	DMs      []missedMessage `json:"direct_messages"`
	Replies  []missedMessage `json:"thread_replies"`
	Tasks    []struct {
		ID string `json:"task_id"`
	} `json:"tasks"`
	Invitations []calendarEntry `json:"invitations"`
	Channels    []struct {
		ID          string `json:"conversation_id"`
		NewMessages int    `json:"new_messages"`
	} `json:"channels"`
	Complete   bool   `json:"complete"`
	NextCursor string `json:"next_cursor"`
	Note       string `json:"note"`
}

// missed is a set of news in a form that can be compared. Messages are written id/thread.
type missed struct {
	Mentions, DMs, Tasks, Invitations []string
	Channels                          map[string]int
}

func (m *missed) add(page missedPage) {
	for _, message := range page.Mentions {
		m.Mentions = append(m.Mentions, message.ID+"/"+message.ThreadID)
	}
	for _, message := range page.DMs {
		m.DMs = append(m.DMs, message.ID+"/"+message.ThreadID)
	}
	for _, task := range page.Tasks {
		m.Tasks = append(m.Tasks, task.ID)
	}
	for _, event := range page.Invitations {
		m.Invitations = append(m.Invitations, event.ID)
	}
	for _, channel := range page.Channels {
		if channel.NewMessages > 0 {
			m.Channels[channel.ID] += channel.NewMessages
		}
	}
}

func (m *missed) sorted() missed {
	for _, list := range [][]string{m.Mentions, m.DMs, m.Tasks, m.Invitations} {
		slices.Sort(list)
	}
	return *m
}

// check names what differs, since the lists are long.
func (m missed) check(t *testing.T, want missed) {
	t.Helper()
	without := func(list, others []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(id string) bool { return slices.Contains(others, id) })
	}
	for what, lists := range map[string][2][]string{
		"mentions": {m.Mentions, want.Mentions}, "direct messages": {m.DMs, want.DMs}, "tasks": {m.Tasks, want.Tasks}, "invitations": {m.Invitations, want.Invitations},
	} {
		if got, want := lists[0], lists[1]; !slices.Equal(got, want) {
			t.Errorf("%d %s for %d: missing %v, extra %v", len(got), what, len(want), without(want, got), without(got, want))
		}
	}
	equal(t, "new messages by channel", m.Channels, want.Channels)
}

// missedByAda is what the sandbox's own data says.
func missedByAda(s *stack, since time.Time) missed {
	view, want := s.coline.View(sandbox.Acme, sandbox.Ada), missed{Channels: map[string]int{}}
	comments := sandbox.Conversation{}
	for _, task := range view.Tasks() {
		comments.Messages = append(comments.Messages, view.Thread(task.ThreadID)...)
	}
	for _, in := range append(view.Conversations(), comments) {
		for _, m := range in.Messages {
			if m.AuthorID == sandbox.AdaID || m.Created.Before(since) {
				continue
			}
			if slices.Contains(m.Mentions, sandbox.AdaID) {
				want.Mentions = append(want.Mentions, m.ID+"/"+m.RootID)
			} else if in.Kind == "dm" {
				want.DMs = append(want.DMs, m.ID+"/"+m.RootID)
			}
			if in.Kind == "channel" && m.RootID == "" {
				want.Channels[in.ID]++
			}
		}
	}
	for _, task := range view.Tasks() {
		if slices.Contains(task.Assignees, sandbox.Ada) && !task.Updated.Before(since) {
			want.Tasks = append(want.Tasks, task.ID)
		}
	}
	for _, e := range view.Events(time.Now(), time.Now().AddDate(0, 0, 90)) {
		if e.Response == "needs_action" && !e.Canceled && !slices.Contains(want.Invitations, e.ID) {
			want.Invitations = append(want.Invitations, e.ID)
		}
	}
	return want.sorted()
}

// catchUp follows the cursor to its end, holds each call to its reads, and returns the pages.
func catchUp(t *testing.T, s *stack, ada *assistant, since time.Time) (all missed, pages []missedPage) {
	t.Helper()
	all.Channels = map[string]int{}
	reads, writes := 0, 0
	for page := (missedPage{}); pages == nil || page.NextCursor != ""; {
		sent := s.tap.during(func() {
			page = result[missedPage](ada, "catch_up", inAcme.with("since", since.Format(time.RFC3339Nano), "cursor", page.NextCursor))
		})
		if len(sent.withMethod(http.MethodGet)) > 50 || len(pages) > 200 || strings.HasPrefix(page.NextCursor, "part") {
			t.Fatalf("call %d made %d requests, and gave the cursor %q", len(pages), len(sent), page.NextCursor)
		}
		equal(t, "complete", page.Complete, page.NextCursor == "")
		reads, writes, pages = reads+len(sent.withMethod(http.MethodGet)), writes+len(sent.withMethod(http.MethodPost)), append(pages, page)
		all.add(page)
	}
	t.Logf("since %s: %d calls, %d reads, %d searches; %d of %d mentions and %d of %d direct messages came in the first call",
		time.Since(since).Round(time.Minute), len(pages), reads, writes, len(pages[0].Mentions), len(all.Mentions), len(pages[0].DMs), len(all.DMs))
	return all.sorted(), pages
}

func TestCatchUpAtRealSize(t *testing.T) {
	t.Parallel()
	bothWays(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large}}, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		yesterday := time.Now().Add(-24 * time.Hour)
		got, pages := catchUp(t, s, ada, yesterday)
		got.check(t, missedByAda(s, yesterday))
		contains(t, fmt.Sprint(pages[0].Mentions), sandbox.OldThreadMention)
		contains(t, pages[0].Note, "Not read yet")

		left := time.Now().Add(-30 * time.Minute)
		inDM := result[chatPage](ada, "read_conversation", chatIn(sandbox.AdaBenDM)).Messages[0].ID
		ben.call("send_message", inAcme.with("thread_id", inDM, "text", "About that shift"))
		ben.call("send_message", inAcme.with("thread_id", sandbox.ThreadRootMessage, "text", "@ada@example.com is that final?"))
		unnamed := result[missedMessage](ben, "send_message", inAcme.with("thread_id", sandbox.ThreadRootMessage, "text", "I mean the headline"))
		ben.call("create_task", onEngineering.with("title", "Proofread", "assignee_emails", []string{sandbox.Ada}))
		got, pages = catchUp(t, s, ada, left)
		got.check(t, missedByAda(s, left))
		contains(t, fmt.Sprint(pages), unnamed.ID)
		if !s.setup.Sandbox.Unkind {
			equal(t, "calls where the lists show what changed", len(pages), 1)
			contains(t, pages[0].Note, "unchanged")
		}
	})
}

func TestCatchUpSkipsOnlyThreadsThatHoldNothingForThePerson(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large, Boards: 4}})
	ada, ben, since := s.connect(sandbox.Ada), s.connect(sandbox.Ben), time.Now().Add(-24*time.Hour)
	// run returns the replies in the person's threads, and the threads that were read.
	run := func(a *assistant) (replies, read []string) {
		for _, request := range s.tap.during(func() {
			got, pages := catchUp(t, s, a, since)
			if a == ada {
				got.check(t, missedByAda(s, since))
			}
			for _, page := range pages {
				replies = append(replies, sortedIDs(page.Replies, func(m missedMessage) string { return m.ID })...)
			}
		}) {
			if path, isThread := strings.CutSuffix(request.Line, "/thread"); isThread {
				read = append(read, path[strings.LastIndex(path, "/")+1:])
			}
		}
		return slices.Sorted(slices.Values(replies)), read
	}
	busy := func() []sandbox.Message {
		all := s.coline.View(sandbox.Acme, sandbox.Ada).Conversations()
		return all[slices.IndexFunc(all, func(c sandbox.Conversation) bool { return c.ID == sandbox.BusyChannel })].Messages
	}
	// repliesFor are those in the busy channel's threads that a person is part of.
	repliesFor := func(userID string) []string {
		messages, theirs := busy(), map[string]bool{}
		for _, m := range messages {
			theirs[cmp.Or(m.RootID, m.ID)] = theirs[cmp.Or(m.RootID, m.ID)] || m.AuthorID == userID || slices.Contains(m.Mentions, userID)
		}
		return pluck(messages, func(m sandbox.Message) (string, bool) {
			return m.ID, theirs[m.RootID] && m.AuthorID != userID && !slices.Contains(m.Mentions, userID) && !m.Created.Before(since)
		})
	}
	first, readFirst := run(ada)
	contains(t, fmt.Sprint(first), repliesFor(sandbox.AdaID)...) // one thread began 90 minutes before since
	again, readAgain := run(ada)
	equal(t, "the replies again", again, first)
	if len(readAgain) > len(readFirst)/2 {
		t.Errorf("%d threads were read, and then %d", len(readFirst), len(readAgain))
	}
	bens, _ := run(ben)
	contains(t, fmt.Sprint(bens), repliesFor(sandbox.BenID)...)

	skipped := slices.DeleteFunc(busy(), func(m sandbox.Message) bool {
		return m.Created.Before(since) || !slices.Contains(readFirst, m.RootID) || slices.Contains(readAgain, m.RootID)
	})
	byBen := skipped[slices.IndexFunc(skipped, func(m sandbox.Message) bool { return m.AuthorID == sandbox.BenID })]
	other := skipped[slices.IndexFunc(skipped, func(m sandbox.Message) bool { return m.RootID != byBen.RootID })]
	s.areaUser(sandbox.Ben).run("edit_message", args{"message_id": byBen.ID, "text": "@ada@example.com, on second thoughts"}, "second thoughts")
	ada.call("send_message", inAcme.with("thread_id", other.RootID, "text", "May I join?"))
	last, _ := run(ada)
	contains(t, fmt.Sprint(last), other.ID)
}

func TestCatchUpReadsTheLikelyBoardsFirst(t *testing.T) {
	t.Parallel()
	s := newStack(t, large)
	since, first := time.Now().Add(-5*time.Hour), missed{Channels: map[string]int{}}
	page := result[missedPage](s.connect(sandbox.Ada), "catch_up", inAcme.with("since", since))
	first.add(page)
	first.sorted().check(t, missedByAda(s, since))
	contains(t, page.Note, "tasks on the less likely boards")
}

func TestCatchUpOnAThousandConversations(t *testing.T) {
	t.Parallel()
	bothWays(t, setup{Sandbox: sandbox.Options{Size: sandbox.Huge, Boards: 30, Members: 500}}, func(t *testing.T, s *stack) {
		since := time.Now().Add(-3 * time.Hour)
		got, pages := catchUp(t, s, s.connect(sandbox.Ada), since)
		got.check(t, missedByAda(s, since))
		contains(t, fmt.Sprint(pages[:2]), sandbox.OldThreadMention)
	})
}

func TestCatchUpSaysWhatItDidNotRead(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true, Unkind: true}})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	since := time.Now().Add(-48 * time.Hour)
	for i := range 40 { // more than one result holds
		ben.call("send_message", chatIn(sandbox.AdaBenDM).with("text", fmt.Sprint(i, strings.Repeat(" 会議", 300))))
	}
	got, pages := catchUp(t, s, ada, since)
	got.check(t, missedByAda(s, since))

	first := result[missedPage](ada, "catch_up", inAcme.with("since", "2 days"))
	second := inAcme.with("cursor", first.NextCursor)
	equal(t, "a repeated call", result[missedPage](ada, "catch_up", second).DMs, result[missedPage](ada, "catch_up", second).DMs)
	ben.refused("catch_up", second, "cursor:")
	ada.refused("catch_up", inAcme.with("cursor", pages[0].NextCursor), "cursor:")
	ada.refused("catch_up", inAcme.with("since", "2020-01-01"), "93 days")
	ada.refused("catch_up", inAcme.with("since", "2020-01-01T09:00"), "no offset")

	for path, part := range map[string]string{sandbox.GeneralChannel + "/messages": "#general", "/calendar/events": "Invitations", "/taskboards": "Tasks"} {
		s.tap.on(http.MethodGet, path, answering(http.StatusBadGateway, "application/json", `{}`))
		page := result[missedPage](ben, "catch_up", inAcme.with("since", "1h"))
		notes := []string{page.Note}
		for page.NextCursor != "" {
			page = result[missedPage](ben, "catch_up", inAcme.with("cursor", page.NextCursor))
			notes = append(notes, page.Note)
		}
		contains(t, strings.Join(notes, " "), part+" could not be read")
		equal(t, "complete without "+part, page.Complete, false)
	}

	s.tap.on(http.MethodGet, sandbox.GeneralChannel+"/messages", answering(http.StatusTooManyRequests, "application/json", `{}`))
	all := missed{Channels: map[string]int{}}
	page := result[missedPage](ben, "catch_up", inAcme.with("since", "2d"))
	contains(t, page.Note, "Not read yet: conversations", "rate limit")
	for s.tap.off(); page.NextCursor != ""; all.add(page) {
		page = result[missedPage](ben, "catch_up", inAcme.with("cursor", page.NextCursor))
	}
	equal(t, "read after the limit", slices.Contains(slices.Collect(maps.Keys(all.Channels)), sandbox.GeneralChannel), true)
}

func TestCatchUpDoesNotRelyOnTheOrderOfSearch(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	post := func(arguments args, text string) string {
		return result[missedMessage](ben, "send_message", arguments.with("text", text)).ID
	}
	oldest := result[chatPage](ada, "read_conversation", chatIn("deploys").with("limit", 50))
	oldest = result[chatPage](ada, "read_conversation", chatIn("deploys").with("cursor", oldest.NextCursor))
	var hits []string
	for range 8 {
		hits = append(hits, post(inAcme.with("thread_id", sandbox.ThreadRootMessage), "@Ada an old mention"))
	}
	since := time.Now()
	eventually(t, "the clock has moved on", func() bool { return time.Since(since) > 20*time.Millisecond })
	// Its thread is not on the channel's first page, and a later message explains the channel's change.
	buried := post(inAcme.with("thread_id", oldest.Messages[0].ID), "@Ada a new mention")
	post(chatIn("deploys"), "Later")
	var results []string
	for _, id := range append(hits, buried) {
		results = append(results, fmt.Sprintf(`{"sourceKind":"container_message","sourceId":%q}`, id))
	}
	s.tap.on(http.MethodPost, "/search", answering(http.StatusOK, "application/json", `{"data":{"results":[`+strings.Join(results, ",")+`]}}`))
	got, _ := catchUp(t, s, ada, since.Add(10*time.Millisecond))
	equal(t, "mentions", got.Mentions, []string{buried + "/" + oldest.Messages[0].ID})

	s.tap.on(http.MethodPost, "/search", answering(http.StatusOK, "application/json", `{"data":{"nextCursor":"more","results":[`+strings.Join(results, ",")+`]}}`))
	last := missedPage{}
	for first := true; first || last.NextCursor != ""; first = false {
		last = result[missedPage](ada, "catch_up", inAcme.with("since", since, "cursor", last.NextCursor))
	}
	equal(t, "complete, with hits left unlisted", last.Complete, false)
	contains(t, last.Note, "may be missing")
}

func TestCatchUpAndTheCalendarSayWhatAPolicyLeavesOut(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "policy {\nhide read_conversation\nfor workspace " + sandbox.SideProject + " {\nhide calendar.read\n}\n}"})
	ada := s.connect(sandbox.Ada)
	var page missedPage
	sent := s.tap.during(func() { page = result[missedPage](ada, "catch_up", inAcme.with("since", "2d")) })
	lacks(t, fmt.Sprint(sent), "/messages", "/search")
	equal(t, "mentions, invitations and completeness", []any{len(page.Mentions) + len(page.DMs) + len(page.Channels), len(page.Invitations) > 0, page.Complete}, []any{0, true, false})
	contains(t, page.Note, "Messages are left out")

	week := inAcme.with("start", time.Now().Format(time.DateOnly), "end", time.Now().AddDate(0, 0, 7).Format(time.DateOnly), "time_zone", calendarBerlin)
	for _, text := range []string{ada.call("list_events", week), ada.call("find_time", week.with("duration_minutes", 30))} {
		contains(t, text, "Events in "+sandbox.SideProject+" are left out", `"complete":false`)
		lacks(t, text, sandbox.CatchUpEvent)
	}
	lacks(t, ada.call("create_event", week.with("title", "All week")), sandbox.CatchUpEvent)
}
