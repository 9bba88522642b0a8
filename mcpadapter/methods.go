package mcpadapter

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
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

type resultMeta struct {
	ServerInfo implementation `json:"io.modelcontextprotocol/serverInfo"`
}

// modernTrailer holds the members that end every modern result.
var modernTrailer, _ = encodeMembers(struct { // strings always encode
	ResultType string     `json:"resultType"`
	Meta       resultMeta `json:"_meta"`
}{"complete", resultMeta{serverInfo}})

// isModern holds the methods that only modern versions have, or only legacy ones.
var isModern = map[string]bool{"server/discover": true, "initialize": false, "ping": false}

// costs holds the methods, other than tools/call, that reach Coline.
var costs = map[string]toolkit.Cost{"resources/read": {Reads: 1}, "events/subscribe": {Reads: 1}, "events/unsubscribe": {Reads: 1}}

func (s *Server) addMethods() {
	s.methods = map[string]method{
		"initialize": s.initialize, "server/discover": s.discover, "ping": ping,
		"tools/list": s.list("tools", s.listTools), "tools/call": s.callTool,
	}
	if s.options.Resources != nil {
		s.addResourceMethods()
	}
	if s.options.Prompts != nil {
		s.addPromptMethods()
	}
	if s.options.Events != nil {
		s.addEventMethods()
	}
}

// encodeMembers encodes a struct as a method writes it.
func encodeMembers(result any) ([]byte, error) {
	encoded, err := fastjson.Marshal(result)
	return bytes.TrimSuffix(bytes.TrimPrefix(encoded, []byte("{")), []byte("}")), err
}

func (s *Server) writeMembers(out *bytes.Buffer, result any) *rpcError {
	encoded, err := encodeMembers(result)
	if err != nil {
		s.options.Log.Error("a result could not be encoded", zap.Error(err))
		return newError(http.StatusOK, codeInternal, "The request was served, but its result could not be encoded.")
	}
	out.Write(encoded)
	return nil
}

func ping(context.Context, *grant.Access, *message, *bytes.Buffer) *rpcError {
	return nil
}

func (s *Server) initialize(_ context.Context, _ *grant.Access, m *message, out *bytes.Buffer) *rpcError {
	version := m.params.ProtocolVersion
	if !slices.Contains(legacyVersions, version) {
		version = newestLegacy
	}
	return s.writeMembers(out, initializeResult{version, s.capabilities, serverInfo, s.options.Instructions})
}

func (s *Server) discover(_ context.Context, _ *grant.Access, _ *message, out *bytes.Buffer) *rpcError {
	return s.writeMembers(out, discoverResult{allVersions, s.capabilities, s.options.Instructions, listCaching})
}

// list serves an array that follows the caller's rules, and is never long enough to need a second page.
func (s *Server) list(member string, encode func(*policy.Rules) ([]byte, error)) method {
	return func(ctx context.Context, access *grant.Access, m *message, out *bytes.Buffer) *rpcError {
		if m.params.Cursor != "" {
			return invalidParams("This list has one page. Leave out cursor.")
		}
		rules, err := s.options.Policy.For(ctx, s.caller(access))
		var array []byte
		if err == nil {
			array, err = encode(rules)
		}
		if err != nil {
			return rulesUnknown(err)
		}
		out.WriteString(`"` + member + `":`)
		out.Write(array)
		if !m.modern {
			return nil
		}
		out.WriteByte(',')
		return s.writeMembers(out, listCaching)
	}
}

// route finds what serves a request, before anything runs, so that its cost is known.
func (s *Server) route(m *message, header http.Header, inBatch bool) *rpcError {
	if refusal := m.parseParams(); refusal != nil {
		return refusal
	}
	if refusal := m.settleVersion(header); refusal != nil {
		return refusal
	}
	notFound := http.StatusOK // to a legacy client, 404 would mean "initialize again"
	if m.modern {
		notFound = http.StatusNotFound
	}
	modern, inSomeVersions := isModern[m.Method]
	switch m.serve = s.methods[m.Method]; {
	case m.serve == nil, inSomeVersions && modern != m.modern:
		return newError(notFound, codeMethodNotFound, "The method %s is not served.", suggest.Quote(m.Method))
	case m.Method == "initialize" && inBatch:
		return invalidRequest("initialize may not be part of a batch.")
	case m.Method == "tools/call":
		if m.tool = s.tools[m.params.Name]; m.tool == nil {
			return noSuchTool(m.params.Name, s.general.Names)
		}
		m.cost = m.tool.CostOf(m.params.Arguments)
	default:
		m.cost = costs[m.Method]
	}
	return nil
}
