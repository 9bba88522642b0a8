package upstream

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func transportDialing(origin *url.URL, dial func(address string) (net.Conn, error)) transport {
	made := newTransport(origin, &url.URL{Scheme: "https", Host: "site.invalid"})
	made.reads.DialContext = func(_ context.Context, _, address string) (net.Conn, error) { return dial(address) }
	made.writes.DialContext = made.reads.DialContext
	return made
}

func TestOnlyAnHTTPSUpstreamIsReachedThroughAProxy(t *testing.T) {
	const proxy = "proxy.invalid:3128"
	// net/http reads the environment once in a process.
	if os.Getenv("HTTP_PROXY") != "http://"+proxy {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = []string{"HTTP_PROXY=http://" + proxy, "HTTPS_PROXY=http://" + proxy}
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	for scheme, want := range map[string]string{"http": "origin.invalid:80", "https": proxy} {
		var asked []string
		origin := &url.URL{Scheme: scheme, Host: "origin.invalid"}
		made := transportDialing(origin, func(address string) (net.Conn, error) {
			asked = append(asked, address)
			return nil, errors.New("nothing is dialled")
		})
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			_, _ = made.RoundTrip(&http.Request{Method: method, URL: origin, Host: "site.invalid", Header: http.Header{}}) //nolint:bodyclose // it fails
		}
		if !slices.Equal(asked, []string{want, want}) {
			t.Errorf("%s: asked for %v, want %s", scheme, asked, want)
		}
	}
}

// serveUntilIdle drops a request that comes after a second's silence, as if it had crossed the server's close.
func serveUntilIdle(connection net.Conn) {
	defer func() { _ = connection.Close() }()
	for in := bufio.NewReader(connection); ; {
		idleSince := time.Now()
		request, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		if _, err := io.Copy(io.Discard, request.Body); err != nil || time.Since(idleSince) >= time.Second {
			return
		}
		_, _ = io.WriteString(connection, "HTTP/1.1 204 No Content\r\n\r\n") // the next read fails too
	}
}

func TestAWriteNeverMeetsAConnectionThatTheServerIsClosing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dials, origin := 0, &url.URL{Scheme: "http", Host: "origin.invalid"}
		made := transportDialing(origin, func(string) (net.Conn, error) {
			client, server := net.Pipe()
			dials++
			go serveUntilIdle(server)
			return client, nil
		})
		defer made.CloseIdleConnections()
		for range 3 {
			for _, method := range []string{http.MethodPost, http.MethodPatch, http.MethodGet} {
				request, _ := http.NewRequestWithContext(t.Context(), method, origin.String(), strings.NewReader("{}"))
				response, err := made.RoundTrip(request)
				if err != nil {
					t.Fatalf("%s: %v", method, err)
				}
				_ = response.Body.Close()
				synctest.Wait()
			}
			time.Sleep(time.Second)
		}
		if dials != 6 {
			t.Errorf("%d connections, want one for each round's writes and one for its read", dials)
		}
	})
}
