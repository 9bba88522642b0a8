package oauth_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func toldOfExpiry(t *testing.T, answer reply) {
	t.Helper()
	told := answer.location().Query()
	equal(t, "error", told.Get("error"), "access_denied")
	equal(t, "state", told.Get("state"), "the state")
	contains(t, told.Get("error_description"), "expired")
}

// abandon begins a callback, and hangs up once Coline has spent its code. Coline answers at release.
func (b browser) abandon(callback reply) (release func()) {
	exchanging, release := b.d.holdRefresh()
	ctx, hangUp := context.WithCancel(b.d.t.Context())
	go func() {
		<-exchanging
		hangUp()
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, callback.location().String(), nil)
	must(b.d.t, err)
	if response, err := (&http.Client{Jar: b.jar}).Do(request); err == nil {
		_ = response.Body.Close()
		b.d.t.Fatal("the callback was answered before Coline was")
	}
	return release
}

func TestADoubleClickAtColineStillSignsIn(t *testing.T) {
	d := deploy(t)
	client := d.app()
	for _, newCode := range []bool{true, false} {
		again := func(b browser, start reply) reply {
			atColine := b.follow(b.press(start, ""))
			first := b.press(atColine, "Ada")
			release := b.abandon(first)
			if newCode {
				first = b.press(atColine, "Ada")
			}
			release()
			return b.follow(first)
		}
		b := d.browser()
		d.works(client.redeem(again(b, b.open(client.authorizeURL())).location().Query().Get("code")).tokens().Access)
		contains(t, b.follow(again(b, b.open("/connections"))).page(http.StatusOK), sandbox.Ada, "Notebook")
	}
}

func TestAClientThatHearsBothClicksKeepsItsGrant(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	atColine := b.follow(b.press(b.open(client.authorizeURL()), "Allow"))
	code := func() string { return b.follow(b.press(atColine, "Ada")).location().Query().Get("code") }
	first, second := code(), code()
	held := client.redeem(first).tokens()
	client.redeem(second).tokens()
	d.works(held.Access)
}

func TestARepeatedCallbackDoesNotUndoASignOut(t *testing.T) {
	d := deploy(t)
	b := d.browser()
	back := b.throughColine(b.open("/connections"), "Ada")
	b.press(b.follow(b.follow(back)), "Sign out")
	lacks(t, b.follow(b.follow(back)).page(http.StatusOK), sandbox.Ada)
}

// withAuthTime has Coline's token endpoint add an ID token, which the sandbox does not give.
func (d *deployment) withAuthTime(at time.Time) {
	encode := base64.RawURLEncoding.EncodeToString
	idToken := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(fmt.Appendf(nil, `{"auth_time":%d}`, at.Unix())) + "." + encode([]byte("signature"))
	d.atColine("token", func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		d.coline.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(strings.Replace(answer.Body.String(), "{", `{"id_token":"`+idToken+`",`, 1)))
	})
}

func TestMaxAgeAndPromptLoginAreHonouredOrRefused(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	errorFor := func(asked ...string) string {
		return b.approve(b.open(client.authorizeURL(asked...)), "Ada").Get("error")
	}
	contains(t, b.press(b.open(client.authorizeURL("prompt", "consent login")), "Allow").location().RawQuery, "prompt=login", "max_age=0")
	equal(t, "when Coline gives no auth_time", errorFor("max_age", "9223372036854775807"), "login_required")

	anHourAgo := d.now().Add(-time.Hour)
	d.withAuthTime(anHourAgo)
	equal(t, "prompt=login after an hour", errorFor("prompt", "login"), "login_required")
	equal(t, "max_age=600 after an hour", errorFor("max_age", "600"), "login_required")
	equal(t, "pairs left at Coline", d.coline.ActiveGrants(sandbox.Ada), 0)
	_, claims := d.verifyIDToken(client.signIn("scope", "openid", "max_age", "3600").ID)
	equal(t, "auth_time", claims["auth_time"], any(float64(anHourAgo.Unix())))

	d.withAuthTime(d.now())
	equal(t, "prompt=login after a new sign-in", errorFor("prompt", "login"), "")
}
