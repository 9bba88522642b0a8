package toolkit

import (
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func FuzzArgumentsKeepAllButTheWorkspace(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { } `, `{"a":{"workspace":"inner"}}`, `{"a":1, "work\u0073pace" : "x" ,"b":[2]}`, `{"workspace":null}`, `{"workspace":5}`,
	} {
		f.Add(seed, `"é"`)
	}
	f.Fuzz(func(t *testing.T, object, workspace string) {
		var want, got map[string]any
		if json.Unmarshal([]byte(object), &want) != nil || want == nil || !utf8.ValidString(workspace) {
			return
		}
		given, isText := want[WorkspaceArgument].(string)
		arguments, err := ReadArguments(jsontext.Value(object))
		if wrongType := !isText && want[WorkspaceArgument] != nil; (err != nil) != wrongType || arguments.Workspace != given {
			t.Fatalf("%s names %q (%v)", object, arguments.Workspace, err)
		}
		if want[WorkspaceArgument] = workspace; err == nil && (json.Unmarshal(arguments.In(workspace), &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("%s became %s", object, arguments.In(workspace))
		}
	})
}
