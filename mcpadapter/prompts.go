package mcpadapter

import (
	"bytes"
	"context"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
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

func (s *Server) addPromptMethods(members func(any) []byte) {
	s.capabilities.Prompts = &struct{}{}
	s.addMethod("prompts/list", onePage(members(struct {
		Prompts []toolkit.Prompt `json:"prompts"`
	}{s.options.Prompts}), members(listCaching)))
	s.addMethod("prompts/get", s.getPrompt)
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
