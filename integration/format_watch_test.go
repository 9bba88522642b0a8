package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
)

// These states are in the form of the first release, which followed no thread and read 93 days of the calendar.
func TestWatchesStoredWithoutThreadsOrFarEventsReportNothingOld(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.turnOffAppWebhooks()
	token, since := s.signIn(sandbox.Ada), s.now()
	s.subscribeToGeneral(token, "/")
	s.subscribe(token, "/", "calendar.event_created", "calendar.event_updated")
	s.rest()

	sent := s.say(sandbox.Ben, inGeneral, "old, and already sent")
	s.say(sandbox.Ben, inThread(sandbox.ThreadRootMessage), "old")
	s.addMeeting(sandbox.Ben, "old", 200, sandbox.AdaID)
	renamed := s.addMeeting(sandbox.Ben, "old, and renamed since its webhook", 300, sandbox.AdaID)
	s.say(sandbox.Ben, inGeneral, "during the upgrade")

	stamp := func(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }
	stored, err := s.store.Watch(t.Context(), eventstore.WatchID(sandbox.AdaID, sandbox.AcmeID))
	must(t, err)
	current, err := s.store.Memory(t.Context(), stored, watch.Calendar)
	must(t, err)
	var nearby []byte
	for id, event := range decode[struct {
		Events map[string]struct {
			Print   jsontext.Value `json:"print"`
			Invited bool           `json:"invited"`
			Last    time.Time      `json:"last"`
		} `json:"events"`
	}](t, string(current.Seen)).Events {
		nearby = fmt.Appendf(nearby, `%q:{"print":%s,"invited":%t,"last":%q},`, id, event.Print, event.Invited, stamp(event.Last))
	}
	must(t, s.store.Advance(t.Context(), stored, eventstore.Advance{Seen: map[watch.Source][]byte{
		"channel:" + sandbox.GeneralChannel: fmt.Appendf(nil, `{"through":%q,"floor":%[1]q,"known":{%q:%q}}`, stamp(since), sent, stamp(s.now())),
		watch.Calendar: fmt.Appendf(nil, `{"events":{%s%q:{"print":{"title":"w7gP-sV_AhCS"},"invited":true,"last":%q,"outside":true}},"end":%q,"changes":1}`,
			nearby, renamed, stamp(since.AddDate(0, 0, 300)), stamp(since.Truncate(24*time.Hour).Add(91*24*time.Hour))),
	}}))
	s.poll()
	s.pollFarAhead()
	equal(t, "events, and those from during the upgrade", []int{len(s.receiver.with()), len(s.receiver.with("during the upgrade"))}, []int{1, 1})

	s.say(sandbox.Ben, inThread(sandbox.ThreadRootMessage), "afterwards")
	s.editMeeting(sandbox.Ben, renamed, args{"title": "afterwards"})
	s.pass(time.Hour)
	s.poll()
	equal(t, "events, and those from afterwards", []int{len(s.receiver.with()), len(s.receiver.with("afterwards"))}, []int{3, 2})
}

// This state is in the form of the release that followed threads, but none whose first message was a week old.
func TestWatchesStoredWithoutOldThreadsTakeThemUp(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.turnOffAppWebhooks()
	old := s.say(sandbox.Chloe, inGeneral, "an old root")
	s.pass(8 * 24 * time.Hour)
	s.say(sandbox.Ben, inThread(old), "before the subscription")
	followed := s.say(sandbox.Chloe, inGeneral, "a followed root")
	s.pass(time.Second)
	since := s.now().UTC().Format(time.RFC3339Nano)
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.rest()

	sent := s.say(sandbox.Ben, inThread(followed), "already sent")
	stored, err := s.store.Watch(t.Context(), eventstore.WatchID(sandbox.AdaID, sandbox.AcmeID))
	must(t, err)
	must(t, s.store.Advance(t.Context(), stored, eventstore.Advance{Seen: map[watch.Source][]byte{
		"channel:" + sandbox.GeneralChannel: fmt.Appendf(nil,
			`{"through":%[1]q,"floor":%[1]q,"known":{%[2]q:%[3]q},"threads":{%[4]q:{"active":%[3]q,"read":%[3]q,"floor":%[1]q,"likely":true}},"threads_from":%[1]q}`,
			since, sent, s.now().UTC().Format(time.RFC3339Nano), followed),
	}}))
	s.say(sandbox.Ben, inThread(old), "afterwards")
	s.say(sandbox.Ben, inThread(followed), "afterwards")
	for range 3 {
		s.poll()
	}
	equal(t, "events, and those from afterwards", []int{len(s.receiver.with()), len(s.receiver.with("afterwards"))}, []int{2, 2})
}
