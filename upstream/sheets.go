package upstream

import (
	"context"
	"regexp"
	"strings"
)

// Sheet is a workbook without its rows. In a list it has no tables either.
type Sheet struct {
	ID        string       `json:"id"`
	Title     string       `json:"title"`
	UpdatedAt string       `json:"updatedAt"`
	Tables    []SheetTable `json:"tables"`
}

// SheetTable is one table of a sheet.
type SheetTable struct {
	ID       string        `json:"id"`
	Name     string        `json:"name"`
	Columns  []SheetColumn `json:"columns"`
	RowCount *int          `json:"rowCount" coline:"optional"`
}

// SheetColumn is a column, whose name is unique in its table.
type SheetColumn struct {
	Name string `json:"name"`
}

// SheetRow is a row of a table.
type SheetRow struct {
	ID string `json:"id"`
	NewSheetRow
}

// NewSheetRow is a row's text, by column name.
type NewSheetRow struct {
	Cells map[string]string `json:"cells"`
}

// Sheets lists up to limit sheets. The route has no continuation.
func (s *Session) Sheets(ctx context.Context, workspace string, limit int) (Listing[Sheet], error) {
	sheets, err := fetch(ctx, s, routeSheets.at(workspace).paged(Paging{Limit: limit}))
	return Listing[Sheet]{Items: sheets, MayBeCut: len(sheets) >= limit || looksLikeCap(len(sheets))}, err
}

// Sheet reads a sheet's tables and columns.
func (s *Session) Sheet(ctx context.Context, workspace, sheetID string) (Sheet, error) {
	return fetch(ctx, s, routeSheet.at(workspace, sheetID))
}

// SheetRows reads a page of a table, from the top down.
func (s *Session) SheetRows(ctx context.Context, workspace, sheetID, tableID string, paging Paging) (Listing[SheetRow], error) {
	return fetchPage(ctx, s, routeSheetRows.at(workspace, sheetID).where("tableId", tableID), paging)
}

type newRowsBody struct {
	Rows []NewSheetRow `json:"rows"`
}

// AddSheetRows appends all of the rows or none, and returns them as stored.
func (s *Session) AddSheetRows(ctx context.Context, workspace, sheetID, tableID string, rows []NewSheetRow) ([]SheetRow, error) {
	return fetch(ctx, s, routeAddSheetRows.at(workspace, sheetID).where("tableId", tableID).sending(newRowsBody{rows}))
}

// notCSV matches a web page or a JSON reply in place of an export.
var notCSV = regexp.MustCompile(`(?i)^\s*(<!doctype html|<html|\{\s*"data"\s*:)`)

// SheetCSV exports a sheet.
func (s *Session) SheetCSV(ctx context.Context, workspace, sheetID string) (csv string, err error) {
	err = s.call(ctx, routeExportSheet.at(workspace, sheetID).where("format", "csv").request, func(body []byte) bool {
		csv = strings.ToValidUTF8(strings.TrimPrefix(string(body), "\ufeff"), "\ufffd")
		return !notCSV.MatchString(csv)
	})
	return csv, err
}
