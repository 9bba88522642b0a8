package words

import "testing"

func TestTextIsCutByCharacters(t *testing.T) {
	for text, want := range map[string]string{"": "", "abc": "abc", "abcd": "abc…", "請求書": "請求書", "é🚀請求": "é🚀請…"} {
		if got := Shorten(text, 3); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for offset, want := range []int{0, 1, 4, 4, 4, 4} {
		if got := Boundary("a請", offset); got != want {
			t.Errorf("the boundary from %d: got %d, want %d", offset, got, want)
		}
	}
}
