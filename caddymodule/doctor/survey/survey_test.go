package survey

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/upstream"
)

// A reply that is said to work must be one that the typed calls can decode.
func FuzzJudgeReplies(f *testing.F) {
	f.Add(`{"data":{"members":[{"id":"u","email":"a@b","firstName":null,"lastName":"x","workspaceMemberId":"m"}]}}`)
	f.Add(`{"data":{"tasks":[{"status":7},null,[]],"messages":[{"content":[{"type":"text"},3]}],"rows":[{"cells":{"a":1}}]}}`)
	f.Fuzz(func(t *testing.T, body string) {
		var reply any
		if json.Unmarshal([]byte(body), &reply) != nil {
			return
		}
		for _, route := range upstream.SampleOrder() {
			shape := route.Shape()
			if judgeReplies(route, []any{reply}, ByReply).Verdict != Works || route.Kind != upstream.KindMember {
				continue
			}
			typed := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "Data", Type: shape.Reply, Tag: `json:"data"`}}))
			if fastjson.Unmarshal([]byte(body), typed.Interface()) != nil || typed.Elem().Field(0).Field(0).IsZero() {
				t.Error("said to work, but does not decode")
			}
		}
	})
}

func FuzzReadDescription(f *testing.F) {
	f.Add(`{"paths":{"/workspaces/{w}/notes":{"post":{"requestBody":{"$ref":"#/b"},"responses":{"201":{"$ref":"#/b"}}}},"/x/{y}/drives":{"get":{}}},
		"b":{"content":{"application/json":{"schema":{"properties":{"data":{"type":"array","items":{"anyOf":[{"$ref":"#/b"},{"const":"a"},{}]}}}}}}}}`)
	client, err := upstream.New(config.Config{SiteURL: "http://127.0.0.1", Upstream: "http://127.0.0.1"})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(client.Close)
	f.Fuzz(func(t *testing.T, text string) {
		description, err := ReadDescription(client, []byte(text), "")
		if err != nil {
			return
		}
		for _, route := range upstream.SampleOrder() {
			if finding, said := description.judge(route); said && finding.Basis != ByDescription {
				t.Errorf("%s: basis %q", route.Name, finding.Basis)
			}
			description.newAddress(route)
		}
	})
}
