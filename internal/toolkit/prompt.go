package toolkit

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

// Prompt is a message that a person can start a conversation with.
type Prompt struct {
	Name        string           `json:"name"`
	Title       string           `json:"title"`
	Description string           `json:"description"`
	Arguments   []promptArgument `json:"arguments"`

	// Write checks the arguments and returns the message.
	Write func(arguments jsontext.Value) (string, error) `json:"-"`
}

type promptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

// DefinePrompt makes a prompt from a function. In is a struct of strings, tagged as for [schema.For].
func DefinePrompt[In any](name, title, description string, write func(In) string) Prompt {
	p, input := Prompt{Name: name, Title: title, Description: description}, schema.For[In]()
	for _, argument := range input.PropertyOrder {
		p.Arguments = append(p.Arguments, promptArgument{argument, input.Properties[argument].Description, slices.Contains(input.Required, argument)})
	}
	p.Write = func(arguments jsontext.Value) (string, error) {
		clean, err := schema.Conform(input, arguments)
		if err != nil {
			return "", err
		}
		var in In
		err = json.Unmarshal(clean, &in)
		return write(in), err
	}
	return p
}
