package mcpadapter

import (
	"bytes"
	"context"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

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

func (s *Server) addPromptMethods() {
	s.capabilities.Prompts = &struct{}{}
	s.methods["prompts/list"] = s.list("prompts", func(*policy.Rules) ([]byte, error) { return fastjson.Marshal(s.options.Prompts) })
	s.methods["prompts/get"] = s.getPrompt
}

func (s *Server) getPrompt(_ context.Context, _ *grant.Access, m *message, out *bytes.Buffer) *rpcError {
	var names []string
	for _, p := range s.options.Prompts {
		if names = append(names, p.Name); p.Name != m.params.Name {
			continue
		}
		text, err := p.Write(m.params.Arguments)
		if err != nil {
			return invalidParams("%s", err)
		}
		return s.writeMembers(out, promptResult{p.Description, []promptMessage{{"user", promptText{"text", text}}}})
	}
	return invalidParams("There is no prompt %s.%s", suggest.Quote(m.params.Name), suggest.DidYouMean(m.params.Name, names))
}
