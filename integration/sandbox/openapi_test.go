package sandbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/colineapp/coline-gateway/integration/sandbox"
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

	"list_sheets":          {query: "?limit=1", assumedReply: "sheets.0.title"},
	"get_sheet":            {},
	"list_sheet_rows":      {query: "?limit=1&tableId=" + sandbox.BudgetTable},
	"add_sheet_rows":       {query: "?tableId=" + sandbox.BudgetTable, body: `{"rows":[{"cells":{"Item":"Cake"}}]}`},
	"resolve_tasks":        {body: `{"reference":"login loop","limit":10}`, assumedReply: "matches.0.taskboardId"},
	"list_task_relations":  {assumedReply: "blocking.0.relationId"},
	"add_task_relation":    {body: relatesToOffer},
	"remove_task_relation": {query: "?relationId={relationId}"},
	"list_code_sessions":   {query: "?limit=1", assumedReply: "sessions.0.state"},
	"start_code_session":   {body: fixLogin},
	"get_code_session":     {},
	"stop_code_session":    {},
	"list_repositories":    {query: "?q=b&limit=5", assumedReply: "repositories.1.name"},
	"search_code":          {query: "?q=login+redirect&mode=semantic&limit=1&repositoryId=" + sandbox.WebRepository, assumedReply: "results.0.line"},
	"list_app_tools":       {assumedReply: "tools.3.requiresApproval"},
	"run_app_tool":         {body: `{` + greeting + `}`, assumedReply: "approvalUrl"},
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
					"eventId": sandbox.OffsiteEvent, "sendId": "snd_none", "sheetId": sandbox.BudgetSheet,
					"taskboardId": sandbox.EngineeringBoard, "taskId": sandbox.LoginBugTask, "relationId": "rel_none",
					"sessionId": "ses_none", "toolName": sandbox.AppExternalTool,
				}
				if !opts.PublishedOnly {
					ids["sendId"] = ada.post(adaMail+"/send", hello).at("data.send.id")
					ids["relationId"] = ada.post(loginBugRelations, blocksAnnouncement).at("data.relation.id")
					ids["sessionId"] = ada.post(codeSessions, fixLogin).at("data.session.id")
				}
				path := template + example.query
				for name, id := range ids {
					path = strings.ReplaceAll(path, "{"+name+"}", id)
				}
				test(t, s, &openapi3filter.RequestValidationInput{
					Request: ada.request(method, path, example.body), PathParams: ids,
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

// sendAsDescribed checks a request, and its successful reply, against their operation.
func (s *site) sendAsDescribed(in *openapi3filter.RequestValidationInput) response {
	s.t.Helper()
	if err := openapi3filter.ValidateRequest(s.t.Context(), in); err != nil {
		s.t.Fatal(err)
	}
	got := s.send(in.Request)
	if got.Code >= http.StatusMultipleChoices || in.Route.Operation.Responses.Status(got.Code) == nil {
		s.t.Fatalf("status %d: %s", got.Code, got.Body)
	}
	out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: got.Code, Header: got.Header()}
	if err := openapi3filter.ValidateResponse(s.t.Context(), out.SetBodyBytes(got.Body.Bytes())); err != nil {
		s.t.Error(err)
	}
	return got
}

// withScope signs Ada in with just that scope.
func (s *site) withScope(scope string) client {
	params := signInRequest("person", sandbox.Ada)
	params.Set("scope", scope)
	return s.holding(s.redeem(s.send(formRequest(authorize, params)).callbackParams().Get("code"), verifier))
}

func TestAssumedOperationsMatchTheirDescription(t *testing.T) {
	eachAssumedOperation(t, sandbox.Options{}, func(t *testing.T, s *site, in *openapi3filter.RequestValidationInput) {
		got, op := s.sendAsDescribed(in), in.Route.Operation
		if field := examples[op.OperationID].assumedReply; field != "" && got.at("data."+field) == absent {
			t.Errorf("no %s in %s", field, got.Body)
		}
	})
}

func TestAssumedOperationsNeedTheirScope(t *testing.T) {
	eachAssumedOperation(t, sandbox.Options{}, func(t *testing.T, s *site, in *openapi3filter.RequestValidationInput) {
		in.Request.Header.Set("Authorization", "Bearer "+s.withScope("openid").token)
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

func TestNewerRoutesMatchTheServedDescription(t *testing.T) {
	const template = "/api/v1/workspaces/{workspaceSlug}/time-entries"
	load := func(s *site) *openapi3.T {
		doc, err := openapi3.NewLoader().LoadFromData(s.visit(sandbox.DescriptionPath).Body.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		if err := doc.Validate(t.Context()); err != nil {
			t.Fatal(err)
		}
		return doc
	}
	s := newSite(t, sandbox.Options{})
	doc, ada := load(s), s.as(sandbox.Ada)
	do := func(method, query, body string) response {
		item := doc.Paths.Value(template)
		return s.sendAsDescribed(&openapi3filter.RequestValidationInput{
			Request: ada.request(method, acme+"/time-entries"+query, body), PathParams: map[string]string{"workspaceSlug": sandbox.Acme},
			Route:   &routers.Route{Spec: doc, Path: template, PathItem: item, Method: method, Operation: item.GetOperation(method)},
			Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
		})
	}
	const period = `"period":{"startsAt":"2027-03-03T09:00:00Z","minutes":30}`
	do("POST", "", `{"entries":[{"taskId":"`+sandbox.LoginBugTask+`",`+period+`,"note":null},{"taskId":"`+sandbox.OfferTask+`",`+period+`,"note":"Call"}]}`)
	do("GET", "?taskId="+sandbox.OfferTask, "").want("data.entries.*.note", "[Call]")
	s.as(sandbox.Ben).get(acme+"/time-entries").want("data.entries.*.note", "[<nil>]")

	published := newSite(t, sandbox.Options{PublishedOnly: true})
	published.as(sandbox.Ada).get(acme+"/time-entries").wantPage(404, "could not be found")
	if paths := load(published).Paths; paths.Len() != 3 || paths.Value(template) != nil {
		t.Errorf("published paths: %v", paths.InMatchingOrder())
	}
}
