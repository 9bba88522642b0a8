package tools

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// fieldLabels are for the arguments whose names would not do for a person.
var fieldLabels = map[string]string{
	"assignee_email": "Assignee", "assignee_emails": "Assignees", "add_assignee_emails": "Add assignees", "remove_assignee_emails": "Remove assignees",
	"body": "Text", "content": "Text", "content_base64": "Content", "append": "Add at the end", "old_text": "Find this text", "new_text": "Replace it with",
	"delete": "Remove the text that is found", "discard_formatting": "Erase its styles, links, tables and images",
	"series": "Applies to every occurrence", "with_replies": "Delete its replies too", "reply_all": "Reply to everyone",
	"recurrence_rule": "Repeats", "response": "Your answer", "mime_type": "File type", "task": "What to do", "cancel": "Cancelled",
	"status_id": "Status", "parent_id": "Folder",
}

// unshownFields change nothing that a person would decide by. The page also has the exact request.
var unshownFields = []string{"client_request_id", "version", "cursor", "limit", "clear"}

var layoutsForPeople = map[when.Precision]string{
	when.Day: "Mon 2 Jan 2006", when.WallClock: "Mon 2 Jan 2006, 15:04", when.Instant: "Mon 2 Jan 2006, 15:04 (UTC-07:00)",
}

// fieldsInWords gives the arguments that name no item, each beside the value that it would replace.
func fieldsInWords(tool *toolkit.Tool, given arguments, found []foundItem) (fields []approval.Field) {
	var current map[string]string
	if i := slices.IndexFunc(found, func(item foundItem) bool { return item.current != nil }); i >= 0 && tool.Input.Properties["clear"] != nil {
		current = found[i].current
	}
	for _, name := range tool.Input.PropertyOrder {
		isItem := slices.ContainsFunc(found, func(item foundItem) bool { return item.argument == name })
		if value := valueInWords(name, given, tool.Input.Properties[name].Enum != nil); value != "" && !isItem && !slices.Contains(unshownFields, name) {
			fields = append(fields, approval.Field{Label: fieldLabel(name), Value: value, Before: current[name]})
		}
	}
	for _, name := range given.texts("clear") {
		fields = append(fields, approval.Field{Label: fieldLabel(name), Before: current[name], Removed: true})
	}
	return fields
}

func fieldLabel(name string) string {
	return cmp.Or(fieldLabels[name], words.Phrase(name))
}

// valueInWords is "" for an argument that is missing or a placeholder.
func valueInWords(name string, given arguments, isEnum bool) string {
	switch value, text := given[name], given.text(name); {
	case value == nil, value.Kind() == 'f':
		return ""
	case value.Kind() == 't':
		return "Yes"
	case name == "recurrence_rule":
		return decodedInWords(value, ruleInWords)
	case name == "rows":
		return decodedInWords(value, rowsInWords)
	case name == "content_base64" && text != "":
		return fmt.Sprintf("About %d bytes that are not shown as text", base64.StdEncoding.DecodedLen(len(text)))
	case name == "start", name == "end", name == "due_date":
		return timeInWords(text)
	case isEnum:
		return words.Phrase(text)
	case value.Kind() == '"', value.Kind() == '[':
		return strings.Join(given.texts(name), "\n")
	default:
		return string(value)
	}
}

func decodedInWords[T any](value jsontext.Value, word func(T) string) string {
	var decoded T
	if json.Unmarshal(value, &decoded) != nil {
		return string(value)
	}
	return word(decoded)
}

// timeInWords leaves what is no time as it was typed.
func timeInWords(typed string) string {
	written, err := when.Parse(typed)
	if err != nil {
		return typed
	}
	return written.Time.Format(layoutsForPeople[written.Precision])
}

func ruleInWords(r recurrenceRule) string {
	if !r.given() {
		return ""
	}
	said := words.Phrase(r.Frequency)
	if unit := map[string]string{"daily": "days", "weekly": "weeks", "monthly": "months", "yearly": "years"}[r.Frequency]; r.Interval > 1 {
		said = fmt.Sprintf("Every %d %s", r.Interval, unit)
	}
	var days []string
	for day := time.Sunday; day <= time.Saturday; day++ {
		if slices.Contains(r.ByDay, strings.ToUpper(day.String()[:2])) {
			days = append(days, day.String())
		}
	}
	if days != nil {
		said += ", on " + strings.Join(days, ", ")
	}
	if r.Count > 0 {
		said += fmt.Sprintf(", %d times", r.Count)
	}
	if r.Until != "" {
		said += ", until " + timeInWords(r.Until)
	}
	return said
}

func rowsInWords(rows []newSheetRow) string {
	return strings.Join(convert(rows, func(row newSheetRow) string {
		return strings.Join(convert(row.Cells, func(cell newSheetCell) string { return cell.Column + ": " + cell.Value }), "\n")
	}), "\n\n")
}
