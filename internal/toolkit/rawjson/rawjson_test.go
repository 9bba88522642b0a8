package rawjson_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

func FuzzJoinReversesSplit(f *testing.F) {
	for _, seed := range []string{`{}`, ` [ 1, "a\n", {"b":[]} ] `, `{"\u0061":null,"":2}`, `{"a":1,"a":2}`, `[1]]`, `[1,]`, `{"a"}`, `[1}`, `[`, `{} {}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := jsontext.Value(text)
		if value.Kind() != '{' && value.Kind() != '[' {
			return
		}
		members, err := rawjson.Split(nil, value, rawjson.NoLimit)
		if (err == nil) != value.IsValid() {
			t.Fatalf("%s gave the error %v", text, err)
		}
		var want, got any
		if json.Unmarshal(value, &want) != nil {
			return
		}
		if joined := rawjson.Join(value.Kind(), members); json.Unmarshal(joined, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s", text, joined)
		}
		if _, err := rawjson.Split(nil, value, len(members)-1); len(members) > 0 && !errors.Is(err, rawjson.ErrTooMany) {
			t.Errorf("%s is within a limit of %d", text, len(members)-1)
		}
	})
}
