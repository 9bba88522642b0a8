package tools

import (
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// does holds the operations of the tools that are not named after a route and do not state their own.
var does = map[string][]upstream.Operation{
	"find_task": toolkit.Does(upstream.List, upstream.KindTask),
}

func init() {
	for _, tool := range pending {
		if tool.Does == nil {
			tool.Does = does[tool.Name]
		}
	}
}
