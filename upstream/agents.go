package upstream

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"
)

// AgentAPISegment follows the API prefix in the path of every Agent API route.
const AgentAPISegment = "agent-api"

// These name a failure. The agent chooses the method and path, so they are not in the route table.
var (
	agentRead = &Route{Name: "agent_api_read"}
	agentPost = &Route{Name: "agent_api_post", Mutates: true}
)

// AgentCall is an outside agent's request, to be passed on as it is.
type AgentCall struct {
	Method string
	// Target gives the path and query.
	Target *url.URL
	// Header holds end-to-end headers only. Sending may alter it.
	Header http.Header
	// Body may be reused once the call has returned.
	Body []byte
}

// IsRead reports whether the call changes nothing.
func (c AgentCall) IsRead() bool {
	return c.Method == http.MethodGet || c.Method == http.MethodHead
}

// AgentReply is Coline's answer, whatever its status.
type AgentReply struct {
	Status int
	Header http.Header
}

// ProvesToken reports whether Coline gives this reply only to a token that it knows. Other methods,
// such as OPTIONS, may succeed without one.
func (r AgentReply) ProvesToken(method string) bool {
	code := r.Header.Get("X-Coline-Error-Code")
	return code == "AGENT_PAUSED" || code == "NOT_IN_CONVERSATION" ||
		r.Status/100 == 2 && (method == http.MethodGet || method == http.MethodPost)
}

// PassAgentCall sends a call, never twice unless it is a read, and writes the whole reply's body to into.
func (c *Client) PassAgentCall(ctx context.Context, call AgentCall, into *bytes.Buffer) (_ AgentReply, failure *Error) {
	route := agentRead
	if !call.IsRead() {
		route = agentPost
	}
	defer measure(route, time.Now(), &failure)
	// The transport repeats a request that has one of these keys. In lower case it sends the header
	// without noticing it.
	for name, unnoticed := range map[string]string{"Idempotency-Key": "idempotency-key", "X-Idempotency-Key": "x-idempotency-key"} {
		if values, given := call.Header[name]; given {
			delete(call.Header, name)
			call.Header[unnoticed] = values
		}
	}
	if _, given := call.Header["User-Agent"]; !given {
		call.Header["User-Agent"] = nil // or Go's own is sent
	}
	target := url.URL{
		Scheme: c.origin.Scheme, Host: c.origin.Host,
		Path: call.Target.Path, RawPath: call.Target.RawPath, RawQuery: call.Target.RawQuery, ForceQuery: call.Target.ForceQuery,
	}
	outgoing := &http.Request{Method: call.Method, URL: &target, Header: call.Header}
	if len(call.Body) > 0 {
		// The transport may go on sending after an early reply, when call.Body belongs to another request.
		body := bytes.Clone(call.Body)
		outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		outgoing.Body, outgoing.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	head, failure := c.roundTrip(ctx, route, outgoing, into)
	if failure != nil {
		return AgentReply{}, failure
	}
	return AgentReply(head), nil
}
