package main

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/colineapp/coline-gateway/internal/secret"
)

// binDir outlasts a run, so that the next one links only what has changed.
const binDir = "bin"

// bench is what all measurements share.
type bench struct {
	options
	dir, secretKey string
	backend        *httptest.Server
	// usual is the store of all work but that on grants.
	usual *grantStore
	// expected holds the gateway's replies, by the name of the work.
	expected map[string][]byte
	cleanups []func()
}

func (b *bench) prepareStore(ctx context.Context, grants int) (err error) {
	if b.dir, err = os.MkdirTemp("", "coline-bench-"); err != nil {
		return err
	}
	b.secretKey, b.cleanups = secret.New(), append(b.cleanups, func() { _ = os.RemoveAll(b.dir) })
	b.usual, err = b.newGrantStore(ctx, grants)
	return err
}

func (b *bench) prepare(ctx context.Context) error {
	b.backend = httptest.NewServer(newBackend())
	b.cleanups = append(b.cleanups, b.backend.Close)
	if err := b.prepareStore(ctx, usualGrants); err != nil {
		return err
	}
	if err := build(ctx); err != nil {
		return err
	}
	return b.askGateway(ctx)
}

func (b *bench) close() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
}

func build(ctx context.Context) error {
	log.Print("building")
	bin, err := filepath.Abs(binDir)
	if err != nil {
		return err
	}
	asXcaddyDoes := []string{"build", "-C", "../..", "-ldflags", "-w -s", "-trimpath", "-tags", "nobadger,nomysql,nopgx", "-o"}
	for _, args := range [][]string{
		slices.Concat(asXcaddyDoes, []string{bin + "/gateway", "integration/bench/caddy/main.go"}),
		slices.Concat(asXcaddyDoes, []string{bin + "/caddy", "github.com/caddyserver/caddy/v2/cmd/caddy"}),
		{"build", "-o", bin + "/", "./peer/mcpgo", "./peer/gosdk"},
	} {
		if err := goBuild(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func goBuild(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("go %v: %w\n%s", args, err, output)
	}
	return nil
}

// askGateway gets the answers that every stack must give, and the definitions that the peers list.
func (b *bench) askGateway(ctx context.Context) error {
	s, err := b.start(ctx, gateway, b.usual)
	if err != nil {
		return err
	}
	defer s.stop()
	if err := s.showLongList(ctx, b.usual.tokens[0]); err != nil {
		return err
	}
	b.expected = map[string][]byte{}
	for _, w := range calls {
		if b.expected[w.name], err = s.ask(ctx, w, b.usual.tokens[0]); err != nil {
			return fmt.Errorf("%s, gateway: %w", w.name, err)
		}
	}
	return os.WriteFile(b.toolsFile(), b.expected[listTools.name], 0o600)
}

func (b *bench) toolsFile() string {
	return filepath.Join(b.dir, "tools.json")
}
