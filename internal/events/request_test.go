package events

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func FuzzRequestsHaveOneCanonicalForm(f *testing.F) {
	f.Add(`{"name":"Task.Created","arguments":{"board_id":" b ","workspace":"acme"},"ttlMs":1e999,"delivery":{"url":" HTTPS://Example.com:443?a=b#c"}}`)
	f.Add(`{"name":"mail.received","arguments":"{\"workspace\":\"acme\"}","ttlMs":null,"delivery":{"url":"https://[::1]:8443/a%2Fb"}}`)
	f.Fuzz(func(t *testing.T, params string) {
		var request Request
		if json.Unmarshal([]byte(params), &request) != nil {
			return
		}
		if lifetime, err := request.lifetime(); err == nil && (lifetime < minLifetime || lifetime > maxLifetime) {
			t.Errorf("the lifetime is %s", lifetime)
		}
		w, err := request.read()
		if err != nil {
			if _, refused := errors.AsType[*Error](err); !refused {
				t.Errorf("not a refusal: %v", err)
			}
			return
		}
		if again, _, err := callbackURL(w.url); !strings.HasPrefix(w.url, "https://") || err == nil && again != w.url {
			t.Errorf("%q became %q", w.url, again)
		}
	})
}
