package sandbox

import (
	"fmt"
	"strings"
)

// The sample files' ids. All but the last are in Acme.
const (
	LaunchPlanDoc = "file_92c7e0a4f15b" // "Launch plan"
	LongDoc       = "file_4ad81b6e73c0" // "Operations handbook", of more than 100,000 characters
	MeetingNote   = "file_e6035f9cd2a8" // "Weekly meeting notes"
	LongNote      = "file_1b7fa48d06e3" // "Incident log", of more than 100,000 characters
	PrivateNote   = "file_c58e2d713b94" // "Salary bands", which only Ada sees
	BudgetSheet   = "file_70d9b3c5e82f" // "Launch budget"
	BrandPDF      = "file_3e46c1f8a07d" // "Brand guidelines.pdf", an upload
	RecipesNote   = "file_af2b597e4c61" // "Recipe app ideas", in Side Project
)

// BudgetTable is the id of the only table of [BudgetSheet]: two rows, under Item, Owner and Cost.
const BudgetTable = "tbl_48f1c6a92e0b"

func (d seeder) seedFiles() {
	d.addFiles(d.acme, d.ada, []file{
		sampleDoc(LaunchPlanDoc, "Launch plan", "We launch on the first Tuesday of next month.\n"+
			"Chloé writes the announcement, Dev records the tour, and Ben watches the dashboards."),
		sampleDoc(LongDoc, "Operations handbook", longText("Rule %d: check the café’s backup generator before closing.")),
		{id: MeetingNote, fileType: noteType, name: "Weekly meeting notes", text: "## Decisions\n\n" +
			"- Fix the login redirect loop before the launch\n- Move the offsite to Berlin\n"},
		{id: LongNote, fileType: noteType, name: "Incident log", text: longText("Entry %d: the Zürich probe timed out and then recovered.")},
		{id: PrivateNote, fileType: noteType, name: "Salary bands", text: "Review the salary bands in spring.", audience: audience{d.ada}},
		budgetSheet(),
		{id: BrandPDF, fileType: "pdf", name: "Brand guidelines.pdf", mimeType: "application/pdf", size: 482_113},
	})
	d.addFiles(d.side, d.chloe, []file{
		{id: RecipesNote, fileType: noteType, name: "Recipe app ideas", text: "Import a recipe from a photo. Launch with ten friends.", embeds: d.unkindEmbeds()},
	})
}

func (d seeder) addFiles(w *workspace, creator *person, files []file) {
	for i, f := range files {
		f.driveID, f.creator, f.created, f.updated = w.driveID, creator, d.midnight(-30), d.midnight(-1-i)
		w.files = append(w.files, &f)
	}
}

func sampleDoc(id, title, text string) file {
	f := newDoc(transform(strings.Split(text, "\n"), paragraph))
	f.id, f.name, f.text = id, title, text
	return f
}

func budgetSheet() file {
	columns := []string{"Item", "Owner", "Cost"}
	f := file{id: BudgetSheet, fileType: sheetType, name: "Launch budget", text: csvLine(columns), table: &sheetTable{id: BudgetTable, columns: columns}}
	f.addRow("Product tour video", "Dev", "1200")
	f.addRow("Stickers, large", "Chloé", "300")
	return f
}

// longText numbers its lines, so that a reader can tell if any were lost or repeated.
func longText(lineFormat string) string {
	lines := make([]string, 2000)
	for i := range lines {
		lines[i] = fmt.Sprintf(lineFormat, i+1)
	}
	return strings.Join(lines, "\n")
}
