package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type addSheetRowsInput struct {
	onSheet
	Rows []newSheetRow `json:"rows" max:"100"`
	repeatable
}

// newSheetRow names each column, because a list by position would shift where a model leaves a gap.
type newSheetRow struct {
	Cells []newSheetCell `json:"cells" max:"500" jsonschema:"A column that is left out stays empty."`
}

type newSheetCell struct {
	Column string `json:"column" jsonschema:"Its name, from read_sheet."`
	Value  string `json:"value,omitzero" max:"50000" jsonschema:"Text, also for a number."`
}

type addedSheetRows struct {
	SheetID string   `json:"sheet_id"`
	TableID string   `json:"table_id"`
	RowIDs  []string `json:"row_ids" jsonschema:"The rows that were added."`
	URL     string   `json:"url"`
	repeated
}

var _ = define(toolkit.Spec{
	Name:        "add_sheet_rows",
	Title:       "Add rows to sheet",
	Description: "Append rows to a spreadsheet's table, to log or record new entries. Existing rows stay as they are.",
	Calls:       2,
	Examples: []string{
		"add a row to a sheet", "log an expense in the spreadsheet", "insert new records into a table", "enter this data in the tracker",
		"append entries to the workbook", "write these values to a sheet", "put another line in the budget", "record the numbers in Excel",
	},
}, func(ctx context.Context, call *toolkit.Call, in addSheetRowsInput) (addedSheetRows, error) {
	sheet, table, err := in.open(ctx, call)
	if err != nil {
		return addedSheetRows{}, err
	}
	if in.TableID == "" && len(sheet.Tables) > 1 {
		return addedSheetRows{}, toolkit.Refuse("table_id: is required, because this sheet has several tables: %s.", tableChoices(sheet))
	}
	rows, err := in.rowsUnder(columnNames(table))
	if err != nil {
		return addedSheetRows{}, err
	}
	var rowIDs []string
	repeat, err := in.createOnce(ctx, call, "batch of rows", in, func(ctx context.Context) (string, error) {
		added, err := call.Coline.AddSheetRows(ctx, in.Workspace, sheet.ID, table.ID, rows)
		rowIDs = convert(added, func(row upstream.SheetRow) string { return row.ID })
		return strings.Join(rowIDs, "\n"), err
	}, func(ids string) error {
		rowIDs = strings.Split(ids, "\n")
		return nil
	})
	return addedSheetRows{
		SheetID: sheet.ID, TableID: table.ID, RowIDs: rowIDs, repeated: repeat,
		URL: call.Coline.Link(upstream.SheetLink, in.Workspace, sheet.ID),
	}, err
})

// rowsUnder spells each column as the table does. Letter case counts only between columns that differ
// in nothing else.
func (in addSheetRowsInput) rowsUnder(columns []string) ([]upstream.NewSheetRow, error) {
	alike := make(map[string][]string, len(columns))
	for _, column := range columns {
		key := strings.ToLower(strings.TrimSpace(column))
		alike[key] = append(alike[key], column)
	}
	rows := make([]upstream.NewSheetRow, len(in.Rows))
	for i, row := range in.Rows {
		rows[i].Cells = make(map[string]string, len(row.Cells))
		for _, cell := range row.Cells {
			column := cell.Column
			if matching := alike[strings.ToLower(column)]; len(matching) == 1 {
				column = matching[0]
			} else if !slices.Contains(matching, column) {
				return nil, toolkit.Refuse("rows[%d]: %s does not name one column, so no row was added.%s The columns are: %s.",
					i, suggest.Quote(column), suggest.DidYouMean(column, columns), strings.Join(convert(columns, suggest.Quote), ", "))
			}
			if _, twice := rows[i].Cells[column]; twice {
				return nil, toolkit.Refuse("rows[%d]: has the column %s twice, so no row was added.", i, suggest.Quote(column))
			}
			rows[i].Cells[column] = cell.Value
		}
	}
	return rows, nil
}
