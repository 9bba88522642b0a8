package oauth_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/colineapp/coline-gateway/config"
)

func withRules(allow, block []string) setting {
	return func(c *config.Config) { c.AllowClients, c.BlockClients = allow, block }
}

func TestRedirectRules(t *testing.T) {
	d := deploy(t, withRules([]string{"Assistant.example", "*.tools.example", "cursor://", "localhost"}, []string{"bad.tools.example"}))
	for uri, allowed := range map[string]bool{
		webRedirect:                              true,
		"https://a.b.tools.example:8443/cb":      true,
		"cursor://anysphere.cursor-mcp/callback": true,
		loopbackRedirect:                         true,
		"https://tools.example/cb":               false,
		"https://nottools.example/cb":            false,
		"https://assistant.example.a.example/cb": false,
		"other://assistant.example/cb":           false,
		"https://bad.tools.example/cb":           false,
		"https://BAD.tools.example./cb":          false,
	} {
		answer := d.get(d.register(publicClient("App", uri)).authorizeURL())
		if allowed {
			answer.page(http.StatusOK)
		} else {
			contains(t, answer.page(http.StatusBadRequest), "not allowed here")
		}
	}
}

func TestDocumentRules(t *testing.T) {
	p := newPublisher(t)
	d := deploy(t, p.reachable, withRules([]string{p.url + "/allowed", p.url + "/blocked"}, []string{p.url + "/blocked"}))
	for _, refused := range []app{p.publish(d, "/blocked", ""), p.publish(d, "/unlisted", ""), d.app()} {
		contains(t, d.get(refused.authorizeURL()).page(http.StatusBadRequest), "not allowed here")
	}
	equal(t, "fetches", p.fetches.Load(), 0)
	d.works(p.publish(d, "/allowed", "").signIn().Access)
}

func TestAClientThatIsBlockedLaterGetsNoMoreTokens(t *testing.T) {
	d := deploy(t)
	client := d.register(publicClient("App", webRedirect))
	held, code := client.signIn(), client.code()
	d.restart(withRules(nil, []string{"assistant.example"}))
	client.refresh(held.Refresh).refused(http.StatusBadRequest, "unauthorized_client")
	client.redeem(code).refused(http.StatusBadRequest, "unauthorized_client")

	d.restart(withRules(nil, nil))
	d.works(client.refresh(held.Refresh).tokens().Access)
}

func TestAWrongSettingIsNamed(t *testing.T) {
	d := deploy(t)
	cfg := d.config
	cfg.AllowClients, cfg.BlockClients = []string{"https://assistant.example"}, []string{"*"}
	_, err := d.newReplica(cfg)
	contains(t, fmt.Sprint(err), "allow_clients", "block_clients", "redirect host like")
}
