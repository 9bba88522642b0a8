package toolkit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

// noteNulls says how to empty the fields that an update gave as null, unless its result shows them empty.
func (c *Call) noteNulls(tool *Tool, arguments, result jsontext.Value) jsontext.Value {
	fields := schema.IgnoredNulls(tool.Input, arguments, c.arguments)
	if fields == nil || c.outcome != audit.OK {
		return result
	}
	var shown any
	_ = fastjson.Unmarshal(result, &shown) // it was just encoded
	fields = slices.DeleteFunc(fields, func(field string) bool { return canShow(tool.Output, field) && !hasValue(shown, field) })
	if len(fields) == 0 {
		return result
	}
	return fit.AddNote(result, fmt.Sprintf(`null means unchanged, so this left %s in place. To empty a field, name it in clear: "clear": [%q].`,
		strings.Join(fields, ", "), fields[0]))
}

func canShow(s *jsonschema.Schema, field string) bool {
	for name, property := range s.Properties {
		if name == field || canShow(property, field) {
			return true
		}
	}
	return s.Items != nil && canShow(s.Items, field)
}

func hasValue(shown any, field string) bool {
	switch shown := shown.(type) {
	case []any:
		return slices.ContainsFunc(shown, func(item any) bool { return hasValue(item, field) })
	case map[string]any:
		for name, value := range shown {
			if list, isList := value.([]any); name == field && value != "" && (!isList || len(list) > 0) || hasValue(value, field) {
				return true
			}
		}
	}
	return false
}
