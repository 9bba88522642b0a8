package mcpadapter

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

// method serves a request by writing the members of its result, without the braces.
type method func(ctx context.Context, access *grant.Access, m *message, out *bytes.Buffer) *rpcError

// caching tells a modern client how long it may keep a result.
type caching struct {
	TTLMs      int    `json:"ttlMs"`
	CacheScope string `json:"cacheScope"`
}

// Lists change only with the configuration and the person's choices. They are private because they are served to a token.
var listCaching = caching{TTLMs: 300_000, CacheScope: "private"}

type initializeResult struct {
	ProtocolVersion string         `json:"protocolVersion"`
	Capabilities    capabilities   `json:"capabilities"`
	ServerInfo      implementation `json:"serverInfo"`
	Instructions    string         `json:"instructions"`
}

type discoverResult struct {
	SupportedVersions []string     `json:"supportedVersions"`
	Capabilities      capabilities `json:"capabilities"`
	Instructions      string       `json:"instructions"`
	caching
}

type modernTrailer struct {
	ResultType string `json:"resultType"`
	Meta       struct {
		ServerInfo implementation `json:"io.modelcontextprotocol/serverInfo"`
	} `json:"_meta"`
}

func (s *Server) prepareMethods() error {
	var failures []error
	members := func(result any) []byte {
		encoded, err := encodeMembers(result)
		failures = append(failures, err)
		return encoded
	}

	trailer := modernTrailer{ResultType: "complete"}
	trailer.Meta.ServerInfo = serverInfo
	s.modernTrailer = members(trailer)

	s.addMethod("tools/list", s.listTools(members(listCaching)))
	s.addMethod("tools/call", s.callTool)
	if s.options.Resources != nil {
		s.addResourceMethods(members)
	}
	if s.options.Prompts != nil {
		s.addPromptMethods(members)
	}
	if s.options.Events != nil {
		s.addEventMethods(members)
	}

	greetings := map[string][]byte{}
	for _, version := range legacyVersions {
		greetings[version] = members(initializeResult{version, s.capabilities, serverInfo, s.options.Instructions})
	}
	s.legacyMethods["initialize"] = initialize(greetings)
	s.legacyMethods["ping"] = fixed(nil)
	s.modernMethods["server/discover"] = fixed(members(discoverResult{allVersions, s.capabilities, s.options.Instructions, listCaching}))
	return errors.Join(failures...)
}

// encodeMembers encodes a struct as a method writes it.
func encodeMembers(result any) ([]byte, error) {
	encoded, err := fastjson.Marshal(result)
	return bytes.TrimSuffix(bytes.TrimPrefix(encoded, []byte("{")), []byte("}")), err
}

// addMethod serves a method in every protocol version.
func (s *Server) addMethod(name string, serve method) {
	s.legacyMethods[name], s.modernMethods[name] = serve, serve
}

func fixed(members []byte) method {
	return func(_ context.Context, _ *grant.Access, _ *message, out *bytes.Buffer) *rpcError {
		out.Write(members)
		return nil
	}
}

func initialize(greetings map[string][]byte) method {
	return func(_ context.Context, _ *grant.Access, m *message, out *bytes.Buffer) *rpcError {
		version := m.params.ProtocolVersion
		if !slices.Contains(legacyVersions, version) {
			version = newestLegacy
		}
		out.Write(greetings[version])
		return nil
	}
}

// onePage serves a list that is never long enough to need a second page.
func onePage(list, caching []byte) method {
	return func(_ context.Context, _ *grant.Access, m *message, out *bytes.Buffer) *rpcError {
		return writePage(m, out, caching, list)
	}
}

func writePage(m *message, out *bytes.Buffer, caching []byte, list ...[]byte) *rpcError {
	if m.params.Cursor != "" {
		return invalidParams("This list has one page. Leave out cursor.")
	}
	for _, part := range list {
		out.Write(part)
	}
	if m.modern {
		out.WriteByte(',')
		out.Write(caching)
	}
	return nil
}

// route finds what serves a request, before anything runs, so that its cost is known.
func (s *Server) route(m *message, header http.Header, inBatch bool) *rpcError {
	if refusal := m.parseParams(); refusal != nil {
		return refusal
	}
	if refusal := m.settleVersion(header); refusal != nil {
		return refusal
	}
	// To a legacy client, 404 would mean "initialize again".
	methods, notFound := s.legacyMethods, http.StatusOK
	if m.modern {
		methods, notFound = s.modernMethods, http.StatusNotFound
	}
	switch m.serve = methods[m.Method]; {
	case m.serve == nil:
		return newError(notFound, codeMethodNotFound, "The method %s is not served.", suggest.Quote(m.Method))
	case m.Method == "initialize" && inBatch:
		return invalidRequest("initialize may not be part of a batch.")
	case m.Method == "tools/call":
		if m.tool = s.tools[m.params.Name]; m.tool == nil {
			return noSuchTool(m.params.Name, s.general.Names)
		}
		m.cost = m.tool.CostOf(m.params.Arguments)
	default:
		m.cost = s.costs[m.Method]
	}
	return nil
}
