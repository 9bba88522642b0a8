package sandbox_test

import (
	"net/http"
	"testing"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestSampleFiles(t *testing.T) {
	ben := newSite(t, sandbox.Options{}).as(sandbox.Ben)
	ben.get(acme+"/files/"+sandbox.MeetingNote).want("data.file.fileType", ".note")
	ben.get(acme+"/files/"+sandbox.LaunchPlanDoc).want("data.file.fileType", "doc")
	ben.get(acme+"/files/"+sandbox.BrandPDF).want("data.file.mimeType", "application/pdf")
	ben.get(acme+"/files/"+sandbox.PrivateNote).wantError(404, "FILE_NOT_FOUND")
	ben.get(acme+"/docs/"+sandbox.MeetingNote).wantError(404, "NOT_FOUND")
	ben.get(acme+"/sheets/"+sandbox.BudgetSheet+"/export?format=csv").wantHeader("Content-Type", "text/csv; charset=utf-8")
	for _, text := range []string{
		ben.get(acme + "/docs/" + sandbox.LongDoc).at("data.doc.plainText"),
		ben.get(acme + "/notes/" + sandbox.LongNote).at("data.note.body"),
	} {
		if n := utf8.RuneCountInString(text); n <= 100_000 {
			t.Errorf("a long file has only %d characters", n)
		}
	}
}

func TestDocTakesATreeAndGivesText(t *testing.T) {
	ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
	made := ada.post(acme+"/docs", `{"content":{"type":"doc","content":[
		{"type":"paragraph","content":[{"type":"text","text":"One "},{"type":"text","text":"two","marks":[{"type":"bold"}]}]},
		{"type":"paragraph"},
		{"type":"paragraph","content":[{"type":"text","text":"Three"}]}]}}`).want("data.doc.content", absent)
	ada.get(acme+"/docs/"+made.at("data.doc.id")).want("data.doc.plainText", "One two\n\nThree").want("data.doc.title", "Untitled")

	ada.post(acme+"/docs", `{"content":"text"}`).wantInvalid("content")
	ada.post(acme+"/docs", `{"content":{"type":"doc","content":[{"type":"paragraph","content":[{"type":"text","text":""}]}]}}`).
		wantInvalid("content")
	ada.post(acme+"/docs", `{"driveId":"none"}`).wantError(404, "DRIVE_NOT_FOUND")
}

func TestReplacingANoteBlanksWhatIsLeftOut(t *testing.T) {
	ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
	note := acme + "/notes/" + ada.post(acme+"/notes", `{"title":"Plan","body":"Old"}`).want("data.note.title", "Plan").at("data.note.id")
	ada.do(http.MethodPut, note, `{"body":"New"}`).wantStatus(200)
	ada.get(note).want("data.note.title", "").want("data.note.body", "New")
}

func TestListingChangingAndTrashingFiles(t *testing.T) {
	ben := newSite(t, sandbox.Options{PublishedOnly: true}).as(sandbox.Ben)
	plan, pdf := acme+"/docs/"+sandbox.LaunchPlanDoc, acme+"/files/"+sandbox.BrandPDF
	drive := acme + "/drives/" + ben.get(acme+"/drives").at("data.drives.0.id") + "/files"
	ben.get(acme+"/notes").want("data.notes.*.title", "[Weekly meeting notes Incident log]")
	ben.get(acme+"/docs?q=TUESDAY").want("data.docs.*.title", "[Launch plan]")
	ben.get(drive+"?fileType=note&limit=1").want("data.files.*.fileType", "[.note]").want("data.page.hasMore", "true")

	ben.patch(plan, `{"title":"Lost","layout":{"margins":"none"}}`).wantInvalid("layout.margins")
	ben.patch(plan, `{"content":{"type":"doc"},"layout":{"margins":"wide"}}`).
		want("data.doc.title", "Launch plan").want("data.doc.plainText", "").want("data.doc.layout.margins", "wide")
	ben.patch(pdf, `{"name":"Lost","color":"teal"}`).wantInvalid("color")
	ben.patch(pdf, `{"color":"red","parentId":null}`).want("data.file.color", "red").want("data.file.name", "Brand guidelines.pdf")

	ben.do("DELETE", acme+"/notes/"+sandbox.PrivateNote, "").wantStatus(404)
	for _, path := range []string{plan, pdf, acme + "/notes/" + sandbox.MeetingNote} {
		ben.do("DELETE", path, "").want("data.ok", "true")
	}
	ben.get(plan).wantStatus(404)
	ben.get(pdf).want("data.file.isTrashed", "true")
	ben.get(drive).want("data.files.#", "3")
	ben.get(drive+"?trashed=true").want("data.files.*.fileType", "[pdf doc .note]")
}

func TestAddedRowsShowInTheListAndTheExport(t *testing.T) {
	ada, sheet := newSite(t, sandbox.Options{}).as(sandbox.Ada), acme+"/sheets/"+sandbox.BudgetSheet
	rows := sheet + "/rows?tableId=" + ada.get(sheet).at("data.sheet.tables.0.id")
	ada.post(rows, `{"rows":[{"cells":{"Item":"Lost"}},{"cells":{"Price":"1"}}]}`).wantInvalid("rows.1.cells.Price")
	ada.post(rows, `{"rows":[{"cells":{"Item":"Cake","Cost":"40"}}]}`).wantStatus(201)
	first := ada.get(rows+"&limit=2").want("data.rows.*.cells.Cost", "[1200 300]")
	ada.get(rows+"&cursor="+first.at("data.page.nextCursor")).want("data.rows.*.cells.Item", "[Cake]")
	const want = "Item,Owner,Cost\nProduct tour video,Dev,1200\n\"Stickers, large\",Chloé,300\nCake,,40\n"
	if got := ada.get(sheet + "/export?format=csv").Body.String(); got != want {
		t.Errorf("export = %q", got)
	}
}
