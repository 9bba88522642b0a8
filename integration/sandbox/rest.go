package sandbox

import (
	"errors"
	"net/http"
	"net/url"
)

// call is one REST request from a signed-in person or an outside agent.
type call struct {
	*request
	server    *Server
	person    *person
	agent     *agent // set in place of person
	scope     string
	workspace *workspace // nil on routes outside a workspace
	query     url.Values
}

// named is the usual content of the data envelope: one value under one name.
type named[T any] map[string]T

// created marks a handler's result as a 201.
type created struct{ data any }

var acknowledged = named[bool]{"ok": true}

// rest applies what every route shares: sign-in, scope, membership and rate limit.
func (s *Server) rest(rt route) handler {
	return func(r *request) reply {
		g, refusal := s.authenticateCaller(r)
		if refusal == errForeignOrigin {
			return refusal.reply()
		}
		if refusal != nil {
			challenge := `Bearer resource_metadata="` + s.opts.URL + `/.well-known/oauth-protected-resource"`
			return refusal.reply().with("WWW-Authenticate", challenge)
		}
		if !hasWord(g.scope, rt.scope) {
			return lacksScope(rt.scope).reply()
		}
		c := &call{request: r, server: s, person: g.person, scope: g.scope}
		if rt.inWorkspace() {
			c.workspace = s.workspaceNamed(r.PathValue("workspace"))
			if c.workspace == nil || !c.workspace.has(c.person) {
				return notFound("WORKSPACE_NOT_FOUND", "Workspace").reply()
			}
		}
		return c.rateLimited(func() reply {
			result, err := c.run(rt)
			if made, ok := result.(created); ok && s.opts.Unkind {
				result = made.data
			}
			return envelop(result, err)
		})
	}
}

func (c *call) run(rt route) (any, error) {
	var err error
	if c.query, err = url.ParseQuery(c.URL.RawQuery); err != nil {
		return nil, badRequest("The query string is malformed.")
	}
	for name, values := range c.query {
		if !rt.accepts(name) {
			return nil, invalid(name, "unknown query parameter")
		}
		if len(values) > 1 {
			return nil, invalid(name, "given more than once")
		}
	}
	return rt.handle(c)
}

// servesAssumed reports whether fields that Coline does not document are taken and given.
func (c *call) servesAssumed() bool { return !c.server.opts.PublishedOnly }

func (c *call) unkind() bool { return c.server.opts.Unkind }

func envelop(result any, err error) reply {
	if refusal, ok := errors.AsType[*apiError](err); ok {
		return refusal.reply()
	}
	if err != nil {
		return errInternal.reply()
	}
	switch result := result.(type) {
	case reply:
		return result
	case created:
		return jsonReply(http.StatusCreated, named[any]{"data": result.data})
	default:
		return jsonReply(http.StatusOK, named[any]{"data": result})
	}
}
