package toolkit

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// maxArguments is far more than any tool has.
const maxArguments = 20_000

// Arguments are those of any tool, with the workspace set apart so that it can be read or replaced
// without decoding the rest.
type Arguments struct {
	// Workspace is empty if none is given.
	Workspace string

	others []rawjson.Member
}

// ReadArguments takes an object, or nothing.
func ReadArguments(object jsontext.Value) (a Arguments, err error) {
	if len(object) > 0 {
		a.others, err = rawjson.Split(nil, object, maxArguments)
	}
	if i := slices.IndexFunc(a.others, func(m rawjson.Member) bool { return m.Name == WorkspaceArgument }); i >= 0 && err == nil {
		err = json.Unmarshal(a.others[i].Value, &a.Workspace)
		a.others = slices.Delete(a.others, i, i+1)
	}
	return a, err
}

// In returns the arguments with this workspace.
func (a Arguments) In(workspace string) jsontext.Value {
	return rawjson.Join('{', append([]rawjson.Member{{Name: WorkspaceArgument, Value: rawjson.Quote(workspace)}}, a.others...))
}
