package sandbox_test

import (
	"net/http"
	"testing"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/upstream/sandbox"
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
