package approval

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// Summary is an [Action] in words for the person who decides.
type Summary struct {
	// Headline says what would be done to what, as in "Delete the task COL-42".
	Headline string `json:"headline"`
	// Effect is what follows from it that the rest does not show.
	Effect string `json:"effect,omitempty"`
	// Description is an app's or an imported operation's own, for which the gateway has no better.
	Description string  `json:"description,omitempty"`
	Items       []Item  `json:"items,omitempty"`
	Fields      []Field `json:"fields,omitempty"`
}

// Item is something in Coline that an action names.
type Item struct {
	Label string `json:"label"`
	Name  string `json:"name"`
	URL   string `json:"url,omitempty"`
	// Unread is set if the item could not be read as the person. Name is then what the call gave.
	Unread bool `json:"unread,omitzero"`
}

// Field is one value of a call.
type Field struct {
	Label string `json:"label"`
	Value string `json:"value"`
	// Before is the value that it replaces, where that is known. Removed means that nothing does.
	Before  string `json:"before,omitempty"`
	Removed bool   `json:"removed,omitzero"`
	// IsJSON tells the number 1 from the text "1".
	IsJSON bool `json:"is_json,omitzero"`
}

// Summarize is for a tool of which nothing is known but what the action holds.
func Summarize(a Action) (Summary, error) {
	fields, err := a.Arguments()
	summary := Summary{Headline: a.Title, Description: a.Description, Fields: fields}
	if a.Workspace != "" {
		summary.Items = []Item{{Label: "Workspace", Name: a.Workspace}}
	}
	for i := range fields {
		fields[i].Label = strings.ReplaceAll(fields[i].Label, "_", " ")
	}
	return summary, err
}

// Arguments are the input exactly as it would run.
func (a Action) Arguments() ([]Field, error) {
	members, err := rawjson.Split(nil, a.Input, rawjson.NoLimit)
	fields := make([]Field, len(members))
	for i, m := range members {
		fields[i] = Field{Label: m.Name, Value: rawjson.Text(m.Value)}
		if m.Value.Kind() != '"' {
			indented, _ := jsontext.AppendFormat(nil, m.Value, jsontext.WithIndent("  ")) // Split checked it
			fields[i].Value, fields[i].IsJSON = string(indented), true
		}
	}
	return fields, err
}
