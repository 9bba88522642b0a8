package schema

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// clearArgument lists the fields that an update is to empty.
const clearArgument = "clear"

// clearedByNull are spelt as the hosted server spells them, where null empties a field. In our own spelling
// it cannot: a client in strict mode sends null for every argument that the model leaves out.
var clearedByNull = []string{"dueDate", "recurrenceRule"}

// nullField returns the field that a member gives as null, if clear can empty it, or "".
func nullField(s *jsonschema.Schema, m member) string {
	if m.Value.Kind() != 'n' {
		return ""
	}
	field := propertyFor(s, m.Name)
	if clearable := s.Properties[clearArgument].Items; clearable == nil || !slices.Contains(clearable.Enum, any(field)) {
		return ""
	}
	return field
}

// withNullsCleared adds to clear the fields that a null empties.
func withNullsCleared(s *jsonschema.Schema, members []member) []member {
	var emptied []string
	for _, m := range members {
		if field := nullField(s, m); field != "" && slices.Contains(clearedByNull, m.Name) {
			emptied = append(emptied, field)
		}
	}
	if emptied == nil {
		return members
	}
	if i := slices.IndexFunc(members, func(m member) bool { return m.Name == clearArgument }); i >= 0 {
		var listed conformer
		var fields []string
		if listed.value(slot{Schema: s.Properties[clearArgument]}, members[i].Value) != nil {
			return members // and is refused in its turn
		}
		_ = fastjson.Unmarshal(listed.out, &fields) // it is empty, or a list of strings
		emptied, members = append(emptied, fields...), slices.Delete(members, i, i+1)
	}
	slices.Sort(emptied)
	list, _ := fastjson.Marshal(slices.Compact(emptied)) // strings always encode
	return append(members, member{Name: clearArgument, Value: list})
}

// IgnoredNulls names the fields that an update gave as null, perhaps to empty them, and that it otherwise
// leaves alone. clean is what [Conform] made of the arguments.
func IgnoredNulls(s *jsonschema.Schema, arguments, clean jsontext.Value) (fields []string) {
	if s == nil || s.Properties[clearArgument] == nil || arguments.Kind() != '{' || !bytes.Contains(arguments, []byte("null")) {
		return nil
	}
	sent, _ := rawjson.Split(nil, arguments, MaxItems) // both have passed Conform
	kept, _ := rawjson.Split(nil, clean, MaxItems)
	for _, m := range sent {
		field := nullField(s, m)
		changes := func(k member) bool {
			return k.Name == field || k.Name == "add_"+field || k.Name == "remove_"+field ||
				k.Name == clearArgument && bytes.Contains(k.Value, rawjson.Quote(field))
		}
		if field != "" && s.Properties[field].Type != "boolean" && !slices.ContainsFunc(kept, changes) && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}
