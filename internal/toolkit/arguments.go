package toolkit

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// Arguments are those of any tool, with the workspace set apart so that it can be read or replaced
// without decoding the rest.
type Arguments struct {
	// Workspace is empty if none is given.
	Workspace string

	// before and after are the text on each side of its value.
	before, after []byte
}

// ReadArguments takes an object, or nothing.
func ReadArguments(object jsontext.Value) (Arguments, error) {
	const opening = `{"` + WorkspaceArgument + `":`
	if len(object) == 0 {
		object = jsontext.Value("{}")
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(object))
	if _, err := in.ReadToken(); err != nil {
		return Arguments{}, err
	}
	members := object[in.InputOffset():]
	if in.PeekKind() == '}' {
		return Arguments{before: []byte(opening), after: members}, nil
	}
	for in.PeekKind() != '}' {
		name, err := in.ReadToken()
		if err != nil {
			return Arguments{}, err
		}
		found := name.String() == WorkspaceArgument
		value, err := in.ReadValue()
		if err != nil {
			return Arguments{}, err
		}
		if found {
			end := int(in.InputOffset())
			a := Arguments{before: object[:end-len(value)], after: object[end:]}
			err := json.Unmarshal(value, &a.Workspace)
			return a, err
		}
	}
	return Arguments{before: []byte(opening), after: slices.Concat([]byte(","), members)}, nil
}

// In returns the arguments with this workspace.
func (a Arguments) In(workspace string) jsontext.Value {
	return slices.Concat(a.before, fastjson.AppendString(nil, workspace), a.after)
}
