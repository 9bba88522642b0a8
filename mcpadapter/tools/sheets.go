package tools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type listSheetsInput struct {
	toolkit.InWorkspace
	Limit int `json:"limit,omitzero" min:"1" max:"200" jsonschema:"Default 50."`
}

type sheetList struct {
	Sheets []listedSheet `json:"sheets"`
	listEnd
}

type listedSheet struct {
	ID        string `json:"id" jsonschema:"For fetch, which gives CSV."`
	SheetID   string `json:"sheet_id"`
	Title     string `json:"title,omitzero"`
	UpdatedAt string `json:"updated_at,omitzero"`
	URL       string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "list_sheets",
	Description: "The spreadsheets (workbooks) that the person can see. If complete is false, there may be more.",
	Calls:       1,
	Examples: []string{
		"show all spreadsheets", "which sheets are there", "find the budget workbook", "list our Excel files", "browse the tables and trackers",
	},
}, func(ctx context.Context, call *toolkit.Call, in listSheetsInput) (sheetList, error) {
	found, err := call.Coline.Sheets(ctx, in.Workspace, cmp.Or(in.Limit, 50))
	list := sheetList{convert(found.Items, func(s upstream.Sheet) listedSheet {
		return listedSheet{
			ID: itemRef{kind: fileItem, workspace: in.Workspace, id: s.ID}.String(), SheetID: s.ID, Title: s.Title, UpdatedAt: s.UpdatedAt,
			URL: call.Coline.Link(upstream.SheetLink, in.Workspace, s.ID),
		}
	}), endOf(found)}
	if found.MayBeCut || slices.ContainsFunc(found.Items, func(s upstream.Sheet) bool { return s.Title == "" }) {
		list.Note.Add(`list_files with type "sheet" gives a drive's sheets with their names, page by page.`)
	}
	return list, err
})

type onSheet struct {
	toolkit.InWorkspace
	SheetID string `json:"sheet_id" jsonschema:"From list_sheets, or the sheet's id from search."`
	TableID string `json:"table_id,omitzero" jsonschema:"A table's id or name, for a sheet that has several."`
}

// open reads the sheet and picks the table that was named, or else the first.
func (on onSheet) open(ctx context.Context, call *toolkit.Call) (sheet upstream.Sheet, table upstream.SheetTable, err error) {
	sheetID, err := itemID(ctx, call, "sheet_id", on.SheetID, on.Workspace, fileItem)
	if err != nil {
		return sheet, table, err
	}
	if sheet, err = call.Coline.Sheet(ctx, on.Workspace, sheetID); err != nil {
		return sheet, table, err
	}
	if len(sheet.Tables) == 0 {
		return sheet, table, toolkit.Refuse("sheet_id: Coline reports no table in this sheet. The person can open it in Coline.")
	}
	var named []upstream.SheetTable
	for _, candidate := range sheet.Tables {
		if on.TableID == "" || candidate.ID == on.TableID {
			return sheet, candidate, nil
		}
		if strings.EqualFold(strings.TrimSpace(candidate.Name), on.TableID) {
			named = append(named, candidate)
		}
	}
	if len(named) != 1 {
		return sheet, table, toolkit.Refuse("table_id: %s does not name one table. Pass an id of: %s.", suggest.Quote(on.TableID), tableChoices(sheet))
	}
	return sheet, named[0], nil
}

func tableChoices(sheet upstream.Sheet) string {
	return strings.Join(convert(sheet.Tables, func(t upstream.SheetTable) string { return t.ID + " " + suggest.Quote(t.Name) }), ", ")
}

func columnNames(table upstream.SheetTable) []string {
	return convert(table.Columns, func(c upstream.SheetColumn) string { return c.Name })
}

type readSheetInput struct {
	onSheet
	pagedInput
}

type sheetPage struct {
	SheetID string       `json:"sheet_id"`
	Title   string       `json:"title"`
	Tables  []sheetTable `json:"tables" jsonschema:"Every table of the sheet."`
	TableID string       `json:"table_id" jsonschema:"The table that the rows are from."`
	Columns []string     `json:"columns"`
	Rows    []sheetRow   `json:"rows"`
	listEnd
	URL string `json:"url"`
}

type sheetTable struct {
	TableID  string `json:"table_id"`
	Name     string `json:"name"`
	RowCount *int   `json:"row_count,omitzero"`
}

type sheetRow struct {
	RowID string   `json:"row_id"`
	Cells []string `json:"cells" jsonschema:"In the order of columns."`
}

var _ = define(toolkit.Spec{
	Name: "read_sheet",
	Description: "Open a spreadsheet and read the columns, rows and cell values of one table, by default its first. " +
		"If next_cursor is set, more rows follow. For a CSV export, use fetch.",
	Does:    toolkit.Does(upstream.Get, upstream.KindSheet),
	Calls:   2,
	Assumed: true,
	Examples: []string{
		"read a spreadsheet", "show the data in a sheet", "what is in the expenses table", "get cell values",
		"look up a number in the workbook", "total a column of the budget", "open the sales tracker sheet", "how many rows does it have",
		"pull the figures from a tab",
	},
}, func(ctx context.Context, call *toolkit.Call, in readSheetInput) (sheetPage, error) {
	sheet, table, err := in.open(ctx, call)
	if err != nil {
		return sheetPage{}, err
	}
	found, err := call.Coline.SheetRows(ctx, in.Workspace, sheet.ID, table.ID, in.paging())
	columns := columnsOf(table, found.Items)
	result := sheetPage{
		SheetID: sheet.ID, Title: sheet.Title, TableID: table.ID, Columns: columns, listEnd: endOf(found),
		Tables: convert(sheet.Tables, func(t upstream.SheetTable) sheetTable { return sheetTable{t.ID, t.Name, t.RowCount} }),
		Rows: convert(found.Items, func(row upstream.SheetRow) sheetRow {
			return sheetRow{row.ID, convert(columns, func(column string) string { return row.Cells[column] })}
		}),
		URL: call.Coline.Link(upstream.SheetLink, in.Workspace, sheet.ID),
	}
	if in.TableID == "" && len(sheet.Tables) > 1 {
		result.Note.Add("This is the first of %d tables. Pass table_id to read another.", len(sheet.Tables))
	}
	return result, err
})

// columnsOf is the table's columns, and then any that only the rows have, as when one was just added.
func columnsOf(table upstream.SheetTable, rows []upstream.SheetRow) []string {
	columns, unlisted := columnNames(table), map[string]string{}
	for _, row := range rows {
		maps.Copy(unlisted, row.Cells)
	}
	for _, column := range columns {
		delete(unlisted, column)
	}
	return append(columns, slices.Sorted(maps.Keys(unlisted))...)
}
