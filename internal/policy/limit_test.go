package policy

import (
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestABatchIsAsLongAsItsLongestList(t *testing.T) {
	for input, want := range map[string]int{
		`{}`: 0, `{"a":"[1,2]"}`: 0, `{"a":[1],"b":{"c":[{},[],null]},"d":[1,2]}`: 3, `{"tasks":[{"labels":[1,2,3]},[4,5,6]]}`: 2,
	} {
		if got := longestList(jsontext.Value(input)); got != want {
			t.Errorf("%s: got %d, want %d", input, got, want)
		}
	}
}

func TestNestingDoesNotMultiplyTheCostOfCountingABatch(t *testing.T) {
	const depth = 1000
	input := jsontext.Value(strings.Repeat(`{"a":`, depth) + `["` + strings.Repeat("x", 100_000) + `"]` + strings.Repeat("}", depth))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	count := longestList(input)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; count != 1 || allocated > 50*uint64(len(input)) {
		t.Errorf("counted %d, and allocated %d bytes for %d", count, allocated, len(input))
	}
}
