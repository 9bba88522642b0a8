package mcpadapter

import (
	"bytes"
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/schema"
	"github.com/colineapp/coline-gateway/internal/suggest"
)

// Prompt is a message that a person can start a conversation with.
type Prompt struct {
	Name        string           `json:"name"`
	Title       string           `json:"title"`
	Description string           `json:"description"`
	Arguments   []promptArgument `json:"arguments"`

	input *jsonschema.Schema
	write func(arguments jsontext.Value) (string, error)
}

type promptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

type promptResult struct {
	Description string          `json:"description"`
	Messages    []promptMessage `json:"messages"`
}

type promptMessage struct {
	Role    string     `json:"role"`
	Content promptText `json:"content"`
}

type promptText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// DefinePrompt makes a prompt from a function. In is a struct of strings, tagged as for [schema.For].
func DefinePrompt[In any](name, title, description string, write func(In) string) Prompt {
	p := Prompt{Name: name, Title: title, Description: description, input: schema.For[In]()}
	for _, argument := range p.input.PropertyOrder {
		p.Arguments = append(p.Arguments, promptArgument{argument, p.input.Properties[argument].Description, slices.Contains(p.input.Required, argument)})
	}
	p.write = func(arguments jsontext.Value) (string, error) {
		clean, err := schema.Conform(p.input, arguments)
		if err != nil {
			return "", err
		}
		var in In
		err = json.Unmarshal(clean, &in)
		return write(in), err
	}
	return p
}

func (s *Server) addPromptMethods(members func(any) []byte) {
	s.capabilities.Prompts = &struct{}{}
	s.addMethod("prompts/list", onePage(members(struct {
		Prompts []Prompt `json:"prompts"`
	}{s.options.Prompts}), members(listCaching)))
	s.addMethod("prompts/get", s.getPrompt)
}

func (s *Server) getPrompt(_ context.Context, _ *grant.Access, m *message, out *bytes.Buffer) *rpcError {
	var names []string
	for _, p := range s.options.Prompts {
		if names = append(names, p.Name); p.Name != m.params.Name {
			continue
		}
		text, err := p.write(m.params.Arguments)
		if err != nil {
			return invalidParams("%s", err)
		}
		return s.writeMembers(out, promptResult{p.Description, []promptMessage{{"user", promptText{"text", text}}}})
	}
	return invalidParams("There is no prompt %s.%s", suggest.Quote(m.params.Name), suggest.DidYouMean(m.params.Name, names))
}
