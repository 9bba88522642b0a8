package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// runIn runs a program in a folder and returns what it printed.
func runIn(t *testing.T, dir, program string, arguments ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, arguments, err, output)
	}
	return string(output)
}

func TestABinaryBuiltByXcaddyServesAToolCall(t *testing.T) {
	t.Parallel()
	needProgram(t, "xcaddy")
	checkout, err := filepath.Abs("..")
	must(t, err)
	buildAndUse := func(t *testing.T, source string) {
		elsewhere := t.TempDir()
		runIn(t, elsewhere, filepath.Join(source, "build.sh"))
		runTaskLifecycle(t, newStack(t, setup{Binary: filepath.Join(elsewhere, "caddy")}).connect(sandbox.Ada))
	}

	// One after the other, so that the second build finds Caddy compiled.
	t.Run("from the folder", func(t *testing.T) { buildAndUse(t, checkout) })
	t.Run("from a git URL", func(t *testing.T) {
		needProgram(t, "git")
		if _, err := os.Stat(filepath.Join(checkout, ".git")); err != nil {
			t.Skip("needs a git checkout")
		}
		clone := t.TempDir()
		runIn(t, clone, "git", "clone", "--depth", "1", "file://"+checkout, ".")
		buildAndUse(t, clone)
	})
}

func TestTheBuildScriptFindsItsCheckoutDespiteCDPATH(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("..")
	must(t, err)
	programs := t.TempDir()
	must(t, os.WriteFile(filepath.Join(programs, "xcaddy"), []byte("#!/bin/sh\necho \"$@\"\n"), 0o700))
	build := exec.CommandContext(t.Context(), "sh", filepath.Join(filepath.Base(checkout), "build.sh"))
	build.Dir = filepath.Dir(checkout)
	build.Env = append(build.Environ(), "CDPATH="+build.Dir, "PATH="+programs+":"+os.Getenv("PATH"))
	output, _ := build.CombinedOutput() // a failure shows in it
	contains(t, string(output), "--replace github.com/colineapp/coline-gateway="+checkout+"\n")
}

func TestTheModuleLinksNoTestDouble(t *testing.T) {
	t.Parallel()
	dependencies := runIn(t, "..", "go", "list", "-deps", "./caddymodule")
	contains(t, dependencies, "coline-gateway/upstream\n")
	lacks(t, dependencies, "sandbox", "miniredis", "go-sdk", "chromedp")
}
