package sandbox_test

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestSizes(t *testing.T) {
	for size, scale := range map[sandbox.Size]int{sandbox.Large: 1, sandbox.Huge: 10} {
		s := newSite(t, sandbox.Options{Size: size})
		ada := s.View(sandbox.Acme, sandbox.Ada)
		boards, tasks := ada.Boards(), ada.Tasks()
		if got, want := []int{len(boards), len(tasks), len(ada.Members())}, []int{30 * scale, 3000 * scale, 500 * scale}; !slices.Equal(got, want) {
			t.Errorf("%s has %v boards, tasks and members, want %v", size, got, want)
		}
		keys, adasBoards := map[string]bool{}, map[string]bool{}
		for _, task := range tasks {
			keys[task.Key] = true
			if slices.Contains(task.Assignees, sandbox.Ada) {
				adasBoards[task.BoardID] = true
			}
			if task.Updated.Before(task.Created) || task.Updated.After(s.now) {
				t.Fatalf("%s was created at %v and updated at %v", task.Key, task.Created, task.Updated)
			}
		}
		if len(keys) != len(tasks) || len(adasBoards) < 7*scale || len(adasBoards) > 12*scale {
			t.Errorf("%s has %d keys, and Ada has tasks on %d boards", size, len(keys), len(adasBoards))
		}
		if !slices.ContainsFunc(boards, func(b sandbox.Board) bool { return b.Tasks > 200 }) {
			t.Errorf("%s has no big board", size)
		}
		for _, v := range ada.Conversations() {
			if !slices.IsSortedFunc(v.Messages, func(a, b sandbox.Message) int { return a.Created.Compare(b.Created) }) ||
				v.Messages[len(v.Messages)-1].Created.After(s.now) {
				t.Fatalf("the messages of %s are out of order or in the future", v.ID)
			}
		}
		s.as(sandbox.MemberEmail(500*scale)).get(acme+"/channels/"+sandbox.GeneralChannel+"/messages").want("data.messages.#", "3")
	}
}

func TestSeedDecidesTheData(t *testing.T) {
	tasks := func(seed uint64) []sandbox.Task {
		return newSite(t, sandbox.Options{Size: sandbox.Large, Seed: seed, Boards: 5, Members: 20}).View(sandbox.Acme, sandbox.Ada).Tasks()
	}
	if first := tasks(1); !reflect.DeepEqual(first, tasks(1)) || reflect.DeepEqual(first, tasks(2)) {
		t.Error("one seed must give the same tasks, and another seed other tasks")
	}
}

func TestLandmarksOfALargeWorkspace(t *testing.T) {
	s := newSite(t, sandbox.Options{Size: sandbox.Large})
	ada, view := s.as(sandbox.Ada), s.View(sandbox.Acme, sandbox.Ada)
	boards := view.Boards()
	tasks := acme + "/taskboards/" + boards[len(boards)-1].ID + "/tasks/"

	ada.post(acme+"/search", `{"query":"lighthouse"}`).want("data.results.*.sourceId", "["+sandbox.FarTask+"]")
	thread := acme + "/messages/" + ada.get(tasks+sandbox.CommentedTask).at("data.task.threadRootMessageId") + "/thread"
	ada.get(thread).want("data.rootMessage.containerType", "task").want("data.replies.4.content.0.userId", sandbox.AdaID)
	ada.get(acme+"/messages/"+sandbox.OldThreadMention).want("data.message.containerId", sandbox.BusyChannel)
	ada.get(acme+"/calendar/events/"+sandbox.SyncedEvent).want("data.event.attendees", "[]")
	ada.get(acme+"/notes/"+sandbox.RichNote).want("data.note.blocks.*.type", "[paragraph image]")
	handbook := ada.get(acme + "/docs/" + sandbox.HandbookDoc).at("data.doc.plainText")
	if len(handbook) < 124_000 || len(handbook) > 126_000 || strings.Count(handbook, "Policy 7.1:") != 1 {
		t.Errorf("the handbook has %d bytes", len(handbook))
	}

	ada.get(tasks+sandbox.RichTask).want("data.task.descriptionBlocks.*.type", "[paragraph image]")
	ada.patch(tasks+sandbox.RichTask, `{"description":"Plain."}`)
	ada.get(tasks+sandbox.RichTask).want("data.task.descriptionBlocks", "[]")
	want := []sandbox.Change{{
		At: s.now, Type: "task.updated", Workspace: sandbox.Acme, Actor: sandbox.Ada, ID: sandbox.RichTask, ContainerID: boards[len(boards)-1].ID,
	}}
	if got := s.Changes(); !slices.Equal(got, want) {
		t.Errorf("changes = %v, want %v", got, want)
	}
	if got, want := s.Usage(sandbox.Ada), (sandbox.Usage{Reads: 8, Writes: 2}); got != want {
		t.Errorf("usage = %v, want %v", got, want)
	}
}

func TestUnkindReadings(t *testing.T) {
	s := newSite(t, sandbox.Options{Size: sandbox.Large, Unkind: true, PublishedOnly: true})
	ada := s.as(sandbox.Ada)
	big := slices.MaxFunc(s.View(sandbox.Acme, sandbox.Ada).Boards(), func(a, b sandbox.Board) int { return a.Tasks - b.Tasks })
	tasks := acme + "/taskboards/" + big.ID + "/tasks"
	ada.get(tasks).want("data.tasks.#", "50").wantHeader("X-RateLimit-Limit", "")
	ada.get(tasks+"?limit=100").want("data.tasks.#", "100")
	ada.get(tasks + "?limit=101").wantInvalid("limit")
	ada.post(acme+"/search", `{"query":"a","limit":101}`).wantInvalid("limit")
	ada.post(tasks, `{"title":"New"}`).wantStatus(http.StatusOK)
	ada.get(acme+"/taskboards/"+sandbox.LaunchBoard+"/tasks/"+sandbox.AnnouncementTask).
		want("data.task.identifier", absent).want("data.task.descriptionBlocks.*.type", "[paragraph image]")
	ada.get(acme+"/mail/accounts").wantError(404, "NOT_FOUND")
	s.as(sandbox.Ben).get(acme+"/taskboards/"+sandbox.HiringBoard+"/tasks").wantError(403, "FORBIDDEN")
	channels := ada.get(acme + "/channels")
	channels.want("data.channels.*.updatedAt", channels.at("data.channels.*.createdAt"))
	ada.get(acme+"/channels/"+sandbox.GeneralChannel+"/messages").want("data.messages.2.id", sandbox.MentionMessage)
	ada.get(acme+"/messages/"+sandbox.ThreadRootMessage+"/thread").want("data.replies.1.id", sandbox.ThreadReply)
	ada.patch(acme+"/calendar/events/"+sandbox.DesignReviewEvent+"/response", `{"responseStatus":"accepted"}`).
		want("data.event.myAttendance.responseStatus", "needs_action")
}
