package watch

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOwnWritesExplainOnlyTheirOwnSteps(t *testing.T) {
	title := func(value string) FieldHashes { return FieldHashes{"title": value, "status": "open"} }
	step := func(from, to string) Note { return Note{Before: title(from), After: title(to), Applied: true} }
	blind := func(to string) Note { return Note{After: FieldHashes{"title": to}, Blind: true, Applied: true} }
	for name, c := range map[string]struct {
		own     ownWrites
		current FieldHashes
		want    string
	}{
		"two steps":                   {ownWrites{step("a", "b"), step("b", "c")}, title("c"), ""},
		"a colleague undoes it":       {ownWrites{step("a", "b")}, title("a"), "title"},
		"a colleague went first":      {ownWrites{step("x", "b")}, title("b"), "title"},
		"it may not have been made":   {ownWrites{{Before: title("a"), After: title("b")}}, title("a"), ""},
		"a blind write":               {ownWrites{blind("b")}, title("b"), ""},
		"a blind write, undone":       {ownWrites{blind("b")}, title("a"), "title"},
		"a blind write of any value":  {ownWrites{blind(anyValue)}, title("z"), ""},
		"a field that it did not set": {ownWrites{blind(anyValue)}, FieldHashes{"title": "z", "status": "done"}, "status"},
	} {
		if got := strings.Join(c.own.byOthers(title("a"), c.current), " "); got != c.want {
			t.Errorf("%s: others changed %q", name, got)
		}
	}
}

func TestTheNewestThreadsKeepTheirPlacesAmongLikelierOnes(t *testing.T) {
	var f followedThreads
	morning := time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)
	for i := range 100 {
		at := morning.Add(time.Duration(i) * time.Minute)
		f.set(fmt.Sprint(i), followedThread{Began: at, Active: at, Read: at, Likely: i < 50})
	}
	f.trim()
	for i := range 100 {
		if _, followed := f.Threads[fmt.Sprint(i)]; followed != (i >= 100-newestThreads || i < 50 && i >= 50-olderThreads) {
			t.Errorf("thread %d: followed is %t", i, followed)
		}
	}
}
