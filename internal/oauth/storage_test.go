package oauth_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

func durableValkey(t *testing.T) *valkeytest.Server {
	return valkeytest.Start(t, "--appendonly", "yes", "--appendfsync", "always")
}

func (d *deployment) command(name, key string, args ...string) *valkey.ValkeyMessage {
	d.t.Helper()
	store := valkeytest.Open(d.t, d.config.Valkey)
	defer store.Close()
	answer, err := store.Do(d.t.Context(), func(b valkey.Builder) valkey.Completed {
		return b.Arbitrary(name).Keys(key).Args(args...).Build()
	})
	must(d.t, err)
	return &answer
}

type storedKey struct {
	name, content string
	lifetime      time.Duration
}

type dump struct {
	t    *testing.T
	keys []storedKey
}

func (d *deployment) dump() dump {
	d.t.Helper()
	names, err := d.command("KEYS", "*").AsStrSlice()
	must(d.t, err)
	all := dump{t: d.t}
	for _, name := range names {
		var content any
		switch kind, _ := d.command("TYPE", name).ToString(); kind {
		case "string":
			content, err = d.command("GET", name).ToString()
		case "hash":
			content, err = d.command("HGETALL", name).AsStrMap()
		case "list":
			content, err = d.command("LRANGE", name, "0", "-1").AsStrSlice()
		case "set":
			content, err = d.command("SMEMBERS", name).AsStrSlice()
		default:
			content, err = d.command("ZRANGE", name, "0", "-1").AsStrSlice()
		}
		seconds, lifeErr := d.command("TTL", name).AsInt64()
		must(d.t, lifeErr)
		if seconds == -2 {
			continue // it has expired since it was listed
		}
		must(d.t, err)
		all.keys = append(all.keys, storedKey{name, fmt.Sprint(content), time.Duration(seconds) * time.Second})
	}
	return all
}

func (all dump) text() string {
	return fmt.Sprint(all.keys)
}

// only returns the one key whose name holds the text.
func (all dump) only(text string) storedKey {
	all.t.Helper()
	found := slices.DeleteFunc(slices.Clone(all.keys), func(key storedKey) bool { return !strings.Contains(key.name, text) })
	if len(found) != 1 {
		all.t.Fatalf("%d keys hold %q, want 1", len(found), text)
	}
	return found[0]
}

func TestValkeyAndTheLogsHoldNoSecret(t *testing.T) {
	d := deploy(t)
	var seen strings.Builder
	look := func([]string) {
		stored := d.dump()
		seen.WriteString(stored.text())
		for _, key := range stored.keys {
			equal(t, key.name+" expires", key.lifetime >= 0, !strings.Contains(key.name, "{signing}"))
		}
	}
	secrets := wholeFlow(t, d, look)

	// Then the paths that log: a sign-in under way, an outage, and a stolen code.
	client, b := d.app(), d.browser()
	secrets = append(secrets, b.press(b.open(client.authorizeURL()), "Allow").location().Query().Get("state"))
	code := client.code()
	held := client.redeem(code).tokens()
	d.coline.ExpireAccessTokens()
	d.atColine("token", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "cannot use "+r.FormValue("refresh_token"), http.StatusBadGateway)
	})
	seen.WriteString(d.call("/mcp", held.Access).body + d.call("/userinfo", held.Access).body)
	look(nil)
	seen.WriteString(client.redeem(code).body)
	for _, entry := range d.logs.All() {
		fmt.Fprintln(&seen, entry.Message, entry.ContextMap())
	}

	contains(t, seen.String(), "coline_refresh", "grant ended", "Coline did not refresh")
	for _, cookie := range b.jar.Cookies(b.open("/connections").url) {
		secrets = append(secrets, cookie.Value)
	}
	for _, secret := range slices.Concat(secrets, d.coline.Secrets(), []string{code, held.Access, held.Refresh, secretKey, colineSecret}) {
		tail := secret[max(0, len(secret)-20):]
		if strings.Contains(seen.String(), tail) || strings.Contains(seen.String(), base64.RawStdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("%s can be found", secret)
		}
	}
	lacks(t, seen.String(), "ada@example.com", `"d":`, "PRIVATE KEY")
}

func TestWithValkeyDownClientsAreToldToRetry(t *testing.T) {
	valkey := durableValkey(t)
	d := deploy(t, onValkey(valkey.URL()))
	client := d.app()
	held, code := client.signIn(), client.code()
	valkey.Stop()

	for _, answer := range []reply{
		client.refresh(held.Refresh), client.redeem(code), client.revoke(held.Access), d.call("/userinfo", held.Access),
		d.tryRegister(publicClient("App", webRedirect)), d.get("/.well-known/jwks.json"),
	} {
		equal(t, "Retry-After", answer.refused(http.StatusServiceUnavailable, "temporarily_unavailable").header.Get("Retry-After"), "5")
	}
	d.call("/mcp", held.Access).expect(http.StatusServiceUnavailable)
	contains(t, d.get(client.authorizeURL()).page(http.StatusServiceUnavailable), "Try again")
	d.get("/.well-known/oauth-authorization-server").expect(http.StatusOK)
	d.get("/.well-known/oauth-protected-resource/mcp").expect(http.StatusOK)

	valkey.Restart()
	d.works(client.refresh(held.Refresh).tokens().Access)
}

func withNextKey(previous ...string) setting {
	return func(c *config.Config) {
		c.SecretKey, c.PreviousSecretKeys = "the-second-secret-key-0123456789abcdef", previous
	}
}

func TestSecretKeyRotatesWithoutSigningAnyoneOut(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	calling, refreshing := client.signIn("scope", "openid"), client.signIn()
	code, consent := client.code(), b.open(client.authorizeURL())
	published := d.get("/.well-known/jwks.json").body

	d.restart(withNextKey(secretKey))
	d.works(calling.Access)
	refreshing = client.refresh(refreshing.Refresh).tokens()
	redeemed := client.redeem(code).tokens()
	consented := client.redeem(b.approve(consent, "Ada").Get("code")).tokens()
	d.get("/.well-known/jwks.json").expect(http.StatusOK)

	d.restart(withNextKey())
	d.coline.ExpireAccessTokens()
	for _, held := range []tokens{calling, refreshing, redeemed, consented} {
		d.works(client.refresh(held.Refresh).tokens().Access)
	}
	equal(t, "the signing keys", d.get("/.well-known/jwks.json").body, published)
}

func TestAGrantThatWillNotUnsealIsNotEnded(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held, doomed := client.signIn("scope", "openid"), client.signIn()

	d.restart(withNextKey())
	d.call("/mcp", held.Access).expect(http.StatusServiceUnavailable)
	client.refresh(held.Refresh).refused(http.StatusServiceUnavailable, "temporarily_unavailable")
	equal(t, "logged", d.logs.FilterMessageSnippet("previous_secret_keys").Len() > 0, true)
	client.revoke(doomed.Refresh).expect(http.StatusOK)
	d.stopped(doomed.Access)
	d.verifyIDToken(client.signIn("scope", "openid").ID)

	d.restart(withNextKey(secretKey))
	d.works(client.refresh(held.Refresh).tokens().Access)
}
