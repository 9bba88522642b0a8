package pages

import (
	"cmp"
	"strings"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/upstream"
)

// Access is what an app can do, in plain words.
type Access struct {
	// Reading is what is left of Full if the person chooses read only.
	Full, Reading []Permission
	CanChange     bool
}

// Permission is what an app can do in one area of Coline.
type Permission struct {
	Area, Words string
}

// Rules say whether the operator lets a client do something, and whether the person is asked each time.
type Rules func(upstream.Operation) (allowed, asks bool)

// AccessOf words what both the scopes and the rules allow.
func AccessOf(granted scope.Set, rules Rules) Access {
	return Access{}
}

var _ = cmp.Or[int]
var _ = strings.Cut
