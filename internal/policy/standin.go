package policy

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// RunsFreely reports whether the built-in reader of this name is neither hidden nor in need of approval,
// so that what it gives may also reach a client by another way.
func (p *Policy) RunsFreely(reader string) bool {
	folded := words.Fold(reader)
	return !p.hidden[folded] && !p.gated[folded]
}

// standIn is the [toolkit.Rules] of a tool that gives what readers give.
type standIn struct {
	*Policy
	// approved is set if the tool runs only with an approval of its own.
	approved bool
}

func (s standIn) wrap(next toolkit.Func) toolkit.Func {
	return func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
		call.Rules = s
		return next(ctx, call, arguments)
	}
}

func (s standIn) Check(reader *toolkit.Tool) error {
	switch folded := words.Fold(reader.Name); {
	case s.hidden[folded]:
		return toolkit.Refuse("reading this is the work of %s, which the gateway's operator has turned off. Do not retry or look for another way; tell the person.", reader.Name)
	case s.gated[folded] && !s.approved:
		return toolkit.Refuse("reading this needs the person's approval. Use %s, which asks for it.", reader.Name)
	}
	return nil
}

func (s standIn) Spend(ctx context.Context, call *toolkit.Call, reader *toolkit.Tool) error {
	_, err := guard{limits: s.limitsOf(words.Fold(reader.Name))}.spend(ctx, call, nil)
	return err
}
