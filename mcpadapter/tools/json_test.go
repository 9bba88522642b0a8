package tools_test

import (
	"testing"

	"github.com/colineapp/coline-gateway/internal/fastjson/fastjsontest"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

func TestBothJSONLibrariesEncodeEveryResultAlike(t *testing.T) {
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			fastjsontest.EncodeAlike(t, tool.OutputType)
		}
	}
}

func TestBothJSONLibrariesDecodeEveryInputAlike(t *testing.T) {
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			for _, text := range fastjsontest.EncodeAlike(t, tool.InputType) {
				fastjsontest.DecodeAlike(t, tool.InputType, text)
			}
		}
	}
}
