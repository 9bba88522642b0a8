package mcpadapter

import (
	"bytes"
	"context"
	"net/http"

	"github.com/go-json-experiment/json"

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

func (s *Server) addResourceMethods(members func(any) []byte) {
	s.capabilities.Resources = &struct{}{}
	s.addMethod("resources/list", s.listResources("resources", false, members(listCaching)))
	s.addMethod("resources/templates/list", s.listResources("resourceTemplates", true, members(listCaching)))
	s.addMethod("resources/read", s.readResource)
	s.costs["resources/read"] = toolkit.Cost{Reads: 1}
}

// listResources follows the caller's rules. A read cannot carry an approval, so what needs one is left out.
func (s *Server) listResources(member string, templates bool, caching []byte) method {
	return func(ctx context.Context, access *grant.Access, m *message, out *bytes.Buffer) *rpcError {
		rules, err := s.options.Policy.For(ctx, s.caller(access))
		if err != nil {
			return rulesUnknown(err)
		}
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
		var list bytes.Buffer
		if refusal := s.writeMembers(&list, map[string][]resourceDescription{member: listed}); refusal != nil {
			return refusal
		}
		return writePage(m, out, caching, list.Bytes())
	}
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
	result, failure := s.run(ctx, access, m, tool, encoded)
	switch {
	case failure == nil:
	case failure.NotFound:
		return "", resourceNotFound(m, failure.Message)
	case failure.Status() != http.StatusOK:
		return "", connectionError(failure)
	default:
		return "", newError(http.StatusOK, codeInternal, "%s", failure.Message)
	}
	return string(result), nil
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
