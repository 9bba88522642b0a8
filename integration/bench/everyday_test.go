package main

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestEveryJobGivesTheRightAnswerBothWays(t *testing.T) {
	if _, err := exec.LookPath("valkey-server"); err != nil {
		t.Skip("needs valkey-server on PATH")
	}
	b := &bench{}
	defer b.close()
	report, err := b.runJobs(t.Context(), []sandbox.Size{sandbox.Large}, time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(report, "| What is on my plate? | 1 |") {
		t.Errorf("the report does not show the first job as one call:\n%s", report)
	}
}
