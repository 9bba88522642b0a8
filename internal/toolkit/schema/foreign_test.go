package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

func flattened(written string) (schema.Plain, error) {
	var document any
	if err := json.Unmarshal([]byte(written), &document); err != nil {
		return nil, err
	}
	return (&schema.Flattener{Document: document, Budget: 5000}).Flatten(document)
}

var flattenings = map[string]string{
	`{"type":"string","nullable":true,"enum":["a"]}`:                                                   `{"enum":["a",null],"type":["string","null"]}`,
	`{"oneOf":[{"type":"null"},{"$ref":"#/$defs/a~1b"}],"$defs":{"a/b":{"type":"integer"}}}`:           `{"type":["integer","null"]}`,
	`{"type":"number","minimum":1,"exclusiveMinimum":true,"exclusiveMaximum":false}`:                   `{"exclusiveMinimum":1,"minimum":1,"type":"number"}`,
	`{"type":"string","pattern":"^(?!a)","$id":"https://a.example","$schema":"https://a.example"}`:     `{"type":"string"}`,
	`{"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"$ref":{}},"required":["b"]}]}`: `{"properties":{"$ref":{},"a":{}},"required":["a","b"]}`,
	`{"$ref":"#/$defs/n","$defs":{"n":{"type":"array","items":{"$ref":"#/$defs/n"}}}}`:                 `{"items":{"description":"The same shape as the object that holds it.","type":"array"},"type":"array"}`,
	`{"$ref":"#/$defs/b/allOf/1","$defs":{"b":{"allOf":[{},{"type":"boolean"}]}}}`:                     `{"type":"boolean"}`,
	`{"$ref":"other.json#/a"}`: "none is ever fetched",
	`{"$ref":"#/$defs/none"}`:  "leads nowhere",
}

func TestFlatten(t *testing.T) {
	for written, want := range flattenings {
		plain, err := flattened(written)
		got, _ := json.Marshal(plain, json.Deterministic(true))
		if string(got) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", written, got, err, want)
		}
	}
}

func TestReferencesThatMultiplyAreRefused(t *testing.T) {
	for _, leaf := range []string{`{}`, `{"const":"` + strings.Repeat("x", 100_000) + `"}`} {
		levels := 15
		if len(leaf) > 2 {
			levels = 6
		}
		definitions := fmt.Appendf(nil, `"%d":%s`, levels, leaf)
		for i := range levels {
			definitions = fmt.Appendf(definitions, `,"%d":{"properties":{"a":{"$ref":"#/d/%d"},"b":{"$ref":"#/d/%[2]d"}}}`, i, i+1)
		}
		if _, err := flattened(`{"$ref":"#/d/0","d":{` + string(definitions) + `}}`); err == nil || !strings.Contains(err.Error(), "too large") {
			t.Errorf("%d levels: got %v", levels, err)
		}
	}
}

const patchSchema = `{"type":"object","additionalProperties":false,"properties":{
	"title":{"type":"string"},"due":{"type":["string","null"],"format":"date-time"},"count":{"type":"integer"},
	"level":{"type":"string","enum":["low","in_progress"]},"labels":{"type":"array","items":{"type":"string"}},
	"part":{"oneOf":[{"type":"string"},{"type":"object","properties":{"n":{"type":"integer"}}}]}}}`

var foreignInputs = map[string]string{
	`{"title":"","due":null,"labels":[]}`:               `{"due":null,"labels":[],"title":""}`,
	`{"title":null,"due":"","count":"","level":""}`:     `{}`,
	`{"count":"12345678901234567891","title":" a\r\n"}`: `{"count":12345678901234567891,"title":" a\r\n"}`,
	`{"labels":"[\"a\"]","level":"In progress"}`:        `{"labels":["a"],"level":"in_progress"}`,
	`{"title":"12"}`:        `{"title":"12"}`,
	``:                      `{}`,
	`{"labels":["a",null]}`: `labels[1]: `,
	`{"due":"tomorrow"}`:    `due: `,
	`{"count":1.5}`:         `count: `,
	`{"count":1e999999}`:    `arguments: `,
	`{"part":{"n":true}}`:   `part.n: `,
	`{"labels":"[` + strings.Repeat("1,", 20_000) + `1]"}`: `labels: has more than 20000`,
	`{"Title":"a"}`: `arguments: "Title" is unknown. Did you mean "title"?`,
}

func TestForeignInputKeepsRealValuesAndNamesBadFields(t *testing.T) {
	plain, err := flattened(patchSchema)
	if err != nil {
		t.Fatal(err)
	}
	for input, want := range foreignInputs {
		got, err := schema.NewForeign(plain).Conform(jsontext.Value(input))
		if string(got) != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%.100s: got %.100s, %v; want %s", input, got, err, want)
		}
	}
}

func FuzzForeign(f *testing.F) {
	for written := range flattenings {
		f.Add(written, `{"a":1}`)
	}
	for input := range foreignInputs {
		f.Add(patchSchema, input)
	}
	f.Fuzz(func(t *testing.T, written, input string) {
		plain, err := flattened(written)
		if err != nil {
			return
		}
		foreign := schema.NewForeign(plain)
		clean, err := foreign.Conform(jsontext.Value(input))
		if err != nil {
			return
		}
		if again, err := foreign.Conform(clean); err != nil || string(again) != string(clean) {
			t.Errorf("%s became %s, and then %s, %v", input, clean, again, err)
		}
	})
}
