// Package mcpadapter speaks MCP: stateless Streamable HTTP, in four protocol versions on one URL.
package mcpadapter

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/events"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/cancel"
	"github.com/colineapp/coline-gateway/upstream"
)

// Options are the parts that an endpoint is made from. All but Events, Resources and Prompts are required.
type Options struct {
	Config   config.Config
	Endpoint grant.Endpoint
	// Tools are offered to each caller as Policy allows.
	Tools  []*toolkit.Tool
	Policy *policy.Policy
	// Instructions tell a model how to use the tools.
	Instructions string
	// Events is nil on an endpoint without them.
	Events    *events.Service
	Resources []toolkit.Resource
	Prompts   []toolkit.Prompt

	Runner *toolkit.Runner
	Grants *grant.Store
	Coline *upstream.Client
	Calls  *cancel.Registry
	// FalseTokens is shared by the endpoints.
	FalseTokens *ratelimit.FalseTokens
	// Challenge gives the WWW-Authenticate header. The cause is nil when no token was sent.
	Challenge func(endpoint grant.Endpoint, cause error) string
	Log       *zap.Logger
}

// Server is one MCP endpoint. The request's context must carry the deadline.
type Server struct {
	options Options
	// tools holds them all, since a call is priced before its caller is known.
	tools map[string]*toolkit.Tool
	menu  *policy.Menu[jsontext.Value]
	// general is what the general rules leave, for the server card and suggestions.
	general *policy.Offer[jsontext.Value]

	methods      map[string]method
	capabilities capabilities
}

// NewServer touches no network.
func NewServer(options Options) (*Server, error) {
	s := &Server{options: options, tools: map[string]*toolkit.Tool{}}
	s.addMethods()
	for _, tool := range options.Tools {
		s.tools[tool.Name] = tool
	}
	var err error
	s.menu = policy.NewMenu(options.Policy, options.Tools, encodeTools)
	s.menu.Omit = options.Runner.Served.Omits
	if s.general, err = s.menu.Under(options.Policy.General()); err != nil {
		return nil, fmt.Errorf("describing %s: %w", options.Endpoint, err)
	}
	return s, nil
}
