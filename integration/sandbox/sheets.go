package sandbox

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

type sheetSummary struct {
	ID        string    `json:"id"`
	Title     string    `json:"title,omitzero"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
}

// sheetTable is the only table of a sheet.
type sheetTable struct {
	id      string
	columns []string
	rows    []sheetRow
}

type sheetRow struct {
	ID    string        `json:"id"`
	Cells named[string] `json:"cells"`

	position int
}

func (r sheetRow) rank() string { return inOrder(r.position) }

// addRow also keeps the sheet's text, which is its CSV, up to date.
func (f *file) addRow(cells ...string) {
	t := f.table
	row := sheetRow{fmt.Sprint("row_", len(t.rows)+1), named[string]{}, len(t.rows)}
	for i, column := range t.columns {
		row.Cells[column] = cells[i]
	}
	t.rows = append(t.rows, row)
	f.text += csvLine(cells)
}

func csvLine(cells []string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{cells}) // a Builder takes every write
	return line.String()
}

// listSheets gives only ids when the fields are not assumed, since Coline names none.
func (c *call) listSheets() (any, error) {
	sheets := slices.SortedFunc(slices.Values(c.filesOfType(sheetType)), byRank)
	limit, err := c.limit(len(sheets))
	return named[[]sheetSummary]{"sheets": transform(sheets[:min(limit, len(sheets))], func(f *file) sheetSummary {
		if !c.servesAssumed() {
			return sheetSummary{ID: f.id}
		}
		return sheetSummary{f.id, f.name, f.updated}
	})}, err
}

func (c *call) getSheet() (any, error) {
	f, err := c.fileOfType(sheetType)
	if err != nil {
		return nil, err
	}
	type table struct {
		ID       string          `json:"id"`
		Name     string          `json:"name"`
		Columns  []named[string] `json:"columns"`
		RowCount int             `json:"rowCount"`
	}
	type detail struct {
		sheetSummary
		Tables []table `json:"tables"`
	}
	columns := transform(f.table.columns, func(name string) named[string] { return named[string]{"name": name} })
	return named[detail]{"sheet": {sheetSummary{f.id, f.name, f.updated}, []table{{f.table.id, "Table 1", columns, len(f.table.rows)}}}}, nil
}

func (c *call) exportSheet() (any, error) {
	f, err := c.fileOfType(sheetType)
	if err != nil {
		return nil, err
	}
	return newReply(http.StatusOK, "text/csv; charset=utf-8", []byte(f.text)), oneOf("format", c.query.Get("format"), "csv")
}

// sheetWithTable returns the sheet in the path, if it has the table in the query.
func (c *call) sheetWithTable() (*file, error) {
	f, err := c.fileOfType(sheetType)
	if err = cmp.Or(err, required("tableId", c.query.Get("tableId"))); err != nil {
		return nil, err
	}
	if f.table.id != c.query.Get("tableId") {
		return nil, missing("Table")
	}
	return f, nil
}

func (c *call) listRows() (any, error) {
	f, err := c.sheetWithTable()
	if err != nil {
		return nil, err
	}
	return listPage(c, "rows", f.table.rows, itself)
}

func (c *call) addRows() (any, error) {
	var in struct {
		Rows []struct {
			Cells named[string] `json:"cells"`
		} `json:"rows"`
	}
	f, err := c.sheetWithTable()
	if err = cmp.Or(err, c.decode(&in), checkBatch("rows", len(in.Rows))); err != nil {
		return nil, err
	}
	for i, row := range in.Rows {
		for column := range row.Cells {
			if !slices.Contains(f.table.columns, column) {
				return nil, invalid(fmt.Sprintf("rows.%d.cells.%s", i, column), "not a column of this table")
			}
		}
	}
	before := len(f.table.rows)
	for _, row := range in.Rows {
		f.addRow(transform(f.table.columns, func(column string) string { return row.Cells[column] })...)
	}
	f.updated = c.server.stamp()
	return created{named[[]sheetRow]{"rows": f.table.rows[before:]}}, nil
}
