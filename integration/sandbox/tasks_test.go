package sandbox_test

import (
	"net/http"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	engineering = acme + "/taskboards/" + sandbox.EngineeringBoard + "/tasks"
	loginBug    = engineering + "/" + sandbox.LoginBugTask
)

func TestPrivateBoardIsHidden(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	offer := acme + "/taskboards/" + sandbox.HiringBoard + "/tasks/" + sandbox.OfferTask
	s.as(sandbox.Ada).get(offer).want("data.task.identifier", "HIR-1")
	s.as(sandbox.Ben).get(offer).wantError(404, "TASKBOARD_NOT_FOUND")
	s.as(sandbox.Ben).get(acme+"/taskboards").want("data.taskboards.*.name", "[Engineering Launch]")
}

func TestTaskListFiltersAndIsSilentlyCapped(t *testing.T) {
	ada := newSite(t, sandbox.Options{TaskListCap: 3}).as(sandbox.Ada)
	done := ada.get(acme + "/taskboards").at("data.taskboards.0.statuses.3.id")
	for query, want := range map[string]string{
		"limit=50":                        "[ENG-1 ENG-2 ENG-3]",
		"limit=1":                         "[ENG-1]",
		"q=SAFARI":                        "[ENG-1]",
		"q=ENG-1":                         "[]",
		"statusId=" + done:                "[ENG-7]",
		"assigneeUserId=" + sandbox.AdaID: "[ENG-1 ENG-6]",
	} {
		ada.get(engineering+"?"+query).want("data.tasks.*.identifier", want)
	}
	ada.get(engineering + "?cursor=x").wantInvalid("cursor")
	ada.get(engineering + "?limit=0").wantInvalid("limit")
}

func TestTaskLifecycle(t *testing.T) {
	ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
	made := ada.post(engineering, `{"title":"Ship","dueDate":"2027-04-01T09:00:00+02:00","labels":["a","b"]}`).
		wantStatus(201).want("data.task.identifier", absent).want("data.task.description", "")
	task := engineering + "/" + made.at("data.task.id")

	ada.patch(task, `{"labels":["c"],"assigneeUserIds":["`+sandbox.DevID+`"]}`).want("data", "map[ok:true]")
	ada.get(task).want("data.task.identifier", "ENG-9").want("data.task.status.name", "Backlog").
		want("data.task.labels", "[c]").want("data.task.assignees.0.email", sandbox.Dev).
		want("data.task.dueDate", "2027-04-01T07:00:00.000Z")

	ada.patch(task, `{"dueDate":null}`).wantStatus(200)
	ada.get(task).want("data.task.dueDate", "<nil>").want("data.task.title", "Ship")

	ada.do(http.MethodDelete, task, "").want("data.ok", "true")
	ada.get(task).wantError(404, "TASK_NOT_FOUND")
}

func TestRefusedTaskUpdateChangesNothing(t *testing.T) {
	ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
	before := ada.get(loginBug).at("data")
	for field, value := range map[string]string{
		"assignees":       `[]`,
		"assigneeUserIds": `["` + sandbox.Ben + `"]`,
		"dueDate":         `"2027-04-01"`,
		"labels":          `null`,
		"priority":        `"critical"`,
		"statusId":        `"Done"`,
		"title":           `7`,
	} {
		ada.patch(loginBug, `{"description":"changed","`+field+`":`+value+`}`).wantInvalid(field)
	}
	ada.patch(loginBug, `{"title":`).wantError(400, "BAD_REQUEST")
	ada.get(loginBug).want("data", before)
	ada.post(engineering, `{}`).wantInvalid("title")
}

func TestFlatTasks(t *testing.T) {
	newSite(t, sandbox.Options{FlatTasks: true}).as(sandbox.Ada).get(loginBug).
		want("data.task.statusName", "In progress").want("data.task.assigneeUserIds.0", sandbox.AdaID).
		want("data.task.status", absent).want("data.task.identifier", absent)
}

func TestTaskBatchesAreAllOrNothing(t *testing.T) {
	ada := newSite(t, sandbox.Options{PublishedOnly: true}).as(sandbox.Ada)
	ada.post(engineering+"/batch-create", `{"tasks":[]}`).wantInvalid("tasks")
	ada.post(engineering+"/batch-create", `{"tasks":[{"title":"Lost"},{}]}`).wantInvalid("title")
	id := ada.post(engineering+"/batch-create", `{"tasks":[{"title":"A","dueDate":null},{"title":"B"}]}`).
		wantStatus(201).want("data.tasks.*.statusName", "[Backlog Backlog]").at("data.tasks.0.id")
	ada.post(engineering+"/batch-delete", `{"taskIds":["`+id+`","`+sandbox.OfferTask+`"]}`).wantError(404, "TASK_NOT_FOUND")
	ada.get(engineering).want("data.tasks.#", "10")
	ada.post(engineering+"/batch-delete", `{"taskIds":["`+id+`","`+sandbox.LoginBugTask+`"]}`).want("data.ok", "true")
	ada.get(engineering).want("data.tasks.#", "8")
}

const (
	loginBugRelations  = engineering + "/" + sandbox.LoginBugTask + "/relations"
	blocksAnnouncement = `{"fromTaskId":"` + sandbox.LoginBugTask + `","toTaskId":"` + sandbox.AnnouncementTask + `"}`
	relatesToOffer     = `{"kind":"related","fromTaskId":"` + sandbox.OfferTask + `","toTaskId":"` + sandbox.LoginBugTask + `"}`
)

func TestRelationsShowFromBothTasks(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada := s.as(sandbox.Ada)
	inverse := acme + "/taskboards/" + sandbox.LaunchBoard + "/tasks/" + sandbox.AnnouncementTask + "/relations"
	id := ada.post(loginBugRelations, blocksAnnouncement).at("data.relation.id")
	ada.post(loginBugRelations, blocksAnnouncement).wantError(409, "CONFLICT")
	ada.post(loginBugRelations, relatesToOffer).wantStatus(201)
	ada.get(inverse).want("data.blockers.*.identifier", "[ENG-1]")
	s.as(sandbox.Ben).get(loginBugRelations).want("data.blocking.*.identifier", "[COL-42]")
	s.as(sandbox.Ben).get(loginBugRelations).want("data.related.#", "0")
	ada.do("DELETE", inverse+"?relationId="+id, "").want("data.ok", "true")
	ada.get(loginBugRelations).want("data.blocking.#", "0")
	ada.get(loginBugRelations).want("data.related.*.identifier", "[HIR-1]")
}
