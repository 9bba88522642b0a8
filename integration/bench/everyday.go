package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/integration/bench/jobs"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/secret"
)

// runJobs measures the everyday jobs on workspaces of the given sizes.
func (b *bench) runJobs(ctx context.Context, sizes []sandbox.Size, latency time.Duration) (string, error) {
	if err := b.prepareStore(ctx, 0); err != nil {
		return "", err
	}
	binary, err := filepath.Abs(filepath.Join(binDir, jobsBinary))
	if err != nil {
		return "", err
	}
	// Without xcaddy's flags, which change no count, it shares its compiled packages with the tests.
	if err := goBuild(ctx, "build", "-C", "../..", "-ldflags", "-w -s", "-o", binary, "integration/bench/caddy/main.go"); err != nil {
		return "", err
	}
	var report strings.Builder
	report.WriteString(jobsPageHead)
	for _, size := range sizes {
		log.Printf("the jobs on -size %s", size)
		results, err := jobs.Run(ctx, jobs.Options{Size: size, Latency: latency, Start: b.startColdGateway})
		if err != nil {
			return "", fmt.Errorf("-size %s: %w", size, err)
		}
		fmt.Fprintf(&report, "## The %s workspace\n\n%s\n%s\n", size, jobs.Summary(results, latency), jobs.Table(results))
	}
	return report.String(), nil
}

const (
	jobsBinary   = "gateway-jobs"
	jobsPageHead = "# Everyday jobs\n\nThis page is the output of `go run -C integration/bench . -jobs large,huge`. " +
		"[Performance](performance.md) gives the method and the hardware.\nCells give cold / warm where they differ.\n\n"
)

// startColdGateway gives a new process a key prefix of its own.
func (b *bench) startColdGateway(ctx context.Context, colineURL, colineToken string) (jobs.Gateway, error) {
	prefix := "jobs" + secret.ID(secret.New())[:8]
	grants, closeStore, err := b.openGrants(b.usual.address, prefix)
	if err != nil {
		return jobs.Gateway{}, err
	}
	defer closeStore()
	token, err := signIn(ctx, grants, sandbox.AdaID, colineToken)
	if err != nil {
		return jobs.Gateway{}, err
	}
	addresses, err := freeAddresses(2)
	if err != nil {
		return jobs.Gateway{}, err
	}
	s := &stack{name: gateway, address: addresses[0], adminAddress: addresses[1]}
	err = b.startCaddy(ctx, s, jobsBinary, b.gatewayOptions(s, colineURL, b.usual.address, prefix), gatewayDirectives)
	return jobs.Gateway{URL: "http://" + s.address + "/mcp", Token: token, Stop: s.stop}, err
}
