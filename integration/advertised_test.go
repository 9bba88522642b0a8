package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestEveryToolStatesAllFourHints(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	listed := decode[struct {
		Result struct {
			Tools []struct {
				Name  string `json:"name"`
				Hints args   `json:"annotations"`
			} `json:"tools"`
		} `json:"result"`
	}](t, s.request(s.signIn(sandbox.Ada), modern, "tools/list", "").Body).Result.Tools
	equal(t, "tools", len(listed), 37)
	named := map[any]string{}
	for _, tool := range listed {
		title, want := tool.Hints["title"], areaTools()[tool.Name].Hints
		equal(t, "another tool with the title of "+tool.Name, named[title], "")
		named[title] = tool.Name
		equal(t, "the hints of "+tool.Name, tool.Hints, args{
			"title": title, "readOnlyHint": want.ReadOnly, "destructiveHint": want.Destructive,
			"idempotentHint": want.Idempotent, "openWorldHint": want.OpenWorld,
		})
	}
	equal(t, "tools by title", []string{named["List mail threads"], named["Reply to mail"], named["Fetch"], named[""], named[nil]},
		[]string{"list_mail_threads", "reply_to_mail", "fetch", "", ""})
}

func TestOnlyWhatIsServedIsAdvertised(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada, "scope", "workspace.read tools.read")
	for _, endpoint := range []struct {
		post         func(token, body string, headers ...string) reply
		capabilities string
	}{
		{s.rpc, `{"tools":{},"events":{},"extensions":{"io.modelcontextprotocol/events":{}}}`},
		{s.agentRPC, `{"tools":{},"resources":{},"prompts":{}}`},
	} {
		greeting := endpoint.post(token, `{"jsonrpc":"2.0","id":1,"method":"initialize"}`).expect(t, http.StatusOK)
		equal(t, "the session id", greeting.Header.Get("Mcp-Session-Id"), "")
		equal(t, "capabilities", decode[struct {
			Capabilities jsontext.Value `json:"capabilities"`
		}](t, string(decode[rpcResponse](t, greeting.Body).Result)).Capabilities.String(), endpoint.capabilities)
		for _, method := range []string{"resources/subscribe", "tasks/get", "sampling/createMessage", "elicitation/create"} {
			answer := endpoint.post(token, `{"jsonrpc":"2.0","id":1,"method":"`+method+`"}`)
			equal(t, "the error for "+method, decode[rpcResponse](t, answer.Body).Error.Code, -32601)
		}
	}
}

func TestTheServerCardLeadsToSignIn(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	metadata := "/.well-known/oauth-protected-resource/mcp"
	contains(t, s.get("/.well-known/mcp/server-card.json").Body,
		`"authentication":{"required":true,"schemes":["oauth2"],"resourceMetadata":"`+s.URL+metadata+`","scopes":["workspace.read",`)
	contains(t, s.get(metadata).expect(t, http.StatusOK).Body, `"resource":"`+s.URL+`/mcp"`)
}

func TestTheConsentPageListsEachAbility(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	authorize := s.oauthConfig(s.register(redirectURI)).AuthCodeURL("state") + "&code_challenge_method=S256&code_challenge=" + strings.Repeat("a", 43)
	consent := func(query string) string { return newBrowser(t).open(authorize+query).expect(t, http.StatusOK).Body }
	contains(t, consent(""), "name and email", "workspaces and teammates", "send mail as you", "Read your channels and direct messages; post as you",
		"Read, create, change and delete tasks", "change and answer events", "create and edit docs", "create and edit notes")
	contains(t, consent("&scope=tools.read+tools.write"), "Read and make changes through installed apps", "post as you")
	readOnly := consent("&scope=tools.read")
	contains(t, readOnly, "Read through installed apps", "Read tasks")
	lacks(t, readOnly, "make changes", "change and", "send mail", "post as you")
}
