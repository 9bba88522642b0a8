// Command demo runs Coline Gateway on loopback, in real Caddy, in front of a sandbox with sample data.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/examples/agent/scout"
	"github.com/colineapp/coline-gateway/integration/localvalkey"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/upstream"
)

// demo is what one run is made of. Addresses are host:port.
type demo struct {
	MCPAddr, SiteAddr, SandboxAddr string
	Valkey                         string
	PublishedOnly, ShowEvents      bool
	Receiver                       *receiver
	Size                           sandbox.Size
	Seed                           uint64
	Unkind                         bool

	// The sandbox forgets everything at exit, so nothing stored is worth opening again.
	ClientID, ClientSecret, SecretKey, KeyPrefix, Storage string
}

func main() {
	d := demo{
		ClientID: "demo", ClientSecret: rand.Text(), SecretKey: rand.Text() + rand.Text(),
		KeyPrefix: "coline-demo-" + rand.Text()[:6],
	}
	flag.StringVar(&d.MCPAddr, "addr", "127.0.0.1:8080", "loopback `address` of the MCP host")
	flag.StringVar(&d.SiteAddr, "site-addr", "127.0.0.1:0", "loopback `address` of the site host; port 0 takes a free one")
	flag.StringVar(&d.Valkey, "valkey", "", "`URL` of a real Valkey, in place of the in-process substitute")
	flag.BoolVar(&d.PublishedOnly, "published-only", false, "serve only the routes that Coline has published")
	flag.BoolVar(&d.ShowEvents, "events", false, "subscribe Ada to every event, cause one, and print the deliveries")
	flag.Var(&d.Size, "size", "`size` of the sample workspace: small, large or huge")
	flag.Uint64Var(&d.Seed, "seed", 0, "`number` from which a large or huge workspace is generated")
	flag.BoolVar(&d.Unkind, "unkind", false, "take the hardest reading of what Coline has not documented")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := d.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func (d *demo) run(ctx context.Context) (err error) {
	if d.MCPAddr, err = freeLoopback("-addr", d.MCPAddr); err != nil {
		return err
	}
	if d.SiteAddr, err = freeLoopback("-site-addr", d.SiteAddr); err != nil {
		return err
	}
	if d.Valkey == "" {
		// It outlives ctx, because Caddy needs it while stopping.
		if d.Valkey, err = localvalkey.Start(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	if d.Storage, err = os.MkdirTemp("", "coline-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(d.Storage)) }()

	if d.Receiver, err = startReceiver(d.Storage); err != nil {
		return err
	}
	defer d.Receiver.Close()

	stopSandbox, err := d.startSandbox()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopSandbox()) }()
	if err := d.startCaddy(); err != nil {
		return err
	}
	if err := templates.ExecuteTemplate(os.Stdout, "welcome.txt", d); err != nil {
		return err
	}
	if d.ShowEvents {
		if err := d.Receiver.tour(ctx, "http://"+d.MCPAddr); err != nil {
			return errors.Join(err, caddy.Stop())
		}
	}
	<-ctx.Done()
	return caddy.Stop()
}

// freeLoopback checks an address and settles port 0. Caddy would share a port that is in use.
func freeLoopback(option, address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "" {
		host = "127.0.0.1"
	}
	if err != nil || !config.IsLoopback(host) {
		return "", fmt.Errorf("%s: %q is not a loopback address like 127.0.0.1:8080; anyone who reaches the sandbox can sign in", option, address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return "", fmt.Errorf("%s: %w; choose another port", option, err)
	}
	return net.JoinHostPort(host, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)), listener.Close()
}

// startSandbox also runs the example agent, as a member of the sandbox's crew.
func (d *demo) startSandbox() (stop func() error, err error) {
	colineListener, colineErr := net.Listen("tcp", "127.0.0.1:0")
	agentListener, agentErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(colineErr, agentErr); err != nil {
		return nil, err
	}
	d.SandboxAddr = colineListener.Addr().String()
	site := "http://" + d.SiteAddr
	coline := sandbox.New(sandbox.Options{
		URL: site, ClientID: d.ClientID, ClientSecret: d.ClientSecret,
		RedirectURIs:  []string{"http://" + d.MCPAddr + upstream.CallbackPath},
		PublishedOnly: d.PublishedOnly, Size: d.Size, Seed: d.Seed, Unkind: d.Unkind,
	})
	coline.InstallApp("http://"+d.MCPAddr, d.Receiver.AppSecret)
	connected := coline.ConnectAgent("Scout", "The example agent. It counts your words.", "http://"+agentListener.Addr().String())
	agent, err := scout.New(site, connected.Token, connected.Secret)
	if err != nil {
		return nil, err
	}
	colineServer, agentServer := serve(colineListener, coline), serve(agentListener, agent)
	return func() error {
		coline.Close()
		return errors.Join(agentServer.Close(), colineServer.Close())
	}, nil
}

func serve(listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: handler}
	go func() { _ = server.Serve(listener) }() // it ends only when closed
	return server
}
