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
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/grant"
)

var screenshots = flag.String("screenshots", "", "a directory in which to save pictures of the pages")

type chromium struct {
	t   *testing.T
	ctx context.Context
	// measures is set where the layout is checked, which once is enough for.
	measures bool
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
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("ignore-certificate-errors", true),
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

func (c chromium) text() string {
	c.t.Helper()
	return c.evaluate("document.body.innerText")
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
	if !c.measures {
		return
	}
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

func TestThePagesInChromium(t *testing.T) {
	c := startChromium(t)
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) {
			d, c := deployOver(t, scheme), chromium{t: t, ctx: c.ctx, measures: scheme == "https"}
			c.consent(d)
			c.connections(d)
			c.approval(d)
			jar, err := chromedp.Call(c.ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{d.url}})
			must(t, err)
			equal(t, "the browser's mark and the session are there", len(jar.Cookies) >= 2, true)
			for _, cookie := range jar.Cookies {
				equal(t, cookie.Name+" is bound to the host", strings.HasPrefix(cookie.Name, "__Host-") && cookie.Secure, scheme == "https")
			}
			c.appScheme(d)
		})
	}
}

func (c chromium) consent(d *deployment) {
	t := c.t
	// Like real clients, this one makes a further hop, which a form-action policy would stop.
	landing := httptest.NewServer(answerWith(http.StatusOK, "<p>Back in the app"))
	t.Cleanup(landing.Close)
	callback := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, landing.URL+"?"+r.URL.RawQuery, http.StatusFound)
	}))
	t.Cleanup(callback.Close)
	client, assistant := d.register(publicClient("Notebook", callback.URL+"/callback")), d.register(publicClient("Assistant", webRedirect))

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
	contains(t, c.text(), "post as you")
	c.do(chromedp.Click(chromedp.CSS("label")))
	lacks(t, c.text(), "post as you", "delete")
	c.look("consent-read-only")
	c.click("button")
	c.click("button") // Ada, at Coline
	held := client.redeem(c.query().Get("code")).tokens()
	d.works(held.Access)
	access, _, err := d.replicas[0].Load().grants.Admit(t.Context(), held.Access, grant.MCP, oneRead)
	must(t, err)
	equal(t, "read only", access.ReadOnly, true)
	client.revoke(held.Access)
}

func (c chromium) connections(d *deployment) {
	t := c.t
	var held []tokens
	for _, name := range []string{"👩\u200d💻 دستیار\u200cمن", "Notebook", "Notebook"} {
		d.advance(time.Minute)
		held = append(held, d.register(publicClient(name, webRedirect)).signIn())
	}
	c.navigate(chromedp.Navigate(d.url + "/connections"))
	c.look("signin")
	c.click("button")
	c.click("button")
	contains(t, c.text(), "👩\u200d💻 دستیار\u200cمن", "Notebook #", "Not you?")
	c.click("[value=read_only]")
	contains(t, c.text(), "can now only read")
	c.look("connections")

	// At worst, the second half of a double click lands on the next app's button, 200 ms into the next page.
	name := c.evaluate("document.querySelector('h2').innerText")
	c.click("[value=disconnect]")
	c.evaluate(`(settle => { const replayed = settle.cloneNode(); settle.replaceWith(replayed); const [a] = replayed.getAnimations(); a.pause(); a.currentTime = 200 })(document.querySelector('.settle')),
		document.addEventListener('submit', event => { event.preventDefault(); window.submitted = true })`)
	c.do(chromedp.Click(chromedp.CSS("[value=disconnect]")))
	equal(t, "the second click counts", c.evaluate("window.submitted === true"), "false")
	contains(t, c.evaluate("document.querySelector('[role=status]').innerText"), "Disconnected.", name)
	d.stopped(held[2].Access)
	d.works(held[1].Access)

	c.navigate(chromedp.Reload())
	d.advance(31 * time.Minute)
	c.click("[value=disconnect]")
	c.click("button") // Ada, at Coline
	contains(t, c.text(), "Disconnected.", "Notebook")
	d.stopped(held[1].Access)
	d.works(held[0].Access)
}

func (c chromium) approval(d *deployment) {
	t, client := c.t, d.app()
	client.signIn()
	const persian, english = "من می\u200cخواهم بروم!", "I ❤\ufe0f 👩\u200d💻 at 10\u00a0km"
	asked := client.ask(`{"a":"` + persian + `","b":"` + english + `","c":"invoice\u202efdp.exe"}`)
	d.advance(30 * time.Second)
	c.navigate(chromedp.Navigate(asked))
	contains(t, c.text(), persian, english, "invoiceU+202Efdp.exe", "expires in 4 minutes", sandbox.Ada)
	equal(t, "the directions", c.evaluate("[...document.querySelectorAll('main > .arguments dd')].map(d => getComputedStyle(d).direction)"), "rtl,ltr,ltr")
	equal(t, "marks", c.evaluate("document.querySelectorAll('main > .arguments mark').length"), "1")
	c.look("approval")
	c.click("[value=approve]")
	c.click("button") // Ada, at Coline, since the page did not follow a sign-in
	contains(t, c.text(), "Approved", "Delete contact")
	c.look("approved")
	c.click("[value=deny]")
	contains(t, c.text(), "Denied", "Delete contact")

	c.click(".viewer button")
	lacks(t, c.text(), sandbox.Ada, "Denied", "Nothing has run")
	c.look("approval-signin")
	c.click("button")
	c.click("button")
	contains(t, c.text(), "Denied")
}

func (c chromium) appScheme(d *deployment) {
	client := d.register(publicClient("Editor", "test-editor://oauth/callback"))
	tab, closeTab := chromedp.NewContext(c.ctx) // one that has asked to open an app takes no more clicks
	defer closeTab()
	c.ctx = tab
	c.navigate(chromedp.Navigate(client.authorizeURL()))
	c.click("button")
	opened := chromedp.Events(c.ctx, page.FrameRequestedNavigation)
	c.do(chromedp.Click(chromedp.CSS("button")))
	for event, err := range opened {
		must(c.t, err)
		if address, _ := url.Parse(event.URL); address.Scheme == "test-editor" {
			d.works(client.redeem(address.Query().Get("code")).tokens().Access)
			equal(c.t, "the link", c.evaluate("document.querySelector('.button').href"), event.URL)
			break
		}
	}
	contains(c.t, c.text(), "You are signed in", "Editor")
	c.look("finished")
}
