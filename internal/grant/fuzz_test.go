package grant

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzToken(f *testing.F) {
	genuine, family := newRef("person", "client"), bytes.Repeat([]byte{7}, familySize)
	access, refresh := successors(genuine, "code", []byte("salt"), family)
	for _, seed := range []string{access, refresh, "cgw_at_", access[:10] + "}" + access[11:], refresh[:len(refresh)-1] + "_"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		for _, kind := range []tokenKind{codeKind, accessKind, refreshKind} {
			if r, _, ok := kind.parse(token); ok && strings.ContainsAny(r.principal+r.grant, "{}: \n") {
				t.Errorf("%q puts %q in a key", token, r)
			}
		}
		if r, found, _ := parseRefreshToken(token); (r == genuine && bytes.Equal(found, family)) != (token == refresh) {
			t.Errorf("%q has the family %x", token, found)
		}
	})
}
