package integration

import (
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// The sandbox's pages, like those of the demo, have one pattern for nine kinds of item.
func TestALinkWorksAsAnIDWhereKindsShareAPattern(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: sandbox.LinkSettings})
	ada := s.connect(sandbox.Ada)
	link := func(id string) string { return s.SiteURL + "/acme/items/" + id }

	for id, kind := range map[string]string{
		sandbox.EngineeringBoard: "board", sandbox.LoginBugTask: "task", sandbox.DentistEvent: "event", sandbox.LaunchPlanDoc: "doc",
		sandbox.MeetingNote: "note", sandbox.BudgetSheet: "sheet", sandbox.BrandPDF: "file", sandbox.MentionMessage: "message",
	} {
		fetched := ada.call("fetch", args{"id": link(id)})
		contains(t, fetched, `"type":"`+kind+`"`, ":acme:"+id)
		contains(t, ada.call("fetch", args{"id": decode[searchedItem](t, fetched).ID}), `"type":"`+kind+`"`)
	}
	first := result[areaResult](ada, "fetch", args{"id": link(sandbox.LongDoc)})
	contains(t, ada.call("fetch", args{"id": link(sandbox.LongDoc), "cursor": first.NextCursor}), `"id":"doc:acme:`+sandbox.LongDoc)
	ada.refused("fetch", args{"id": link("nothing")}, "what kind of item")
	s.connect(sandbox.Dev).refused("fetch", args{"id": link(sandbox.PrivateNote)}, "what kind of item")

	contains(t, ada.call("get_task", inAcme.with("task_id", link(sandbox.LoginBugTask))), "Fix login redirect loop")
	contains(t, ada.call("get_event", inAcme.with("event_id", link(sandbox.DentistEvent))), "Dentist")
	contains(t, ada.call("edit_note", inAcme.with("note_id", link(sandbox.MeetingNote), "append", "By link")), "By link")
	contains(t, ada.call("read_mail_thread", inAdasMail.with("thread_id", link(sandbox.RenewalThread))), "five seats")
	ada.refused("get_event", inAcme.with("event_id", "doc:acme:"+sandbox.LongDoc), "a doc, not of an event")
}

func TestALimitOnTheWayDoesNotPassForAMissingItem(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: sandbox.LinkSettings, Limits: "reads 2"})
	reply := s.rpc(s.signIn(sandbox.Ada), toolCall(1, "fetch", args{"id": s.SiteURL + "/acme/items/" + sandbox.MentionMessage})).Body
	contains(t, reply, "a minute")
	lacks(t, reply, "what kind of item")
}
