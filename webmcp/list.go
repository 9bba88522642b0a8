package webmcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

type listRequest struct {
	// Version is that of the tools which the page has already.
	Version string `json:"version"`
}

type listReply struct {
	// Person is empty for a visitor who is signed out.
	Person  string         `json:"person"`
	Version string         `json:"version"`
	Tools   jsontext.Value `json:"tools,omitzero"`
}

// list always asks Coline, since the script calls it when the sign-in may have changed.
func (x *exchange) list() (jsontext.Value, *refusal) {
	var request listRequest
	if refused := x.read(&request); refused != nil {
		return nil, refused
	}
	who, refused := x.admit(toolkit.Cost{Messages: 1}, func(*person) bool { return false })
	if refused != nil {
		return nil, refused
	}
	var reply listReply
	tools := x.public
	if who != nil {
		offered, err := x.menu.For(x.r.Context(), x.callerAs(who))
		if err != nil {
			return nil, failed(toolkit.Explain(err))
		}
		tools, reply.Person = offered.List, who.handle()
	}
	if reply.Version = tools.version; request.Version != tools.version {
		reply.Tools = tools.descriptions
	}
	encoded, _ := fastjson.Marshal(reply) // the type cannot fail
	return encoded, nil
}
