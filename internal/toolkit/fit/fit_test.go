package fit

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

type item struct {
	ItemID string `json:"item_id"`
	Text   string `json:"text"`
}

type sample struct {
	Title      string `json:"title"`
	Items      []item `json:"items"`
	Pinned     []int  `json:"pinned"`
	Summary    item   `json:"summary"`
	Complete   bool   `json:"complete"`
	NextCursor string `json:"next_cursor,omitzero"`
	Version    string `json:"version,omitzero"`
	Note       string `json:"note,omitzero"`
}

var alphabets = []string{"the quick brown fox ", " ", "0123456789abcdef-", "日本語の文章", "👩‍💻🎉", "\"\\\n\t\x01<", "Привет, мир "}

func randomText(r *rand.Rand, length int) string {
	alphabet, text := []rune(alphabets[r.IntN(len(alphabets))]), make([]rune, length)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func encoded(t *testing.T, value any) jsontext.Value {
	t.Helper()
	out, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestPartsFitTheirSchemaAndAddUpToTheResult(t *testing.T) {
	described := schema.Open(schema.For[sample]())
	resolved, err := described.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(25) {
		r := rand.New(rand.NewPCG(seed, 0))
		length := func() int { return []int{0, 20, 20, 300, 300, 3000, 3000, 30_000}[r.IntN(8)] }
		whole := sample{Title: "A title", Pinned: []int{1, 2}, Summary: item{"summary", randomText(r, 2*length())}, Complete: true, NextCursor: "own-next", Version: "7"}
		for i := range r.IntN(16) {
			whole.Items = append(whole.Items, item{fmt.Sprint(i), randomText(r, length())})
		}
		result, got := encoded(t, whole), sample{}
		for from := (Cursor{Own: "own~1"}); ; {
			part, err := Divide(result, described, from, "tool")
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			var page sample
			var plain any
			if err := errors.Join(json.Unmarshal(part.Result, &page), json.Unmarshal(part.Result, &plain), resolved.Validate(plain)); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if Tokens(part.Result) > MaxTokens || utf8.RuneCount(part.Result) > 60_000 {
				t.Fatalf("seed %d: a part has %d tokens and %d characters", seed, Tokens(part.Result), utf8.RuneCount(part.Result))
			}
			for _, next := range page.Items {
				if last := len(got.Items) - 1; last >= 0 && got.Items[last].ItemID == next.ItemID {
					got.Items[last].Text += next.Text
				} else {
					got.Items = append(got.Items, next)
				}
			}
			got.Pinned = append(got.Pinned, page.Pinned...)
			if within(encoded(t, whole.Summary), labelWeight) {
				got.Summary = page.Summary
			} else {
				got.Summary = item{page.Summary.ItemID, got.Summary.Text + page.Summary.Text}
			}
			if from = ParseCursor(page.NextCursor); part.Last {
				got.Title, got.Complete, got.NextCursor, got.Version = page.Title, page.Complete, page.NextCursor, page.Version
				break
			}
			if page.Complete || page.Version != "" || from.Own != "own~1" || !strings.Contains(page.Note, "is cut at") {
				t.Fatalf("seed %d: a part that is not the last has %v, %q, %+v, %q", seed, page.Complete, page.Version, from, page.Note)
			}
		}
		if !reflect.DeepEqual(got, whole) {
			t.Errorf("seed %d: the parts do not add up", seed)
		}
	}
}

func TestAPartOfSomeoneElsesResultHasNoCursorPastTheRest(t *testing.T) {
	rows := slices.Repeat([]string{strings.Repeat("row ", 100)}, 200)
	result := encoded(t, map[string]any{"result": map[string]any{"rows": rows, "page": map[string]any{"hasMore": false, "nextCursor": "beyond"}}})
	first, err := Divide(result, nil, Cursor{}, "tool")
	if text := string(first.Result); err != nil || strings.Contains(text, "beyond") || !strings.Contains(text, `"hasMore":true`) {
		t.Fatalf("%v: %.300s", err, text)
	}
	var page sample
	if err := json.Unmarshal(first.Result, &page); err != nil {
		t.Fatal(err)
	}
	last, err := Divide(result, nil, ParseCursor(page.NextCursor), "tool")
	if err != nil || !strings.Contains(string(last.Result), `{"hasMore":false,"nextCursor":"beyond"}`) {
		t.Errorf("%v: %.300s", err, last.Result)
	}
	changed := jsontext.Value(strings.Replace(string(result), `"row `, `"new `, 1))
	if _, err := Divide(changed, nil, ParseCursor(page.NextCursor), "tool"); !errors.Is(err, ErrChanged) {
		t.Errorf("a changed result gave %v", err)
	}
}

func TestAResultWithNoSmallPartsIsRefused(t *testing.T) {
	result := jsontext.Value(`{"n":` + strings.Repeat("9", 70_000) + `}`)
	if _, err := Divide(result, nil, Cursor{}, "tool"); !errors.Is(err, ErrIndivisible) {
		t.Errorf("got %v", err)
	}
}

func TestTextTakesNoMoreRoomThanThereIs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		text, tokens := randomText(r, 2000), 10+r.IntN(500)
		start := NewRoom(tokens).Text(text)
		if took := Tokens(rawjson.Quote(start)); took > tokens+3 || took < tokens/2 || !utf8.ValidString(start) {
			t.Fatalf("%d tokens of %.20q took %d", tokens, text, took)
		}
	}
}

// Fits relies on both bounds to judge most results by their length alone.
func TestNoTextWeighsMoreThanATokenAByteOrLessThanTheLeast(t *testing.T) {
	examples := []byte{'-', 'a', 'b', 'A', '1', ' ', '"', ',', 0x80}
	for _, a := range examples {
		for _, b := range examples {
			for _, c := range examples {
				if weight := weigh([]byte{a, b, c}); weight > 3*perToken || weight < 3*minWeight {
					t.Errorf("%q weighs %d", []byte{a, b, c}, weight)
				}
			}
		}
	}
}

func TestAWriteRepeatsNoLongText(t *testing.T) {
	long := strings.Repeat("é", MaxEcho+1)
	result := encoded(t, sample{Title: long[2:], Summary: item{"1", long}, Version: long, Note: "Saved."})
	var got sample
	if err := json.Unmarshal(WithoutEcho(result, schema.For[sample](), func(string) bool { return true }), &got); err != nil {
		t.Fatal(err)
	}
	want := sample{
		Title: long[2:], Items: []item{}, Pinned: []int{}, Summary: item{ItemID: "1"},
		Note: "Saved. Long text is not repeated here: summary.text (2001 characters), version (2001 characters).",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.100v", got)
	}
}

func TestEachByteWeighsByItsClassAndTheOneBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for length := range 200 {
		text, want, before := make([]byte, length), 0, nonASCII
		for i := range text {
			text[i] = byte(random.IntN(160))
			want, before = want+int(weights[before][classes[text[i]]]), classes[text[i]]
		}
		if got := weigh(text); got != want {
			t.Fatalf("%q weighs %d, want %d", text, got, want)
		}
	}
}
