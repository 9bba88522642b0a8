package integration

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// documentedACL is the user's rules as the deployment page gives them.
func documentedACL(t *testing.T) []string {
	t.Helper()
	page, err := os.ReadFile("../docs/deployment.md")
	must(t, err)
	_, rest, found := strings.Cut(string(page), "\nuser gateway on >PASSWORD ")
	equal(t, "the page has the ACL line", found, true)
	rules, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(rules)
}

// loopbackCertificate saves net/http's self-signed test certificate for 127.0.0.1, and its key.
func loopbackCertificate(t *testing.T) (certificateFile, keyFile string) {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	save := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	return save("CERTIFICATE", server.Certificate().Raw), save("PRIVATE KEY", key)
}

func TestValkeyWithTLSAndAnACLUser(t *testing.T) {
	t.Parallel()
	certificate, key := loopbackCertificate(t)
	port := valkeytest.FreePort(t)
	valkey := valkeytest.Start(t, append([]string{
		"--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no",
		"--user", "gateway", "on", ">p@ss/word",
	}, documentedACL(t)...)...)
	s := newStack(t, setup{
		Valkey:   "valkeys://gateway:p%40ss%2Fword@127.0.0.1:" + port,
		Settings: fmt.Sprintf("valkey_options {\nca_file %s\n}", certificate),
	})
	runTaskLifecycle(t, s.connect(sandbox.Ada))
	token := s.signIn(sandbox.Ada)
	s.rpc(token, cancellation("1")).expect(t, http.StatusAccepted)
	statistics, err := valkey.Command("INFO", "stats")
	must(t, err)
	contains(t, statistics, "acl_access_denied_cmd:0", "acl_access_denied_key:0", "acl_access_denied_channel:0")

	s.setup.Settings = ""
	s.writeCaddyfiles()
	s.reload()
	s.rpc(token, ping).expect(t, http.StatusServiceUnavailable)
	contains(t, s.log(), "unknown authority")
	lacks(t, s.log(), "p@ss/word", "p%40ss")
}

func TestASentinelFailoverUnderLoadHealsByItself(t *testing.T) {
	t.Parallel()
	primary, url := valkeytest.Sentinel(t)
	s := newStack(t, setup{Valkey: url})
	kept := s.signIn(sandbox.Ada)
	client := s.register(redirectURI)
	revoked := s.signInWith(client, sandbox.Ben)
	load := s.steadyLoad(kept, http.StatusServiceUnavailable)

	send(t.Context(), plainClient, http.MethodPost, s.URL+"/revoke", "client_id="+client+"&token="+revoked.AccessToken,
		"Content-Type", "application/x-www-form-urlencoded").expect(t, http.StatusOK)
	primary.Stop()
	eventually(t, "the outage shows", func() bool { return load.refused.Load() > 0 })
	load.awaitMore()
	load.stop()
	s.rpc(revoked.AccessToken, ping).expect(t, http.StatusUnauthorized)
}
