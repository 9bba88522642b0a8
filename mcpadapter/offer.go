package mcpadapter

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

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

func noSuchTool(name string, known []string) *rpcError {
	return invalidParams("There is no tool %s.%s", suggest.Quote(name), suggest.DidYouMean(name, known))
}

// rulesUnknown answers a request whose rules depend on something that Coline did not tell.
func rulesUnknown(err error) *rpcError {
	return failed(toolkit.Explain(err), "The gateway could not learn which rules hold for this person. ")
}
