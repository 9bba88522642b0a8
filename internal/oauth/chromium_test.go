package oauth_test

import (
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "a directory in which to save pictures of the pages")

type chromium struct {
	t   *testing.T
	ctx context.Context
}

func startChromium(t *testing.T) chromium {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return chromium{t: t, ctx: ctx}
}

func (c chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	must(c.t, chromedp.Do(c.ctx, steps...))
}

// navigate runs steps that lead to another page, and waits for it.
func (c chromium) navigate(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	_, err := chromedp.RunResponse(c.ctx, steps...)
	must(c.t, err)
}

func (c chromium) click(selector string) {
	c.t.Helper()
	c.settle()
	c.navigate(chromedp.Click(chromedp.CSS(selector)))
}

// settle waits until the page takes clicks.
func (c chromium) settle() {
	c.t.Helper()
	_, err := chromedp.Run(c.ctx, chromedp.Evaluate[int]("Promise.all(document.getAnimations().map(a => a.finished)).then(() => 0)", chromedp.EvalAwaitPromise))
	must(c.t, err)
}

func (c chromium) evaluate(expression string) string {
	c.t.Helper()
	value, err := chromedp.Run(c.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(c.t, err)
	return value
}

func (c chromium) query() url.Values {
	c.t.Helper()
	location, err := url.Parse(c.evaluate("location"))
	must(c.t, err)
	return location.Query()
}

// look checks the page in both colour schemes and at a phone's width.
func (c chromium) look(name string) {
	c.t.Helper()
	for _, view := range []struct {
		name, scheme, background string
		width                    int64
	}{
		{"phone", "light", "rgb(244, 245, 247)", 340}, {"dark", "dark", "rgb(18, 19, 23)", 720}, {"light", "light", "rgb(244, 245, 247)", 720},
	} {
		_, err := chromedp.Call(c.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}},
		})
		must(c.t, err)
		c.do(chromedp.EmulateViewport(view.width, 600))
		equal(c.t, name+"'s background", c.evaluate("getComputedStyle(document.body).backgroundColor"), view.background)
		equal(c.t, name+" scrolls sideways", c.evaluate("document.documentElement.scrollWidth > innerWidth"), "false")
		if *screenshots != "" {
			picture, err := chromedp.Run(c.ctx, chromedp.FullScreenshot(100))
			must(c.t, err)
			must(c.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+view.name+".png"), picture, 0o600))
		}
	}
}

func TestConsentDenyAndDisconnectInChromium(t *testing.T) {
	d := deploy(t)
	// Like real clients, this one makes a further hop, which a form-action policy would stop.
	landing := httptest.NewServer(answerWith(http.StatusOK, "<p>Back in the app"))
	t.Cleanup(landing.Close)
	callback := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, landing.URL+"?"+r.URL.RawQuery, http.StatusFound)
	}))
	t.Cleanup(callback.Close)
	client, assistant := d.register(publicClient("Notebook", callback.URL+"/callback")), d.register(publicClient("Assistant", webRedirect))
	kept := assistant.signIn()
	d.advance(time.Minute)
	c := startChromium(t)

	c.navigate(chromedp.Navigate(assistant.authorizeURL()))
	c.look("consent")
	c.navigate(chromedp.Navigate(assistant.authorizeURL("code_challenge_method", "plain")))
	c.look("problem")

	c.navigate(chromedp.Navigate(client.authorizeURL()))
	c.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab))
	equal(t, "the third stop of the Tab key", c.evaluate("document.activeElement.textContent"), "Deny")
	c.navigate(chromedp.KeyEvent(kb.Enter))
	equal(t, "the error after Deny", c.query().Get("error"), "access_denied")

	c.navigate(chromedp.Navigate(client.authorizeURL("scope", "mail.read tools.write")))
	c.look("consent-device")
	c.click("button")
	c.click("button") // Ada, at Coline
	held := client.redeem(c.query().Get("code")).tokens()
	d.works(held.Access)

	c.navigate(chromedp.Navigate(d.url + "/connections"))
	c.look("signin")
	c.click("button")
	c.click("button")
	c.look("connections")
	c.click(`[aria-label="Disconnect Notebook"]`)
	contains(t, c.evaluate("document.body.innerText"), "Disconnected.", "Assistant")
	d.stopped(held.Access)
	d.works(kept.Access)
}
