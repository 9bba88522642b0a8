package mcpadapter

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

type resourceDescription struct {
	URI         string `json:"uri,omitzero"`
	URITemplate string `json:"uriTemplate,omitzero"`
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
	MIMEType    string `json:"mimeType"`
}

type resourceContent struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType"`
	Text     string `json:"text"`
}

type resourceContents struct {
	Contents []resourceContent `json:"contents"`
	*caching
}

func (s *Server) addResourceMethods() {
	s.capabilities.Resources = &struct{}{}
	s.methods["resources/list"] = s.listResources("resources", false)
	s.methods["resources/templates/list"] = s.listResources("resourceTemplates", true)
	s.methods["resources/read"] = s.readResource
}

// listResources follows the caller's rules. A read cannot carry an approval, so what needs one is left out.
func (s *Server) listResources(member string, templates bool) method {
	return s.list(member, func(rules *policy.Rules) ([]byte, error) {
		var listed []resourceDescription
		for _, r := range s.options.Resources {
			described := resourceDescription{URI: r.URI, Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: mimeTypeOf(r)}
			if templates {
				described.URI, described.URITemplate = "", r.URI
			}
			if templates == (r.Arguments != nil) && (r.Tool == nil || rules.Decide(policy.Subject{Tool: r.Tool}.Prepare()).Access == policy.Allowed) {
				listed = append(listed, described)
			}
		}
		return fastjson.Marshal(listed)
	})
}

func mimeTypeOf(r toolkit.Resource) string {
	if r.Tool == nil {
		return "text/markdown"
	}
	return "application/json"
}

func (s *Server) readResource(ctx context.Context, access *grant.Access, m *message, out *bytes.Buffer) *rpcError {
	for _, r := range s.options.Resources {
		arguments, ok := r.Match(m.params.URI)
		if !ok {
			continue
		}
		content, life := resourceContent{URI: m.params.URI, MIMEType: mimeTypeOf(r), Text: r.Text}, listCaching
		if r.Tool != nil {
			var refusal *rpcError
			if content.Text, refusal = s.readThroughTool(ctx, access, m, r.Tool, arguments); refusal != nil {
				return refusal
			}
			life.TTLMs = 0
		}
		result := resourceContents{Contents: []resourceContent{content}}
		if m.modern {
			result.caching = &life
		}
		return s.writeMembers(out, result)
	}
	return resourceNotFound(m, "See resources/list and resources/templates/list.")
}

func (s *Server) readThroughTool(ctx context.Context, access *grant.Access, m *message, tool *toolkit.Tool, arguments map[string]string) (string, *rpcError) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return "", resourceNotFound(m, "Its escapes are not UTF-8.")
	}
	result, failure := s.run(ctx, access, s.caller(access), m, tool, encoded)
	switch {
	case failure == nil:
		return string(result), nil
	case failure.NotFound:
		return "", resourceNotFound(m, failure.Message)
	}
	return "", failed(failure, "")
}

func resourceNotFound(m *message, advice string) *rpcError {
	refusal := invalidParams("There is no resource %s. %s", suggest.Quote(m.params.URI), advice)
	if !m.modern {
		refusal.Code = codeResourceNotFound
	}
	refusal.Data = struct {
		URI string `json:"uri"`
	}{m.params.URI}
	return refusal
}
