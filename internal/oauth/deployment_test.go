package oauth_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
	"github.com/colineapp/coline-gateway/internal/oauth"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	secretKey    = "the-first-secret-key-0123456789abcdef"
	colineSecret = "the-secret-of-the-client-at-coline"
	day          = 24 * time.Hour
)

// deployment is two replicas on one Valkey, behind a front that sends requests to them in turn.
type deployment struct {
	t       *testing.T
	url     string
	config  config.Config
	coline  *sandbox.Server
	front   *httptest.Server
	logs    *observer.ObservedLogs
	log     *zap.Logger
	started time.Time
	elapsed atomic.Int64

	turn      atomic.Int64
	replicas  [2]atomic.Pointer[replica]
	intercept atomic.Pointer[http.HandlerFunc]
}

type replica struct {
	http.Handler
	grants    *grant.Store
	approvals *approval.Store
}

type setting func(*config.Config)

func onValkey(url string) setting {
	return func(c *config.Config) { c.Valkey = url }
}

func deploy(t *testing.T, settings ...setting) *deployment {
	t.Helper()
	return deployOver(t, "http", settings...)
}

// deployOver https gives the gateway and Coline a site each, by names that only the tests' clients resolve.
func deployOver(t *testing.T, scheme string, settings ...setting) *deployment {
	t.Helper()
	core, logs := observer.New(zap.DebugLevel)
	d := &deployment{t: t, logs: logs, log: zap.New(core), started: time.Now()}
	d.front = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.replicas[d.turn.Add(1)%2].Load().ServeHTTP(w, r)
	}))
	coline := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := d.intercept.Load(); intercept != nil {
			(*intercept)(w, r)
		} else {
			d.coline.ServeHTTP(w, r)
		}
	})
	origin := httptest.NewServer(coline)
	t.Cleanup(origin.Close)
	siteURL := origin.URL
	if scheme == "http" {
		d.front.Start()
		d.url = d.front.URL
	} else {
		d.front.StartTLS()
		site := httptest.NewTLSServer(coline)
		t.Cleanup(site.Close)
		d.url, siteURL = strings.Replace(d.front.URL, "127.0.0.1", "gateway.test", 1), strings.Replace(site.URL, "127.0.0.1", "coline.test", 1)
		transport := d.front.Client().Transport.(*http.Transport)
		transport.TLSClientConfig.ServerName = "127.0.0.1"
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
		}
	}
	d.coline = sandbox.New(sandbox.Options{
		URL: siteURL, ClientID: "gateway", ClientSecret: colineSecret, RedirectURIs: []string{d.url + upstream.CallbackPath},
		ReadLimit: 100_000, Now: d.now,
	})
	d.config = config.Config{PublicURL: d.url, SiteURL: siteURL, Upstream: origin.URL, ClientID: "gateway", ClientSecret: colineSecret, SecretKey: secretKey}
	d.restart(settings...)
	t.Cleanup(d.front.Close)
	return d
}

func (d *deployment) now() time.Time {
	return d.started.Add(time.Duration(d.elapsed.Load()))
}

// advance moves the gateway's and Coline's clock. Valkey keeps its own.
func (d *deployment) advance(by time.Duration) {
	d.elapsed.Add(int64(by))
}

// restart replaces both replicas with ones that have further settings.
func (d *deployment) restart(settings ...setting) {
	d.t.Helper()
	for _, set := range settings {
		set(&d.config)
	}
	if d.config.Valkey == "" {
		d.config.Valkey = valkeytest.URL(d.t)
	}
	for i := range d.replicas {
		started, err := d.newReplica(d.config)
		must(d.t, err)
		d.replicas[i].Store(started)
	}
}

