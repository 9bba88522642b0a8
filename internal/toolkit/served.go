package toolkit

import (
	"slices"

	"github.com/colineapp/coline-gateway/upstream"
)

// Served reports whether this Coline is thought to serve an operation. Nil serves all.
type Served func(upstream.Operation) bool

// Has reports whether an operation is served.
func (s Served) Has(operation upstream.Operation) bool {
	return s == nil || s(operation)
}

// Omits reports whether a tool cannot work here, and so is not listed. A call by its name is still made,
// since its failure gives the reason.
func (s Served) Omits(tool *Tool) bool {
	return tool.Assumed && slices.ContainsFunc(tool.Does, func(o upstream.Operation) bool { return !s.Has(o) })
}
