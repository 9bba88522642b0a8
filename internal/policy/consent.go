package policy

import (
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// Operation returns the most that any tool lets a connection with these scopes do of an operation, for a
// person who is asked to consent. One on [upstream.KindAppTool] stands for apps' and imported tools.
func (r *Rules) Operation(op upstream.Operation, granted scope.Set) Access {
	reads := op.Action() == upstream.ActionRead
	executor, inCatalog := ExecuteWrite, granted.Has(scope.ToolsWrite)
	if reads {
		executor, inCatalog = ExecuteRead, granted.Has(scope.ToolsRead)
	}
	if op.Kind == upstream.KindAppTool {
		if !inCatalog || slices.ContainsFunc(r.sections, (*section).allowsOnlyBuiltIn) {
			return Hidden
		}
		anyTool := &toolkit.Tool{Spec: toolkit.Spec{Hints: toolkit.Hints{ReadOnly: reads}}}
		return r.restrict(Subject{Tool: anyTool, Via: executor}.Prepare(), nil).Access
	}
	most := Hidden
	for _, tool := range r.policy.builtIn {
		if !slices.Contains(tool.Does, op) {
			continue
		}
		if tool.Listed&toolkit.AtMCP != 0 && granted.Has(tool.Scope) || tool.Listed&toolkit.AtCatalog != 0 && inCatalog {
			most = min(most, r.accessToPart(Subject{Tool: tool}, op))
		}
		if inCatalog {
			most = min(most, r.accessToPart(Subject{Tool: tool, Via: executor}, op))
		}
	}
	return most
}

func (r *Rules) accessToPart(s Subject, op upstream.Operation) Access {
	subject := s.Prepare()
	whole := r.Decide(subject).Access
	if !s.Tool.Spans {
		return whole
	}
	// Such a tool leaves out a part that needs approval, unless it is approved as a whole.
	if part := r.decidePart(subject, op).Access; part > whole {
		return Hidden
	}
	return whole
}

func (s *section) allowsOnlyBuiltIn() bool {
	return s.allowed != nil && !slices.ContainsFunc(s.allowed, func(r *rule) bool {
		return r.area == "" && (strings.Contains(r.written, ".") || strings.HasPrefix(strings.ToLower(r.written), ImportedPrefix))
	})
}
