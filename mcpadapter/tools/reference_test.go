package tools_test

import (
	_ "embed"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

const (
	referencePath = "../../docs/tools.md"
	regenerate    = "go generate ./..."
)

var update = flag.Bool("update", false, "rewrite docs/tools.md from the definitions")

//go:embed testdata/reference-introduction.md
var referenceIntroduction string

func TestTheToolReferenceIsCurrent(t *testing.T) {
	want := toolReference()
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePath); err != nil || string(got) != want {
		t.Errorf("docs/tools.md differs from the definitions (%v); run: %s", err, regenerate)
	}
}

func toolReference() string {
	var page strings.Builder
	fmt.Fprintf(&page, referenceIntroduction, regenerate, schema.MaxShortString, schema.MaxItems)
	var catalogOnly []*toolkit.Tool
	for _, area := range tools.Areas() {
		catalogOnly = append(catalogOnly, slices.DeleteFunc(slices.Clone(area.Tools), func(tool *toolkit.Tool) bool { return tool.Listed&toolkit.AtMCP != 0 })...)
	}
	writeSummary(&page, tools.AtMCP())
	page.WriteString("\nThese are only in [the catalog](catalog.md) at `/agent`, where `tools.read` covers every read and `tools.write` every tool.\n\n")
	writeSummary(&page, catalogOnly)
	for _, tool := range slices.Concat(tools.AtMCP(), catalogOnly) {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", tool.Name, tool.Description)
		if len(tool.Input.Properties) > 0 {
			page.WriteString("| Argument | Type | Meaning |\n|---|---|---|\n")
			writeArguments(&page, "", tool.Input)
			page.WriteString("\n")
		}
		fmt.Fprintf(&page, "Result: %s.\n", resultFields(tool.Output))
		if tool.MoreCalls != "" {
			fmt.Fprintf(&page, "\nCalls: %d. %s\n", tool.Calls, tool.MoreCalls)
		}
		if tool.ReadsByPost {
			page.WriteString("\nIt counts against the limit on writes, as it does at Coline.\n")
		}
	}
	return page.String()
}

func writeSummary(page *strings.Builder, listed []*toolkit.Tool) {
	page.WriteString("| Tool | Scope | Hints | Calls | Route |\n|---|---|---|---|---|\n")
	for _, tool := range listed {
		fmt.Fprintf(page, "| [`%s`](#%[1]s) | %s | %s | %d%s | %s |\n", tool.Name, tool.Scope, hintWords(tool.Hints),
			tool.Calls, either(tool.MoreCalls != "", "+", ""), either(tool.Assumed, "assumed", "published"))
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func hintWords(hints toolkit.Hints) string {
	words := either(hints.ReadOnly, "read-only ", "") + either(hints.Destructive, "destructive ", "") +
		either(hints.Idempotent, "idempotent ", "") + either(hints.OpenWorld, "open-world", "")
	return strings.Join(strings.Fields(words), ", ")
}

func writeArguments(page *strings.Builder, prefix string, object *jsonschema.Schema) {
	for _, name := range object.PropertyOrder {
		property := object.Properties[name]
		fmt.Fprintf(page, "| `%s%s`%s | %s | %s |\n", prefix, name, either(slices.Contains(object.Required, name), " (required)", ""),
			typeWords(property), strings.ReplaceAll(property.Description, "|", `\|`))
		writeArguments(page, prefix+name+".", property)
		if property.Items != nil {
			writeArguments(page, prefix+name+"[].", property.Items)
		}
	}
}

func typeWords(s *jsonschema.Schema) string {
	switch {
	case s.Items != nil && s.MaxItems != nil:
		return fmt.Sprintf("array, up to %d, of %s", *s.MaxItems, typeWords(s.Items))
	case s.Items != nil:
		return "array of " + typeWords(s.Items)
	case s.Enum != nil:
		return "`" + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", "`, `") + "`"
	case s.MaxLength != nil:
		return fmt.Sprintf("string, up to %d", *s.MaxLength)
	case s.Minimum != nil && s.Maximum != nil:
		return fmt.Sprintf("integer, %.0f to %.0f", *s.Minimum, *s.Maximum)
	}
	return s.Type
}

func resultFields(object *jsonschema.Schema) string {
	var fields []string
	for _, name := range object.PropertyOrder {
		inner, field := object.Properties[name], "`"+name+"`"
		if inner.Items != nil {
			inner, field = inner.Items, "`"+name+"[]`"
		}
		if len(inner.Properties) > 0 {
			field += " (" + resultFields(inner) + ")"
		}
		fields = append(fields, field)
	}
	return strings.Join(fields, ", ")
}
