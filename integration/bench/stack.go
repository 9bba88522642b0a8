package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const (
	gateway      = "gateway"
	gatewayAudit = "gateway-audit"
	mcpGo        = "mcp-go"
	mcpGoInCaddy = "mcp-go-caddy"
	goSDK        = "go-sdk"
	reverseProxy = "reverse-proxy"
)

var allStacks = []string{gateway, gatewayAudit, mcpGo, mcpGoInCaddy, goSDK, reverseProxy}

// stack is a running deployment.
type stack struct {
	name string
	// address takes the calls. adminAddress is that of its Caddy, if it has one.
	address, adminAddress string
	processes             []*process
}

func (b *bench) start(ctx context.Context, name string, grants *grantStore) (*stack, error) {
	addresses, err := freeAddresses(3)
	if err != nil {
		return nil, err
	}
	s := &stack{name: name, address: addresses[0], adminAddress: addresses[1]}
	switch name {
	case gateway:
		err = b.startGateway(ctx, s, grants, "log {\nexclude coline.audit\n}")
	case gatewayAudit:
		err = b.startGateway(ctx, s, grants, "")
	case mcpGo:
		err = b.startPeer(ctx, s, "mcpgo", s.address)
	case goSDK:
		err = b.startPeer(ctx, s, "gosdk", s.address)
	case mcpGoInCaddy:
		if err = b.startPeer(ctx, s, "mcpgo", addresses[2]); err == nil {
			err = b.startProxy(ctx, s, addresses[2])
		}
	case reverseProxy:
		err = b.startProxy(ctx, s, b.backend.URL)
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// showLongList comes before any call: until it has seen a longer list, the gateway takes 100 tasks for
// Coline's cap and looks for more.
func (s *stack) showLongList(ctx context.Context, token string) (err error) {
	if s.name == gateway || s.name == gatewayAudit {
		_, err = s.ask(ctx, longBoard, token)
	}
	return err
}

func (s *stack) stop() {
	client.CloseIdleConnections()
	for _, p := range s.processes {
		p.stop()
	}
}

func (b *bench) startGateway(ctx context.Context, s *stack, grants *grantStore, logging string) error {
	return b.startCaddy(ctx, s, "gateway", logging+"\n"+b.gatewayOptions(s, b.backend.URL, grants.address, keyPrefix), gatewayDirectives)
}

const gatewayDirectives = "coline_mcp\nrespond 404"

func (b *bench) gatewayOptions(s *stack, colineURL, valkeyAddress, prefix string) string {
	return fmt.Sprintf(`metrics
	coline {
		public_url http://%s
		site_url %s
		client_id bench
		client_secret bench
		secret_key %s
		valkey valkey://%s
		key_prefix %s
		limits {
			reads 1000000000
			writes 1000000000
			messages 1000000000
		}
	}`, s.address, colineURL, b.secretKey, valkeyAddress, prefix)
}

func (b *bench) startProxy(ctx context.Context, s *stack, upstream string) error {
	return b.startCaddy(ctx, s, "caddy", "", fmt.Sprintf(`reverse_proxy %s {
		transport http {
			keepalive_idle_conns_per_host %d
			compression off
		}
	}`, upstream, maxClients))
}

func (b *bench) startCaddy(ctx context.Context, s *stack, binary, globalOptions, directives string) error {
	caddyfile := filepath.Join(b.dir, "Caddyfile")
	if err := os.WriteFile(caddyfile, fmt.Appendf(nil, `{
	admin %s
	auto_https off
	default_bind 127.0.0.1
	%s
}
http://%s {
	%s
}
`, s.adminAddress, globalOptions, s.address, directives), 0o600); err != nil {
		return err
	}
	return s.add(b.spawn(ctx, "serving initial configuration", filepath.Join(binDir, binary), "run", "--config", caddyfile))
}

func (b *bench) startPeer(ctx context.Context, s *stack, binary, address string) error {
	return s.add(b.spawn(ctx, "listening", filepath.Join(binDir, binary),
		"-addr", address, "-backend", b.backend.URL, "-valkey", b.usual.address, "-tools", b.toolsFile()))
}

func (s *stack) add(p *process, err error) error {
	if err == nil {
		s.processes = append(s.processes, p)
	}
	return err
}
