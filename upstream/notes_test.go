package upstream

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

func TestAListedNoteKeepsTheStartOfItsBody(t *testing.T) {
	for _, unit := range []string{"a", "é", "😀", `\\`, `\"`, `\n`, `\u00e9`, `\ud83d\ude00`, `a\\u`} {
		for _, count := range []int{0, 1, NoteStartLength, 5 * NoteStartLength} {
			quoted := []byte(`"` + strings.Repeat(unit, count) + `"`)
			var whole string
			var start NoteStart
			if err := json.Unmarshal(quoted, &whole); err != nil {
				t.Fatal(err)
			}
			want := string([]rune(whole)[:min(len([]rune(whole)), NoteStartLength)])
			if err := fastjson.Unmarshal(quoted, &start); err != nil || string(start) != want {
				t.Errorf("%d of %s gave %d bytes, %v", count, unit, len(start), err)
			}
		}
	}
}

func BenchmarkListOfLongNotes(b *testing.B) {
	note := `{"id":"1","title":"Plan","body":"` + strings.Repeat(`Tell \"Support\" in Zürich. 請求書を更新してください。\n`, 500) + `"}`
	reply := []byte(`{"notes":[` + strings.Repeat(note+",", 24) + note + `]}`)
	b.SetBytes(int64(len(reply)))
	b.ReportAllocs()
	for b.Loop() {
		if err := fastjson.Unmarshal(reply, reflect.New(routeNotes.reply).Interface()); err != nil {
			b.Fatal(err)
		}
	}
}
