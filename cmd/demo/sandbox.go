package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/examples/agent/scout"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/upstream"
)

func (d *demo) runWithSandbox(ctx context.Context) (err error) {
	// The sandbox forgets everything at exit, so nothing stored is worth opening again.
	d.credentials = newKeys()
	d.ClientID, d.ClientSecret = "demo", rand.Text()
	d.ExtraScopes += " mail.read mail.write tools.read tools.write"
	if d.SiteAddr, err = freeLoopback("-site-addr", d.SiteAddr); err != nil {
		return err
	}
	if d.Receiver, err = startReceiver(d.Storage); err != nil {
		return err
	}
	defer d.Receiver.Close()
	stopSandbox, err := d.startSandbox()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopSandbox()) }()

	return d.serve("sandbox.txt", func() error {
		if d.ShowEvents {
			if err := d.Receiver.tour(ctx, "http://"+d.MCPAddr); err != nil {
				return err
			}
		}
		<-ctx.Done()
		return nil
	})
}

// startSandbox also runs the example agent, as a member of the sandbox's crew.
func (d *demo) startSandbox() (stop func() error, err error) {
	colineListener, colineErr := net.Listen("tcp", "127.0.0.1:0")
	agentListener, agentErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(colineErr, agentErr); err != nil {
		return nil, err
	}
	d.SandboxAddr = colineListener.Addr().String()
	options := d.sandbox
	options.URL, options.ClientID, options.ClientSecret = "http://"+d.SiteAddr, d.ClientID, d.ClientSecret
	options.RedirectURIs = []string{d.callback()}
	coline := sandbox.New(options)
	coline.InstallApp("http://"+d.MCPAddr, d.Receiver.AppSecret)
	connected := coline.ConnectAgent("Scout", "The example agent. It counts your words.", "http://"+agentListener.Addr().String())
	agent, err := scout.New(options.URL, connected.Token, connected.Secret)
	if err != nil {
		return nil, err
	}
	colineServer, agentServer := startServer(colineListener, coline), startServer(agentListener, agent)
	return func() error {
		coline.Close()
		return errors.Join(agentServer.Close(), colineServer.Close())
	}, nil
}

func (d *demo) callback() string { return "http://" + d.MCPAddr + upstream.CallbackPath }

func startServer(listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: handler}
	go func() { _ = server.Serve(listener) }() // it ends only when closed
	return server
}
