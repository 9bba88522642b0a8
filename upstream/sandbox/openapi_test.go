package sandbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/colineapp/coline-gateway/upstream/sandbox"
)

// examples holds a query string or a body for each assumed operation, using every assumed input.
var examples = map[string]struct{ query, body, assumedReply string }{
	"list_mail_accounts":   {},
	"list_mail_threads":    {query: "?filter=all&q=e&limit=2&accountId=" + sandbox.AdaMailbox},
	"get_mail_thread":      {},
	"organize_mail_thread": {body: `{"action":"add_label","label":"Sales"}`},
	"send_mail":            {body: `{"to":["a@example.org"],"cc":["b@example.org"],"bcc":[],"subject":"Hi","body":"Hello","clientRequestId":"1"}`},
	"reply_to_mail":        {body: `{"to":["a@example.org"],"body":"Yes"}`},
	"get_mail_send":        {},
	"respond_to_event":     {body: `{"responseStatus":"tentative"}`},
	"create_event":         {body: `{` + lunch + `,` + oneGuest + `}`, assumedReply: "externalEmails.status"},
	"update_event":         {body: `{` + oneGuest + `}`, assumedReply: "event.attendees.4.guestEmail"},
	"list_channels":        {assumedReply: "channels.0.isMember"},
	"list_dms":             {assumedReply: "dms.0.unreadCount"},
	"search":               {body: `{"query":"renewal","sourceKinds":["mail_thread"]}`, assumedReply: "results.0.accountId"},
}

// eachAssumedOperation runs a subtest for every operation of the OpenAPI file, on a fresh sandbox.
func eachAssumedOperation(t *testing.T, opts sandbox.Options, test func(*testing.T, *site, *openapi3filter.RequestValidationInput)) {
	doc, err := openapi3.NewLoader().LoadFromFile("../../docs/assumed-routes.openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	operations := 0
	for template, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			operations++
			t.Run(op.OperationID, func(t *testing.T) {
				example, ok := examples[op.OperationID]
				if !ok {
					t.Fatal("no example")
				}
				s := newSite(t, opts)
				ada := s.as(sandbox.Ada)
				ids := map[string]string{
					"workspaceSlug": sandbox.Acme, "accountId": sandbox.AdaMailbox, "threadId": sandbox.RenewalThread,
					"eventId": sandbox.OffsiteEvent, "sendId": "snd_none",
				}
				if !opts.PublishedOnly {
					ids["sendId"] = ada.post(adaMail+"/send", hello).at("data.send.id")
				}
				path := template
				for name, id := range ids {
					path = strings.ReplaceAll(path, "{"+name+"}", id)
				}
				test(t, s, &openapi3filter.RequestValidationInput{
					Request: ada.request(method, path+example.query, example.body), PathParams: ids,
					Route:   &routers.Route{Spec: doc, Path: template, PathItem: item, Method: method, Operation: op},
					Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
				})
			})
		}
	}
	if operations != len(examples) {
		t.Errorf("the file has %d operations, and there are %d examples", operations, len(examples))
	}
}

func TestAssumedOperationsMatchTheirDescription(t *testing.T) {
	eachAssumedOperation(t, sandbox.Options{}, func(t *testing.T, s *site, in *openapi3filter.RequestValidationInput) {
		if err := openapi3filter.ValidateRequest(t.Context(), in); err != nil {
			t.Fatal(err)
		}
		got, op := s.send(in.Request), in.Route.Operation
		if got.Code >= http.StatusMultipleChoices || op.Responses.Status(got.Code) == nil {
			t.Fatalf("status %d: %s", got.Code, got.Body)
		}
		out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: got.Code, Header: got.Header()}
		if err := openapi3filter.ValidateResponse(t.Context(), out.SetBodyBytes(got.Body.Bytes())); err != nil {
			t.Error(err)
		}
		if field := examples[op.OperationID].assumedReply; field != "" && got.at("data."+field) == absent {
			t.Errorf("no %s in %s", field, got.Body)
		}
	})
}

func TestAssumedOperationsNeedTheirScope(t *testing.T) {
	eachAssumedOperation(t, sandbox.Options{}, func(t *testing.T, s *site, in *openapi3filter.RequestValidationInput) {
		params := signInRequest("person", sandbox.Ada)
		params.Set("scope", "openid")
		code := s.send(formRequest(authorize, params)).callbackParams().Get("code")
		in.Request.Header.Set("Authorization", "Bearer "+s.redeem(code, verifier).at("access_token"))
		message := s.send(in.Request).wantError(403, "OAUTH_SCOPE_FORBIDDEN").at("error.message")
		if scope := (*in.Route.Operation.Security)[0]["oauth"][0]; !strings.Contains(message, scope) {
			t.Errorf("%q does not ask for %s", message, scope)
		}
	})
}

func TestPublishedOnlyServesNothingAssumed(t *testing.T) {
	eachAssumedOperation(t, sandbox.Options{PublishedOnly: true}, func(_ *testing.T, s *site, in *openapi3filter.RequestValidationInput) {
		got, op := s.send(in.Request), in.Route.Operation
		switch example := examples[op.OperationID]; {
		case op.Extensions["x-coline-assumed"] == "route" && op.OperationID != "respond_to_event":
			got.wantPage(404, "could not be found")
		case example.body != "":
			got.wantError(400, "VALIDATION_ERROR")
		default:
			got.wantStatus(200).want("data."+example.assumedReply, absent)
		}
	})
}