func (d *deployment) newReplica(written config.Config) (*replica, error) {
	cfg, err := written.Resolve(func(text string) string { return text })
	must(d.t, err)
	keys, err := secret.NewKeyring(cfg.SecretKey, cfg.PreviousSecretKeys...)
	must(d.t, err)
	coline, err := upstream.New(cfg)
	must(d.t, err)
	valkey := valkeytest.Open(d.t, cfg.Valkey)
	grants := grant.New(grant.Options{Store: valkey, Keys: keys, Coline: coline, Log: d.log, Now: d.now})
	d.t.Cleanup(grants.Wait)
	guarded, err := outbound.New(cfg.Outbound)
	must(d.t, err)
	d.t.Cleanup(guarded.Close)
	approvals := &approval.Store{Valkey: valkey, Keys: keys, PublicURL: cfg.PublicURL, Now: d.now, Summarize: tools.Summarizer{Store: valkey}.Summarize}
	rules, err := policy.New(cfg.Policy, catalog.BuiltIn(), approvals)
	must(d.t, err)
	server, err := oauth.New(oauth.Options{
		Config: cfg, Store: valkey, Keys: keys, Grants: grants, Coline: coline, Outbound: guarded, Log: d.log, Now: d.now,
		Policy:    rules,
		Approvals: approvals, Events: eventstore.New(valkey, keys),
		Limiter: ratelimit.ByAddress{Store: valkey, ClientAddress: claimedAddress, Requests: cfg.Limits.Address},
	})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for path, handler := range server.Routes() {
		mux.Handle(path, handler)
	}
	for _, endpoint := range []grant.Endpoint{grant.MCP, grant.Catalog} {
		mux.Handle(string(endpoint), protectedEndpoint(endpoint, server, grants, coline))
	}
	return &replica{Handler: mux, grants: grants, approvals: approvals}, nil
}

// claimedAddress lets a test stand for callers at several addresses.
func claimedAddress(r *http.Request) netip.Addr {
	if address, err := netip.ParseAddr(r.Header.Get("X-Test-Address")); err == nil {
		return address
	}
	return netip.IPv6Loopback()
}

var oneRead = []ratelimit.Charge{{Budget: "reads", Count: 1, Limit: 100_000}}

// protectedEndpoint stands in for MCP. It answers with the email that Coline gives for the caller.
func protectedEndpoint(endpoint grant.Endpoint, server *oauth.Server, grants *grant.Store, coline *upstream.Client) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, sent := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		var profile upstream.Profile
		access, _, err := grants.Admit(r.Context(), token, endpoint, oneRead)
		if err == nil {
			profile, err = coline.As(access.PersonID, access).Profile(r.Context())
		}
		status := http.StatusUnauthorized
		switch {
		case err == nil:
			_, _ = w.Write([]byte(profile.Email))
			return
		case !sent:
			err = nil
		case errors.Is(err, grant.ErrInsufficientScope):
			status = http.StatusForbidden
		case !errors.Is(err, grant.ErrInvalidToken) && !errors.Is(err, upstream.ErrSignedOut):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("WWW-Authenticate", server.Challenge(endpoint, err))
		w.WriteHeader(status)
	}
}

// atColine answers the requests for one of Coline's OAuth endpoints, until restore is called.
func (d *deployment) atColine(endpoint string, serve http.HandlerFunc) (restore func()) {
	intercept := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/oauth/"+endpoint {
			serve(w, r)
		} else {
			d.coline.ServeHTTP(w, r)
		}
	})
	d.intercept.Store(&intercept)
	return func() { d.intercept.Store(nil) }
}

// holdRefresh lets Coline act on the next token request, but keeps its answer back until release.
func (d *deployment) holdRefresh() (held <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	d.atColine("token", func(w http.ResponseWriter, r *http.Request) {
		d.coline.ServeHTTP(w, r) // buffered until this function returns
		if !taken.Swap(true) {
			close(arrived)
			select {
			case <-released:
			case <-d.t.Context().Done():
			}
		}
	})
	return arrived, func() { close(released) }
}

// settle waits for the replicas' background work.
func (d *deployment) settle() {
	for i := range d.replicas {
		d.replicas[i].Load().grants.Wait()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, withoutStyle(text))
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, found := range unwanted {
		if strings.Contains(text, found) {
			t.Errorf("%q should not be in:\n%s", found, withoutStyle(text))
		}
	}
}
