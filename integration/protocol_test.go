package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	modern     = "2026-07-28"
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	ping       = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
)

type rpcResponse struct {
	ID     jsontext.Value `json:"id"`
	Result jsontext.Value `json:"result"`
	Error  struct {
		Code    int            `json:"code"`
		Message string         `json:"message"`
		Data    jsontext.Value `json:"data"`
	} `json:"error"`
}

// request sends a method as a client of that version does. Members are those of params.
func (r *replica) request(token, version, method, name string, members ...string) reply {
	var headers []string
	if version != "2025-03-26" {
		headers = []string{"MCP-Protocol-Version", version}
	}
	if name != "" {
		members = append(members, fmt.Sprintf(`"name":%q`, name))
	}
	if version == modern {
		members = append(members, modernMeta)
		headers = append(headers, "Mcp-Method", method, "Mcp-Name", name)
	}
	return r.rpc(token, fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":{%s}}`, method, strings.Join(members, ",")), headers...)
}

func TestRepliesValidateAgainstTheOfficialSchemas(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	for _, version := range protocolVersions {
		document := string(referenceFile(t, "mcp-schema/"+version+".json"))
		definitions, errorType := "#/$defs/", "JSONRPCErrorResponse"
		if version < "2025-11-25" {
			definitions, errorType = "#/definitions/", "JSONRPCError"
		}
		check := func(resultType string, got reply) {
			t.Helper()
			validate(t, compileSchema(t, document, definitions+"JSONRPCResponse"), got.expect(t, http.StatusOK).Body)
			validate(t, compileSchema(t, document, definitions+resultType), string(decode[rpcResponse](t, got.Body).Result))
		}
		if version == modern {
			check("DiscoverResult", s.request(token, version, "server/discover", ""))
		} else {
			check("InitializeResult", s.request(token, version, "initialize", "", `"protocolVersion":"`+version+`"`))
			check("EmptyResult", s.request(token, version, "ping", ""))
		}
		check("ListToolsResult", s.request(token, version, "tools/list", ""))
		check("CallToolResult", s.request(token, version, "tools/call", "list_workspaces"))
		check("CallToolResult", s.request(token, version, "tools/call", "get_task"))
		for _, refused := range []reply{
			s.request(token, version, "tools/call", "no_such_tool"),
			s.request(token, version, "no/such/method", ""),
			s.request("wrong", version, "tools/list", ""),
		} {
			validate(t, compileSchema(t, document, definitions+errorType), refused.Body)
		}
	}
}

func TestFaultyMessagesGetTheirCodeAndStatus(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	nested := func(depth int) string {
		return `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"x":` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + `}}`
	}
	batch := func(size int) string { return "[" + strings.Repeat(ping+",", size-1) + ping + "]" }
	padded := func(size int) string { return ping + strings.Repeat(" ", size-len(ping)) }
	modernCall := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_profile",` + modernMeta + `}}`
	modernHeaders := func(more ...string) []string {
		return append([]string{"MCP-Protocol-Version", modern, "Mcp-Method", "tools/call", "Mcp-Name", "get_profile"}, more...)
	}

	for name, c := range map[string]struct {
		body         string
		headers      []string
		status, code int
		message      string
	}{
		"empty":                  {"", nil, 400, -32700, "not JSON"},
		"cut off":                {`{"jsonrpc":"2.0","id":1`, nil, 400, -32700, "not JSON"},
		"text after":             {ping + "x", nil, 400, -32700, "not JSON"},
		"text after a batch":     {batch(1) + "]", nil, 400, -32700, "not JSON"},
		"cut-off batch":          {"[" + ping, nil, 400, -32700, "not JSON"},
		"not UTF-8":              {`{"jsonrpc":"2.0","id":1,"method":"` + "\xff" + `"}`, nil, 400, -32700, "UTF-8"},
		"duplicate key":          {`{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/list"}`, nil, 400, -32700, `duplicate key "method"`},
		"duplicate argument":     {`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"arguments":{"a":1,"\u0061":2}}}`, nil, 400, -32700, "duplicate key"},
		"key in another case":    {`{"jsonrpc":"2.0","id":1,"Method":"ping"}`, nil, 400, -32600, "method"},
		"name with a NUL":        {`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name\u0000":"get_profile"}}`, nil, 200, -32602, "no tool"},
		"no jsonrpc":             {`{"id":1,"method":"ping"}`, nil, 400, -32600, "2.0"},
		"a number":               {`5`, nil, 400, -32600, "object"},
		"null id":                {`{"jsonrpc":"2.0","id":null,"method":"ping"}`, nil, 400, -32600, "id"},
		"fractional id":          {`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, nil, 400, -32600, "id"},
		"params as a list":       {`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":[]}`, nil, 400, -32602, "params"},
		"depth 64":               {nested(64), nil, 200, 0, ""},
		"depth 65":               {nested(65), nil, 400, -32600, "64"},
		"4 MiB":                  {padded(4 << 20), nil, 200, 0, ""},
		"byte order mark":        {"\ufeff" + ping + "\r\n", nil, 200, 0, ""},
		"batch of 51":            {batch(51), nil, 400, -32600, "50"},
		"empty batch":            {"[]", nil, 400, -32600, "empty"},
		"batch in 2025-06-18":    {batch(1), []string{"MCP-Protocol-Version", "2025-06-18"}, 400, -32600, "2025-03-26"},
		"unknown legacy method":  {`{"jsonrpc":"2.0","id":1,"method":"server/discover"}`, nil, 200, -32601, "server/discover"},
		"removed method":         {`{"jsonrpc":"2.0","id":1,"method":"ping","params":{` + modernMeta + `}}`, modernHeaders("Mcp-Method", "ping"), 404, -32601, "ping"},
		"unknown tool":           {toolCall(1, "list_task", nil), nil, 200, -32602, `Did you mean "list_tasks"`},
		"bad cursor":             {`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":"x"}}`, nil, 200, -32602, "cursor"},
		"unknown version":        {ping, []string{"MCP-Protocol-Version", "2024-11-05"}, 400, -32022, "2024-11-05"},
		"modern without meta":    {ping, modernHeaders(), 400, -32602, "protocolVersion"},
		"modern without header":  {modernCall, nil, 400, -32020, "MCP-Protocol-Version"},
		"another method header":  {modernCall, modernHeaders("Mcp-Method", "Tools/Call"), 400, -32020, "Mcp-Method"},
		"another name header":    {modernCall, modernHeaders("Mcp-Name", "delete_task"), 400, -32020, "Mcp-Name"},
		"name header in base64":  {modernCall, modernHeaders("Mcp-Name", "=?base64?Z2V0X3Byb2ZpbGU=?="), 200, 0, ""},
		"session id, never ours": {ping, []string{"Mcp-Session-Id", "stale"}, 200, 0, ""},
	} {
		got := s.rpc(token, c.body, c.headers...)
		equal(t, name+": status", got.Status, c.status)
		failure := decode[rpcResponse](t, got.Body).Error
		equal(t, name+": code", failure.Code, c.code)
		contains(t, name+": "+failure.Message, c.message)
		equal(t, name+": status with a bad token", s.rpc("wrong", c.body, c.headers...).Status, http.StatusUnauthorized)
	}
	equal(t, "replies to a batch of 50", len(decode[[]rpcResponse](t, s.rpc(token, batch(50)).Body)), 50)

	// The refusal comes before the body is sent.
	tooLarge := s.rawRequest("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + token + "\r\nContent-Length: 4194305\r\n\r\n")
	contains(t, tooLarge.expect(t, http.StatusRequestEntityTooLarge).Body, "4 MiB")
	equal(t, "the connection is given up", tooLarge.Closes, true)
	unsized := fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", 4<<20+1, padded(4<<20+1))
	s.rawRequest("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "+token+"\r\n"+unsized).expect(t, http.StatusRequestEntityTooLarge)
}

func TestIDsAndBatchesAreAnsweredFaithfully(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	for _, id := range []string{`0`, `-3`, `12345678901234567890123`, `""`, `"../x?a=b \u00e9"`} {
		for _, method := range []string{"ping", "unknown"} {
			got := s.rpc(token, `{"jsonrpc":"2.0","id":`+id+`,"method":"`+method+`"}`)
			equal(t, "id", string(decode[rpcResponse](t, got.Body).ID), id)
		}
	}

	const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	for _, silent := range []string{notification, "[" + notification + `,{"jsonrpc":"2.0","id":1,"result":{}}]`} {
		equal(t, "the body of a 202", s.rpc(token, silent).expect(t, http.StatusAccepted).Body, "")
	}
	seen := s.tap.during(func() {
		s.rpc(token, `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"get_profile"}}`).expect(t, http.StatusAccepted)
	})
	equal(t, "calls made by a notification", len(seen), 0)

	replies := decode[[]rpcResponse](t, s.rpc(token, "["+strings.Join([]string{
		toolCall("a", "create_task", onEngineering.with("title", "Made in a batch")), notification, "1",
		`{"jsonrpc":"2.0","id":"b","method":"initialize"}`, toolCall("c", "find_task", inAcme.with("reference", "made in a batch")),
	}, ",")+"]").expect(t, http.StatusOK).Body)
	var summary []string
	for _, r := range replies {
		summary = append(summary, fmt.Sprint(r.ID, " ", r.Error.Code))
	}
	equal(t, "the replies", summary, []string{`"a" 0`, "null -32600", `"b" -32600`, `"c" 0`})
	contains(t, string(replies[3].Result), "Made in a batch")
}

func TestHTTPIsAsTolerantAsRealClientsNeed(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	const pong = `{"jsonrpc":"2.0","id":1,"result":{}}`
	for accept, want := range map[string]string{
		"": pong, "*/*": pong, "application/json": pong, "text/event-stream, application/json": pong,
		"text/event-stream": "event: message\ndata: " + pong + "\n\n",
	} {
		equal(t, "the reply for Accept "+accept, s.rpc(token, ping, "Accept", accept).Body, want)
	}
	equal(t, "/mcp/", send(t.Context(), plainClient, http.MethodPost, s.URL+"/mcp/", ping, "Authorization", "bearer  "+token).Body, pong)
	contains(t, s.rpc(token, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2026-07-28"}}`).Body, `"protocolVersion":"2025-11-25"`)
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		send(t.Context(), plainClient, method, s.URL+"/mcp", "", "Authorization", "Bearer "+token).expect(t, http.StatusMethodNotAllowed)
	}

	for _, unsigned := range []reply{s.get("/mcp"), send(t.Context(), plainClient, http.MethodPost, s.URL+"/mcp?access_token="+token, ping)} {
		challenge := unsigned.expect(t, http.StatusUnauthorized).Header.Get("WWW-Authenticate")
		contains(t, challenge, `resource_metadata="`+s.URL+`/.well-known/oauth-protected-resource/mcp"`)
		lacks(t, challenge, "error=")
	}
	contains(t, s.rpc(s.coline.IssueToken(sandbox.Ada), ping).expect(t, http.StatusUnauthorized).Header.Get("WWW-Authenticate"), `error="invalid_token"`)

	for _, probe := range []string{"/.well-known/oauth-authorization-server/mcp", "/mcp/.well-known/oauth-authorization-server", "/mcp/.well-known/openid-configuration"} {
		s.get(probe).expect(t, http.StatusNotFound)
	}
	s.get("/elsewhere").expect(t, http.StatusTeapot)
}

func TestOriginAndHostAreChecked(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "allowed_origins HTTPS://App.example:443/"})
	token := s.signIn(sandbox.Ada)
	for _, origin := range []string{"http://localhost:6274", "https://app.example", s.SiteURL} {
		preflight := send(t.Context(), plainClient, http.MethodOptions, s.URL+"/mcp", "", "Origin", origin,
			"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,mcp-method").expect(t, http.StatusNoContent)
		equal(t, "allowed headers", preflight.Header.Get("Access-Control-Allow-Headers"), "authorization,mcp-method")
		refused := s.rpc("wrong", ping, "Origin", origin).expect(t, http.StatusUnauthorized)
		equal(t, "allowed origin", refused.Header.Get("Access-Control-Allow-Origin"), origin)
		contains(t, refused.Header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate")
	}
	for _, origin := range []string{"https://evil.example", "null", "https://app.example.evil.example", "http://app.example", "http://localhost.evil.example"} {
		refused := s.rpc(token, ping, "Origin", origin).expect(t, http.StatusForbidden)
		equal(t, "allowed origin", refused.Header.Get("Access-Control-Allow-Origin"), "")
	}
	s.rpc(token, ping, "Host", "evil.example").expect(t, http.StatusForbidden)
	contains(t, s.get("/.well-known/oauth-authorization-server", "Host", "localhost:1").Body, `"issuer":"`+s.URL+`"`)
}
