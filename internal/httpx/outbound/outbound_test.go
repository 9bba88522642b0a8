package outbound_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
)

func newClient(t *testing.T, allowed ...string) *outbound.Client {
	t.Helper()
	client, err := outbound.New(config.Outbound{AllowRanges: allowed})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// Check only looks at an address. Nothing here is dialled.
func TestOnlyPublicAndAllowedAddressesPass(t *testing.T) {
	client := newClient(t, "10.1.0.0/16", "fd00:1::/32")
	for _, host := range []string{"93.184.216.34", "[2606:2800:220:1::1]", "10.1.2.3", "[fd00:1::5]"} {
		if err := client.Check("tcp4", host+":8443"); err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
	for _, host := range []string{
		"127.0.0.1", "0.0.0.0", "10.2.0.1", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.100.100.200", "224.0.0.1",
		"255.255.255.255", "[::]", "[::1]", "[::ffff:127.0.0.1]", "[::ffff:169.254.169.254]", "[::127.0.0.1]", "[fd00:ec2::254]",
		"[fe80::1%eth0]", "[fec0::1]", "[ff02::1]", "[64:ff9b::7f00:1]", "[64:ff9b:1::1]", "[2002:7f00:1::]", "[2001::1]", "name.example",
	} {
		if err := client.Check("tcp6", host+":443"); !errors.Is(err, outbound.ErrForbidden) {
			t.Errorf("%s: got %v, want it forbidden", host, err)
		}
	}
}

func TestRequestsPassThroughTheCheck(t *testing.T) {
	reached := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") })
	secure, plain := httptest.NewTLSServer(reached), httptest.NewServer(reached)
	defer secure.Close()
	defer plain.Close()
	for url, client := range map[string]*outbound.Client{
		secure.URL: newClient(t),
		strings.Replace(secure.URL, "127.0.0.1", "localhost", 1): newClient(t),
		plain.URL: newClient(t, "127.0.0.1/32"),
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := client.Do(request)
		if err == nil {
			_ = response.Body.Close()
		}
		if !errors.Is(err, outbound.ErrForbidden) {
			t.Errorf("%s: got %v, want it forbidden", url, err)
		}
	}
}

func TestAMissingCAFileIsNamed(t *testing.T) {
	_, err := outbound.New(config.Outbound{CAFile: t.TempDir() + "/missing.pem"})
	if err == nil || !strings.Contains(err.Error(), "outbound ca_file") {
		t.Errorf("got %v", err)
	}
}
