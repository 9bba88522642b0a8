package admin

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// Answer is the body of a reply.
type Answer interface {
	// Text is the answer for a terminal.
	Text() string
}

// Extent says how much of a listing is shown.
type Extent struct {
	// Total counts all that match.
	Total int  `json:"total"`
	Cut   bool `json:"cut"`
}

func cutTo[T any](limit int, all []T) ([]T, Extent) {
	return all[:min(limit, len(all))], Extent{Total: len(all), Cut: len(all) > limit}
}

// table shows rows under a heading whose columns are separated by tabs.
func table[T any](what string, rows []T, extent Extent, heading string, cells func(T) []any) string {
	if len(rows) == 0 {
		return "No " + what + ".\n"
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	lines := []string{heading}
	for _, row := range rows {
		var line []string
		for _, value := range cells(row) {
			line = append(line, cell(value))
		}
		lines = append(lines, strings.Join(line, "\t"))
	}
	_, _ = fmt.Fprintln(columns, strings.Join(lines, "\n")) // a builder takes everything
	_ = columns.Flush()
	if extent.Cut {
		fmt.Fprintf(&text, "Showing %d of %d %s. Raise --limit, up to %d, or narrow the filter.\n", len(rows), extent.Total, what, MaxLimit)
	}
	return text.String()
}

func cell(value any) string {
	if moment, ok := value.(time.Time); ok && !moment.IsZero() {
		return moment.UTC().Format(time.RFC3339)
	} else if ok || value == "" {
		return "-"
	}
	return Printable(fmt.Sprint(value))
}

// Printable spells out what could move a terminal's cursor, forge a row or reorder a line.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}
