package upstream

import "context"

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
	RowCount *int          `json:"rowCount"`
}

// SheetColumn is a column, whose name is unique in its table.
type SheetColumn struct {
	Name string `json:"name"`
}

// SheetRow is a row's text, by column name. A new row has no ID.
type SheetRow struct {
	ID    string            `json:"id,omitzero"`
	Cells map[string]string `json:"cells"`
}

// Sheets lists up to limit sheets. The route has no continuation.
func (s *Session) Sheets(ctx context.Context, workspace string, limit int) (Listing[Sheet], error) {
	data, err := fetch[struct {
		Sheets []Sheet `json:"sheets"`
	}](ctx, s, routeSheets.at(workspace).paged(Paging{Limit: limit}))
	return Listing[Sheet]{Items: data.Sheets, MayBeCut: len(data.Sheets) >= limit || looksLikeCap(len(data.Sheets))}, err
}

// Sheet reads a sheet's tables and columns.
func (s *Session) Sheet(ctx context.Context, workspace, sheetID string) (Sheet, error) {
	data, err := fetch[struct {
		Sheet Sheet `json:"sheet"`
	}](ctx, s, routeSheet.at(workspace, sheetID))
	return data.Sheet, err
}

type sheetRows struct {
	Rows []SheetRow `json:"rows"`
	Page *Page      `json:"page,omitzero"`
}

// SheetRows reads a page of a table, from the top down.
func (s *Session) SheetRows(ctx context.Context, workspace, sheetID, tableID string, paging Paging) (Listing[SheetRow], error) {
	data, err := fetch[sheetRows](ctx, s, routeSheetRows.at(workspace, sheetID).where("tableId", tableID).paged(paging))
	return listing(data.Rows, data.Page), err
}

// AddSheetRows appends all of the rows or none, and returns them as stored.
func (s *Session) AddSheetRows(ctx context.Context, workspace, sheetID, tableID string, rows []SheetRow) ([]SheetRow, error) {
	data, err := fetch[sheetRows](ctx, s, routeAddSheetRows.at(workspace, sheetID).where("tableId", tableID).sending(sheetRows{Rows: rows}))
	return data.Rows, err
}
