package tools_test

import (
	"testing"

	"github.com/colineapp/coline-gateway/internal/fastjson/fastjsontest"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

func TestBothJSONLibrariesAgreeOnEveryTool(t *testing.T) {
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			fastjsontest.RoundTripAlike(t, tool.InputType, tool.OutputType)
		}
	}
}
