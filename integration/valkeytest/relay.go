package valkeytest

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// Relay is one address in front of several servers, as a managed Valkey has. Connections that are open
// stay with the server that they reached.
type Relay struct {
	listener net.Listener
	target   atomic.Pointer[Server]
}

// NewRelay leads new connections to a server, for the length of the test.
func NewRelay(t testing.TB, to *Server) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &Relay{listener: listener}
	r.PointAt(to)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.relay(client)
		}
	}()
	return r
}

// PointAt leads later connections to another server.
func (r *Relay) PointAt(server *Server) {
	r.target.Store(server)
}

// URL is the relay's address, as the valkey setting takes it.
func (r *Relay) URL() string {
	return "valkey://" + r.listener.Addr().String()
}

func (r *Relay) relay(client net.Conn) {
	server, err := net.Dial("tcp", "127.0.0.1:"+r.target.Load().port)
	if err != nil {
		_ = client.Close()
		return
	}
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either side may end it
		_ = to.Close()
	}
	go pump(server, client)
	pump(client, server)
}
