package catalog

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson/fastjsontest"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

func TestBothJSONLibrariesAgreeOnEveryTool(t *testing.T) {
	var c Catalog
	for _, tool := range append(c.executors(), c.searchTool(), c.schemaTool()) {
		fastjsontest.RoundTripAlike(t, tool.InputType, tool.OutputType)
	}
	fastjsontest.RoundTripAlike(t, reflect.TypeFor[completed](), reflect.TypeFor[policy.Waiting]())
}

// An executor's input passes through as text, spelt as the client sent it.
func FuzzAnExecutorsInputIsKeptAsItIs(f *testing.F) {
	f.Add(`{ "a" : [1e400, -0.0, "\u0000\ud83d\ude80\\", "}\"]"], "name":"other" }`)
	f.Add(strings.Repeat(`{"a":`, 9990) + "1" + strings.Repeat("}", 9990))
	input := schema.For[executeInput]()
	f.Fuzz(func(t *testing.T, sent string) {
		if clean, err := schema.Conform(input, jsontext.Value(`{"name":"tool","input":`+sent+`}`)); err == nil {
			fastjsontest.DecodeAlike(t, reflect.TypeFor[executeInput](), clean)
		}
	})
}
