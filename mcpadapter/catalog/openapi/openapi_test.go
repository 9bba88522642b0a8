package openapi_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/mcpadapter/catalog/openapi"
)

func describing(path, item string) []byte {
	return fmt.Appendf(nil, `{"openapi":"3.0.3","paths":{%q:%s},"components":{"parameters":{
		"loop":{"$ref":"#/components/parameters/loop"},"ids":{"in":"query","name":"ids","explode":false,"schema":{"type":"array"}}}}}`, path, item)
}

const plainGet = `{"get":{"operationId":"look"}}`

var leftOutCases = []struct{ path, item, reason string }{
	{"https://elsewhere.example/api/v1/a", plainGet, "not under api_prefix"},
	{"/api/v10/a", plainGet, "not under api_prefix"},
	{"/api/v1//elsewhere.example/a", plainGet, "plain segments"},
	{"/api/v1/a/../../admin", plainGet, "plain segments"},
	{"/api/v1/a/%2e%2e", plainGet, "plain segments"},
	{"/api/v1/a?b=c", plainGet, "plain segments"},
	{"/api/v1/workspaces/{w}/{anything}", plainGet, "another route"},
	{"/api/v1/OAuth/clients", plainGet, "OAuth"},
	{"/api/v1/a/authorize", plainGet, "OAuth"},
	{"/api/v1/workspaces/{w}/apiKeys", plainGet, "secrets"},
	{"/api/v1/a", `{"get":{"operationId":"revealSigningSecret"}}`, "secrets"},
	{"/api/v1/workspaces/{w}/app-tools/{t}/run", plainGet, "apps"},
	{"/api/v1/workspaces/{w}/mail/sends/{s}/approve", `{"post":{}}`, "approve"},
	{"/api/v1/a", `{"head":{}}`, "no data"},
	{"/api/v1/a", `{"get":{"operationId":"-"}}`, "operationId"},
	{"/api/v1/a", `{"$ref":"other.json"}`, "none is ever fetched"},
	{"/api/v1/a", `{"get":{"parameters":[{"$ref":"#/components/parameters/loop"}]}}`, "circle"},
	{"/api/v1/a", `{"get":{"parameters":[{"in":"header","name":"Host","required":true}]}}`, "sets none"},
	{"/api/v1/a/{id}", `{"get":{"parameters":[{"in":"query","name":"id"}]}}`, "two inputs"},
	{"/api/v1/a", `{"post":{"requestBody":{"content":{"text/csv":{}}}}}`, "not JSON"},
}

func TestAnOperationIsLeftOutWithItsReason(t *testing.T) {
	for _, c := range leftOutCases {
		operations, leftOut, err := openapi.Read(describing(c.path, c.item), "/api/v1")
		if err != nil || len(operations) != 0 || len(leftOut) != 1 || !strings.Contains(leftOut[0].Reason, c.reason) {
			t.Errorf("%s %s: got %v, %v, %v; want %q", c.path, c.item, operations, leftOut, err, c.reason)
		}
	}
}

func readOne(t *testing.T, path, item string) openapi.Operation {
	t.Helper()
	operations, leftOut, err := openapi.Read(describing(path, item), "/api/v1")
	if len(operations) != 1 {
		t.Fatal(path, item, leftOut, err)
	}
	return operations[0]
}

func TestOnlyAPlainGetIsARead(t *testing.T) {
	for item, writes := range map[string]bool{
		plainGet: false, `{"get":{"operationId":"listAuthors"}}`: false,
		`{"get":{"operationId":"markRead"}}`: true, `{"post":{"operationId":"listThings","x-read-only":true}}`: true,
	} {
		if got := readOne(t, "/api/v1/a", item).Writes; got != writes {
			t.Errorf("%s: writes is %t", item, got)
		}
	}
}

func TestInputIsTakenApart(t *testing.T) {
	const parameters = `"parameters":[{"$ref":"#/components/parameters/ids"},{"in":"query","name":"tag","schema":{"type":"array"}}]`
	for _, c := range []struct{ body, input, want string }{
		{`{"properties":{"title":{}}}`, `{"workspace":"w","id":7,"ids":[1,"b"],"tag":["x","y"],"title":null}`, `[w 7] ids=1%2Cb&tag=x&tag=y {"title":null}`},
		{`{"properties":{"id":{}}}`, `{"workspace":"w","id":" a ","body":{"id":"b"}}`, `[w a]  {"id":"b"}`},
		{`{"type":"array"}`, `{"workspace":"w","id":"a","body":[1]}`, `[w a]  [1]`},
	} {
		op := readOne(t, "/api/v1/workspaces/{slug}/a/{id}", `{`+parameters+`,"put":{"requestBody":{"content":{"application/json":{"schema":`+c.body+`}}}}}`)
		request, err := op.Request(jsontext.Value(c.input))
		if got := fmt.Sprintf("%v %s %s", request.PathValues, request.Query.Encode(), request.Body); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v", c.input, got, err)
		}
	}
}

func TestWhatIsNoDescriptionIsRefused(t *testing.T) {
	for description, want := range map[string]string{
		"": "not a JSON object", "openapi: 3.1.0": "not a JSON object", `{"swagger":"2.0","paths":{}}`: "not an OpenAPI 3",
		`{"openapi":"3.1.0"}`: "with paths", strings.Repeat(" ", openapi.MaxSize+1): "larger than 16 MiB",
	} {
		if _, _, err := openapi.Read([]byte(description), "/api/v1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v", description, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range leftOutCases {
		f.Add(c.path, c.item)
	}
	f.Add("/api/v1/a/{b}", `{"post":{"requestBody":{"content":{"application/json":{"schema":{"properties":{"c":{"nullable":true}}}}}}}}`)
	f.Fuzz(func(t *testing.T, path, item string) {
		operations, _, _ := openapi.Read(describing(path, item), "/api/v1")
		for _, op := range operations {
			target, err := (&url.URL{Scheme: "http", Host: "coline"}).Parse(op.Path)
			if err != nil || target.Host != "coline" || target.Path != op.Path || !strings.HasPrefix(target.Path, "/api/v1/") {
				t.Errorf("%q leads to %v, %v", op.Path, target, err)
			}
		}
	})
}
