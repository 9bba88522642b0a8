package oauth_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
)

// publisher is a client's own https host.
type publisher struct {
	url     string
	caFile  string
	fetches atomic.Int32
	paths   sync.Map
}

func newPublisher(t *testing.T) *publisher {
	p := &publisher{caFile: filepath.Join(t.TempDir(), "ca.pem")}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		serve, _ := p.paths.LoadOrStore(r.URL.Path, http.NotFoundHandler())
		serve.(http.Handler).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	must(t, os.WriteFile(p.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return p
}

func (p *publisher) reachable(c *config.Config) {
	c.Outbound = config.Outbound{AllowRanges: []string{"127.0.0.1/32"}, CAFile: p.caFile}
}

func (p *publisher) serve(path string, handler http.HandlerFunc) {
	p.paths.Store(path, handler)
}

func (p *publisher) document(path, more string) string {
	return `{"client_id":"` + p.url + path + `","client_name":"Published","redirect_uris":["` + webRedirect + `"]` + more + `}`
}

// publish serves a document with further members, each after a comma, and returns its client.
func (p *publisher) publish(d *deployment, path, more string) app {
	p.serve(path, answerWith(http.StatusOK, p.document(path, more)))
	return app{ID: p.url + path, RedirectURIs: []string{webRedirect}, d: d}
}

func TestAMetadataDocumentIsAClient(t *testing.T) {
	p := newPublisher(t)
	d := deploy(t, p.reachable)
	client := app{ID: p.url + "/client.json", RedirectURIs: []string{"http://localhost:58135/callback"}, d: d}
	p.serve("/client.json", answerWith(http.StatusOK, `{"client_id":"`+client.ID+`","client_name":"Coder",
		"redirect_uris":["http://localhost/callback","http://127.0.0.1/callback","http://unusable.example/"],
		"grant_types":["authorization_code","refresh_token","urn:ietf:params:oauth:grant-type:jwt-bearer"]}`))

	consent := d.get(client.authorizeURL()).page(http.StatusOK)
	contains(t, consent, "Coder", "Published by <strong>127.0.0.1</strong>", "<strong>localhost</strong> (an app on your device)")
	lacks(t, consent, "Unverified")
	d.works(client.refresh(client.signIn().Refresh).tokens().Access)
	d.get(client.authorizeURL("redirect_uri", "http://unusable.example/")).page(http.StatusBadRequest)
	equal(t, "fetches by two replicas", p.fetches.Load(), 2)
}

func TestCacheHeadersAreHonouredWithinBounds(t *testing.T) {
	p := newPublisher(t)
	d := deploy(t, p.reachable)
	for header, lifetime := range map[string]time.Duration{
		"": time.Hour, "public, max-age=600": 10 * time.Minute, "no-store": time.Minute, "max-age=99999999999999": day,
	} {
		path := "/" + lifetime.String()
		client := p.publish(d, path, "")
		p.serve(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", header)
			answerWith(http.StatusOK, p.document(path, ""))(w, r)
		})
		fetchesAfter := func(wait time.Duration) int32 {
			d.advance(wait)
			for range d.replicas {
				d.get(client.authorizeURL()).expect(http.StatusOK)
			}
			return p.fetches.Swap(0)
		}
		fetchesAfter(0)
		equal(t, "fetches just within "+header, fetchesAfter(lifetime-time.Second), 0)
		equal(t, "fetches just past "+header, fetchesAfter(time.Second), 2)
	}
}

func TestABadDocumentGetsAPageAndIsNotCached(t *testing.T) {
	p := newPublisher(t)
	d := deploy(t, p.reachable)
	p.publish(d, "/good", "")
	client := p.publish(d, "/client", "")
	for reason, serve := range map[string]http.HandlerFunc{
		"status 404":           http.NotFound,
		"status 302":           http.RedirectHandler("/good", http.StatusFound).ServeHTTP,
		"not a JSON object":    answerWith(http.StatusOK, "<html>"),
		"not its own URL":      answerWith(http.StatusOK, p.document("/good", "")),
		"larger than 16 KiB":   answerWith(http.StatusOK, p.document("/client", strings.Repeat(" ", 16<<10))),
		"use a client secret":  answerWith(http.StatusOK, p.document("/client", `,"token_endpoint_auth_method":"client_secret_post"`)),
		"cannot use a client":  answerWith(http.StatusOK, p.document("/client", `,"client_secret":"x"`)),
		"either jwks_uri":      answerWith(http.StatusOK, p.document("/client", `,"token_endpoint_auth_method":"private_key_jwt"`)),
		"redirect_uris must l": answerWith(http.StatusOK, `{"client_id":"`+client.ID+`","redirect_uris":["javascript://x"]}`),
	} {
		p.serve("/client", serve)
		contains(t, d.get(client.authorizeURL()).page(http.StatusBadRequest), reason)
		if looksLikeMaintenance := reason == "status 302" || reason == "not a JSON object"; looksLikeMaintenance {
			client.refresh("anything").refused(http.StatusServiceUnavailable, "temporarily_unavailable")
		} else {
			client.refresh("anything").refused(http.StatusUnauthorized, "invalid_client")
		}
	}
	d.works(p.publish(d, "/client", "").signIn().Access)
}

func TestABadDocumentURLIsNotFetched(t *testing.T) {
	p := newPublisher(t)
	d := deploy(t, p.reachable)
	client := p.publish(d, "/client", "")
	for _, id := range []string{
		p.url, p.url + "/", client.ID + "#x", p.url + "/a/../client", p.url + "/%2e/client",
		strings.Replace(client.ID, "://", "://user@", 1), strings.Replace(client.ID, "https", "http", 1),
	} {
		d.get(client.authorizeURL("client_id", id)).page(http.StatusBadRequest)
	}
	d.restart(func(c *config.Config) { c.Outbound.AllowRanges = nil })
	contains(t, d.get(client.authorizeURL()).page(http.StatusBadRequest), "not a public https address")
	equal(t, "fetches", p.fetches.Load(), 0)
}

func TestAnOutageAtTheClientsHostSignsNobodyOut(t *testing.T) {
	p := newPublisher(t)
	d := deploy(t, p.reachable)
	client := p.publish(d, "/client", "")
	held := client.signIn()
	held = client.refresh(client.refresh(held.Refresh).tokens().Refresh).tokens() // both replicas now have a copy

	p.serve("/client", answerWith(http.StatusForbidden, "Checking your browser"))
	d.advance(2 * time.Hour)
	held = client.refresh(held.Refresh).tokens()
	d.advance(day)
	client.refresh(held.Refresh).refused(http.StatusServiceUnavailable, "temporarily_unavailable")

	p.publish(d, "/client", "")
	d.works(client.refresh(held.Refresh).tokens().Access)
}
