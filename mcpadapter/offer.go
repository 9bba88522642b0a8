package mcpadapter

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// offer is the tools that one caller gets, with the encoded list of their descriptions.
type offer = policy.Offer[jsontext.Value]

func encodeTools(listed []*toolkit.Tool) (jsontext.Value, error) {
	return fastjson.Marshal(describeTools(listed))
}

func (s *Server) listTools(rules *policy.Rules) ([]byte, error) {
	offered, err := s.menu.Under(rules)
	if err != nil {
		return nil, err
	}
	return offered.List, nil
}

// offeredTool returns the tool of a tools/call under the caller's rules. A hidden one is like no other name.
func (s *Server) offeredTool(ctx context.Context, caller toolkit.Caller, m *message) (*toolkit.Tool, *rpcError) {
	rules, err := s.options.Policy.For(ctx, caller)
	var offered *offer
	if err == nil {
		offered, err = s.menu.ToCall(rules)
	}
	if err != nil {
		return nil, rulesUnknown(err)
	}
	if tool := offered.Tools[m.tool.Name]; tool != nil {
		return tool, nil
	}
	reason := rules.Decide(policy.Subject{Tool: m.tool}.Prepare()).Reason()
	s.options.Runner.RecordRefusal(ctx, caller, m.tool, m.params.Arguments, audit.Hidden, reason)
	return nil, noSuchTool(m.tool.Name, nil)
}

func noSuchTool(name string, known []string) *rpcError {
	return invalidParams("There is no tool %s.%s", suggest.Quote(name), suggest.DidYouMean(name, known))
}

// rulesUnknown answers a request whose rules depend on something that Coline did not tell.
func rulesUnknown(err error) *rpcError {
	return failed(toolkit.Explain(err), "The gateway could not learn which rules hold for this person. ")
}
