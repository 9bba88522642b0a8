package schema_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

type sample struct {
	Name  string   `json:"name" jsonschema:"What to call it."`
	Text  string   `json:"text,omitzero" max:"2000"`
	Limit int      `json:"limit,omitzero" min:"1" max:"50"`
	Done  *bool    `json:"done,omitzero"`
	Tags  []string `json:"tags,omitzero" max:"3" enum:"needs_reply,b"`
	Rule  *struct {
		Every string `json:"every"`
		Count int    `json:"count,omitzero"`
	} `json:"rule,omitzero"`
}

var sampleSchema = schema.For[sample]()

func TestConform(t *testing.T) {
	for given, want := range map[string]string{
		`{"name":" a ","text":"  b\r\nc\r "}`:                                           `{"name":"a","text":"  b\nc\n "}`,
		`{"name":"a","limit":"20","done":"false","tags":"[\"b\"]"}`:                     `{"name":"a","limit":20,"done":false,"tags":["b"]}`,
		`{"limit":2e1,"name":"20"}`:                                                     `{"limit":20,"name":"20"}`,
		`{"text":" ","name":"a","limit":"","done":null,"rule":{}}`:                      `{"name":"a"}`,
		`{"name":"a","tags":["",null],"rule":{"every":""}}`:                             `{"name":"a"}`,
		`{"name":"a","tags":["","Needs Reply"]}`:                                        `{"name":"a","tags":["needs_reply"]}`,
		`"{\"name\":\"a\",\"rule\":\"{\\\"every\\\":\\\"x\\\"}\"}"`:                     `{"name":"a","rule":{"every":"x"}}`,
		`{"name":"a","limit":0,"text":false,"tags":0,"done":"undefined","rule":[""]}`:   `{"name":"a"}`,
		`{"name":"null","text":{"a":[0,""]},"tags":["None"],"limit":false}`:             `{"name":"null"}`,
		`{"name":"a","toolCallId":"1","wait_for_previous":true,"_meta":{},"blocks":[]}`: `{"name":"a"}`,

		`{"name":"a","_text":"b"}`:              `arguments: "_text" is unknown. Did you mean "text"? The valid ones are: name, text, limit, done, tags, rule.`,
		`{"name":"a","txet":null}`:              `arguments: "txet" is unknown. Did you mean "text"? The valid ones are: name, text, limit, done, tags, rule.`,
		``:                                      `name: is required. What to call it.`,
		`{"name":null,"limit":1}`:               `name: is required. What to call it.`,
		`{"name":5}`:                            `name: must be a string.`,
		`[1]`:                                   `arguments: must be an object.`,
		`{"name":"a","limit":-1}`:               `limit: must be an integer from 1 to 50.`,
		`{"name":"a","limit":1.5}`:              `limit: must be an integer from 1 to 50.`,
		`{"name":"a","limit":"20 tasks"}`:       `limit: must be an integer.`,
		`{"name":"a","done":"yes"}`:             `done: must be true or false.`,
		`{"name":"a","tags":["b","b","b","b"]}`: `tags: has more than 3 items.`,
		`{"name":"a","tags":["b","zzzz"]}`:      `tags[1]: "zzzz" is not one of: needs_reply, b.`,
		`{"name":"a","rule":{"count":1}}`:       `rule.every: is required.`,
		`{"Name":"a"}`:                          `arguments: "Name" is unknown. Did you mean "name"? The valid ones are: name, text, limit, done, tags, rule.`,
	} {
		clean, err := schema.Conform(sampleSchema, jsontext.Value(given))
		got := string(clean)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestAZeroInACellIsNotDropped(t *testing.T) {
	row := schema.For[struct {
		Cells []struct {
			Column string `json:"column"`
			Value  string `json:"value,omitzero" max:"50000"`
		} `json:"cells"`
	}]()
	for _, value := range []string{"0", "false"} {
		clean, err := schema.Conform(row, jsontext.Value(`{"cells":[{"column":"a","value":`+value+`}]}`))
		if err == nil || err.Error() != "cells[0].value: must be a string." {
			t.Errorf("%s gave %s, %v", value, clean, err)
		}
	}
}

func TestHostedSpellings(t *testing.T) {
	update := schema.For[struct {
		BoardID string   `json:"board_id,omitzero"`
		DueDate string   `json:"due_date,omitzero"`
		Labels  []string `json:"labels,omitzero"`
		To      string   `json:"to,omitzero" joins:", "`
		Clear   []string `json:"clear,omitzero" enum:"due_date,labels"`
	}]()
	for given, want := range map[string]string{
		`{"boardID":"a","dueDate":"b"}`:                    `{"board_id":"a","due_date":"b"} []`,
		`{"taskboardId":" a","board_id":"a","boardId":""}`: `{"board_id":"a"} []`,
		`{"board_id":"undefined","to":["a","","b"]}`:       `{"to":"a, b"} []`,
		`{"dueDate":null}`:                                 `{"clear":["due_date"]} []`,
		`{"dueDate":null,"clear":"[\"labels\"]"}`:          `{"clear":["due_date","labels"]} []`,
		`{"due_date":null,"labels":null,"clear":null}`:     `{} [due_date labels]`,
		`{"due_date":null,"clear":["due_date"]}`:           `{"clear":["due_date"]} []`,
		`{"taskboardId":"a","board_id":"b"}`:               `arguments: taskboardId and board_id are two spellings of one argument, and they disagree.`,
		`{"parentTaskId":"a"}`:                             `parentTaskId: this tool cannot serve that argument. Nothing ran.`,
		`{"dueDate":5}`:                                    `dueDate: must be a string.`,
		`{"boardid":"a"}`:                                  `arguments: "boardid" is unknown. Did you mean "board_id"?`,
	} {
		clean, err := schema.Conform(update, jsontext.Value(given))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(clean, " ", schema.IgnoredNulls(update, jsontext.Value(given), clean))
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func reference(t testing.TB) *jsonschema.Schema {
	t.Helper()
	published, err := json.Marshal(sampleSchema)
	if err != nil {
		t.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(published)) // it was just encoded
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:sample", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:sample")
}

// checkAccepted holds what Conform lets through to an independent validator, to the Go type, and to
// a second pass that must change nothing.
func checkAccepted(t *testing.T, validator *jsonschema.Schema, given string) (accepted bool) {
	t.Helper()
	clean, err := schema.Conform(sampleSchema, jsontext.Value(given))
	if err != nil {
		return false
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(clean))
	if err == nil {
		err = validator.Validate(value)
	}
	if err == nil {
		err = json.Unmarshal(clean, new(sample), json.RejectUnknownMembers(true))
	}
	if again, _ := schema.Conform(sampleSchema, clean); err != nil || !bytes.Equal(again, clean) {
		t.Errorf("%s became %s, then %s: %v", given, clean, again, err)
	}
	return true
}

func TestWhatIsAcceptedIsValid(t *testing.T) {
	validator, random := reference(t), rand.New(rand.NewPCG(1, 2))
	values := []string{
		`null`, `""`, `" "`, `[]`, `{}`, `0`, `7`, `51`, `-1`, `1e400`, `true`, `"true"`, `"7"`, `"b"`, `"\r\n é"`, `["b"]`, `["B",""]`, `[7]`,
		`"[\"b\"]"`, `"null"`, `{"every":"x"}`, `{"count":3}`, `{"every":"x","count":"3"}`, `"` + strings.Repeat("é", 2001) + `"`,
	}
	accepted := 0
	const rounds = 5000
	for range rounds {
		given := []string{`{"name":"a"`}
		for _, name := range []string{"text", "limit", "done", "tags", "rule"} {
			if random.IntN(2) == 0 {
				given = append(given, fmt.Sprintf(`%q:%s`, name, values[random.IntN(len(values))]))
			}
		}
		if checkAccepted(t, validator, strings.Join(given, ",")+"}") {
			accepted++
		}
	}
	if accepted < rounds/20 || accepted == rounds {
		t.Errorf("%d of %d were accepted, so the inputs test little", accepted, rounds)
	}
}

func FuzzConform(f *testing.F) {
	validator := reference(f)
	f.Add(`{"name":"a","text":"b\r\n","limit":"20","done":true,"tags":"[\"b\"]","rule":{"every":"x","count":1}}`)
	f.Fuzz(func(t *testing.T, given string) { checkAccepted(t, validator, given) })
}
