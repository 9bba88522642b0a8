// Package fastjsontest holds fastjson to go-json-experiment.
package fastjsontest

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

const (
	samples  = 200
	maxDepth = 6
)

var (
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	pieces  = []string{"a", "text", "mention", `"`, `\`, "\n", "\x00", "<&>", "é", "請求", "🚀", "\u2028", "\xff", strings.Repeat("long ", 13)}
)

// EncodeAlike checks that both libraries encode random values of a type alike, and returns the texts.
func EncodeAlike(t *testing.T, of reflect.Type) (texts [][]byte) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	for range samples {
		value := reflect.New(of)
		fill(random, value.Elem(), maxDepth)
		want, wantErr := json.Marshal(value.Interface(), lenient)
		var got bytes.Buffer
		if err := fastjson.Write(&got, value.Interface()); err != nil || wantErr != nil || got.String() != string(want) {
			t.Fatalf("%v is encoded as\n%s (%v), not as\n%s (%v)", of, &got, err, want, wantErr)
		}
		texts = append(texts, want)
	}
	return texts
}

// DecodeAlike checks that both libraries refuse the text, or make the same value of it.
func DecodeAlike(t *testing.T, of reflect.Type, text []byte) {
	t.Helper()
	got, want := reflect.New(of).Interface(), reflect.New(of).Interface()
	lent := bytes.Clone(text)
	err, wantErr := fastjson.Unmarshal(lent, got), json.Unmarshal(text, want, lenient)
	clear(lent) // as the next user of a pooled buffer would
	if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
		t.Fatalf("%q is decoded as\n%+v (%v), not as\n%+v (%v)", text, got, err, want, wantErr)
	}
}

// fill leaves about a quarter of all values zero. A map gets one entry, as their order is not fixed.
func fill(random *rand.Rand, value reflect.Value, depth int) {
	if depth == 0 || random.IntN(4) == 0 {
		return
	}
	switch t := value.Type(); {
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		for _, field := range value.Fields() {
			fill(random, field, depth-1)
		}
	case !value.CanSet():
	case t == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.UnixMilli(random.Int64N(4e12)).UTC()))
	case t == reflect.TypeFor[jsontext.Value]():
		value.SetBytes([]byte(`{"a":[1.5,null,"é\n"]}`))
	case t.Kind() == reflect.String:
		for range random.IntN(5) {
			value.SetString(value.String() + pieces[random.IntN(len(pieces))])
		}
	case t.Kind() == reflect.Bool:
		value.SetBool(true)
	case value.CanInt():
		value.SetInt(random.Int64N(2e6) - 1e6)
	case value.CanFloat():
		value.SetFloat(random.NormFloat64() * 1e3)
	case t.Kind() == reflect.Pointer:
		value.Set(reflect.New(t.Elem()))
		fill(random, value.Elem(), depth-1)
	case t.Kind() == reflect.Slice:
		length := random.IntN(4)
		value.Set(reflect.MakeSlice(t, length, length))
		for i := range length {
			fill(random, value.Index(i), depth-1)
		}
	case t.Kind() == reflect.Map:
		key, entry := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		fill(random, key, 1)
		fill(random, entry, depth-1)
		value.Set(reflect.MakeMap(t))
		value.SetMapIndex(key, entry)
	}
}

// RoundTripAlike checks that both libraries encode random values of each type alike, and decode them alike.
func RoundTripAlike(t *testing.T, types ...reflect.Type) {
	t.Helper()
	for _, of := range types {
		for _, text := range EncodeAlike(t, of) {
			DecodeAlike(t, of, text)
		}
	}
}
