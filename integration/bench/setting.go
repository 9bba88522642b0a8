package main

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// describeSetting names the hardware, and the versions that were really run.
func describeSetting() (string, error) {
	processor, processorErr := procValue("/proc/cpuinfo", "model name")
	memory, memoryErr := procValue("/proc/meminfo", "MemTotal")
	valkey, valkeyErr := exec.Command("valkey-server", "--version").Output()
	if err := errors.Join(processorErr, memoryErr, valkeyErr); err != nil {
		return "", err
	}
	versions := []string{runtime.Version(), "Valkey " + string(versionNumber.Find(valkey))}
	for _, built := range []struct{ binary, module string }{
		{"gateway", "github.com/caddyserver/caddy/v2"},
		{"mcpgo", "github.com/mark3labs/mcp-go"},
		{"gosdk", "github.com/modelcontextprotocol/go-sdk"},
	} {
		info, err := buildinfo.ReadFile(filepath.Join(binDir, built.binary))
		if err != nil {
			return "", err
		}
		for _, module := range info.Deps {
			if module.Path == built.module {
				versions = append(versions, strings.TrimPrefix(module.Path, "github.com/")+" "+module.Version)
			}
		}
	}
	return fmt.Sprintf("%s (%s/%s), %d cores and %s of memory, shared by servers, clients, backend and Valkey.\n%s; MCP %s.",
		processor, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), memory, strings.Join(versions, ", "), protocolVersion), nil
}
