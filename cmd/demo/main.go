// Command demo runs Coline Gateway on loopback, in real Caddy, in front of a sandbox with sample data
// or, with -coline, of a real Coline.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/caddyserver/caddy/v2"

	"github.com/colineapp/coline-gateway/integration/localvalkey"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// demo is what one run is made of. Addresses are host:port.
type demo struct {
	MCPAddr, Valkey, Storage string
	EmbeddedStore            bool
	ExtraScopes              string
	credentials

	// For a real Coline.
	Coline, CredentialsFile string

	// For the sandbox.
	SiteAddr, SandboxAddr string
	ShowEvents            bool
	Receiver              *receiver
	sandbox               sandbox.Options
}

// colineFlags are the options that apply to a real Coline.
var colineFlags = []string{"coline", "addr", "valkey", "extra-scopes"}

func main() {
	var d demo
	flag.StringVar(&d.Coline, "coline", "", "`URL` of a real Coline to serve in place of the sandbox, such as https://coline.app")
	flag.StringVar(&d.MCPAddr, "addr", "127.0.0.1:8080", "loopback `address` of the MCP host")
	flag.StringVar(&d.Valkey, "valkey", "", "`URL` of a real Valkey, in place of the embedded store")
	flag.StringVar(&d.ExtraScopes, "extra-scopes", "", "further `scopes` to ask a real Coline for, such as mail.read,mail.write")
	flag.StringVar(&d.SiteAddr, "site-addr", "127.0.0.1:0", "loopback `address` of the sandbox's site; port 0 takes a free one")
	flag.BoolVar(&d.ShowEvents, "events", false, "subscribe Ada to every event, cause one, and print the deliveries")
	d.sandbox.AddFlags(flag.CommandLine)
	flag.Parse()

	// A closed terminal must revoke tokens too. A second signal ends the demo at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	if err := d.run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func (d *demo) checkFlags() (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not an option; see -help", flag.Arg(0))
	}
	flag.Visit(func(f *flag.Flag) {
		switch {
		case f.Name == "coline" && d.Coline == "":
			err = errors.New("-coline is empty; give a URL like https://coline.app")
		case d.Coline != "" && !slices.Contains(colineFlags, f.Name):
			err = fmt.Errorf("-%s is for the sandbox, and cannot be combined with -coline", f.Name)
		}
	})
	return err
}

func (d *demo) run(ctx context.Context) (err error) {
	if err := d.checkFlags(); err != nil {
		return err
	}
	if d.MCPAddr, err = freeLoopback("-addr", d.MCPAddr); err != nil {
		return err
	}
	if d.EmbeddedStore = d.Valkey == ""; d.EmbeddedStore {
		// It outlives ctx, because Caddy needs it while stopping.
		if d.Valkey, err = localvalkey.Start(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	if d.Storage, err = os.MkdirTemp("", "coline-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(d.Storage)) }()
	if d.Coline != "" {
		return d.runWithColine(ctx)
	}
	return d.runWithSandbox(ctx)
}

// serve starts Caddy, says what to try, and stops Caddy when until returns.
func (d *demo) serve(welcome string, until func() error) error {
	if err := d.startCaddy(); err != nil {
		return err
	}
	if err := templates.ExecuteTemplate(os.Stdout, welcome, d); err != nil {
		return errors.Join(err, caddy.Stop())
	}
	return errors.Join(until(), caddy.Stop())
}

// freeLoopback checks an address and settles port 0. Caddy would share a port that is in use.
func freeLoopback(option, address string) (string, error) {
	listener, err := sandbox.ListenOnLoopback(address)
	if err != nil {
		return "", fmt.Errorf("%s: %w", option, err)
	}
	host, _, _ := net.SplitHostPort(strings.ToLower(strings.TrimSpace(address))) // it has just been split
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)), listener.Close()
}
