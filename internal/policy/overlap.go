package policy

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// overlaps holds, for a built-in tool, the others whose work it can do, and whose rules it therefore
// takes on. That cannot depend on the file in hand, because a folder may hold docs and notes.
var overlaps = map[string][]string{
	"trash_file":  {"delete_doc", "delete_note"},
	"delete_doc":  {"trash_file"},
	"delete_note": {"trash_file"},
	"update_file": {"update_doc", "update_note"},
}

// standIn opens things of several kinds, so the rules of the tool for each kind apply to it call by call.
const standIn = "fetch"

type standInKey struct{}

// standingIn lets the tool of a subject use [AdmitAs].
func (p *Policy) standingIn(s Subject) *toolkit.Tool {
	approved := p.Gates(s)
	admit := func(ctx context.Context, call *toolkit.Call, name string) error {
		switch folded := Fold(name); {
		case p.hidden[folded]:
			return toolkit.Refuse("id: reading this is the work of %s, which the gateway's operator has turned off. Do not retry or look for another way; tell the person.", name)
		case p.gated[folded] && !approved:
			return toolkit.Refuse("id: reading this needs the person's approval. Use %s, which asks for it.", name)
		default:
			return guard{limits: p.limitsOf(folded)}.spend(ctx, call, nil)
		}
	}
	return s.Tool.Wrap(func(next toolkit.Func) toolkit.Func {
		return func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
			return next(context.WithValue(ctx, standInKey{}, admit), call, arguments)
		}
	})
}

// AdmitAs holds a call of fetch to the rules of the tool whose work it is about to do.
func AdmitAs(ctx context.Context, call *toolkit.Call, tool *toolkit.Tool) error {
	if admit, ok := ctx.Value(standInKey{}).(func(context.Context, *toolkit.Call, string) error); ok {
		return admit(ctx, call, tool.Name)
	}
	return nil
}
