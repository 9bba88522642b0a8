package integration

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

var webMCPScreenshot = flag.String("webmcp-screenshot", "", "a file in which to save a picture of the site")

const webMCPVisitorTools = "get_pricing get_status read_documentation search_documentation"

// webMCPTab is a tab of Chromium, with no polyfill.
type webMCPTab struct {
	t   *testing.T
	s   *stack
	ctx context.Context
}

func startWebMCPChromium(t *testing.T, enabled bool) webMCPTab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(needProgram(t, "chromium")),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if enabled {
		options = append(options, chromedp.Flag("enable-features", "WebMCP"))
	}
	s := newStack(t, setup{Site: "encode zstd gzip\n" + webMCPSite})
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	return webMCPTab{t, s, ctx}.newTab()
}

func (b webMCPTab) newTab() webMCPTab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	must(b.t, chromedp.Do(ctx))
	return webMCPTab{b.t, b.s, ctx}
}

func (b webMCPTab) navigate(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, step)
	must(b.t, err)
}

func (b webMCPTab) open(path string) {
	b.t.Helper()
	b.navigate(chromedp.Navigate(b.s.SiteURL + path))
}

func (b webMCPTab) signIn(email string) {
	b.t.Helper()
	b.open("/login")
	b.navigate(chromedp.Click(chromedp.CSS(`[value="` + email + `"]`)))
}

func (b webMCPTab) try(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

func (b webMCPTab) evaluate(expression string) string {
	b.t.Helper()
	value, err := b.try(expression)
	must(b.t, err)
	return value
}

// await waits until an expression's value holds a text, across navigations.
func (b webMCPTab) await(expression, part string) {
	b.t.Helper()
	eventually(b.t, expression+" has "+part, func() bool {
		value, err := b.try(expression)
		return err == nil && strings.Contains(value, part)
	})
}

const webMCPToolNames = `"[" + (await document.modelContext.getTools()).map(tool => tool.name).join(" ") + "]"`

func (b webMCPTab) awaitVisitorTools() {
	b.t.Helper()
	b.await(webMCPToolNames, "["+webMCPVisitorTools+"]")
}

func (b webMCPTab) awaitWorkspaceTools() {
	b.t.Helper()
	b.await(webMCPToolNames, "list_workspaces")
	lacks(b.t, b.evaluate(webMCPToolNames), strings.Fields(webMCPVisitorTools)...)
}

func webMCPToolNamed(name string) string {
	return fmt.Sprintf(`(await document.modelContext.getTools()).find(tool => tool.name == %q)`, name)
}

func (b webMCPTab) call(name string, input args) string {
	b.t.Helper()
	encoded, err := json.Marshal(input)
	must(b.t, err)
	return b.evaluate(fmt.Sprintf(`document.modelContext.executeTool(%s, %s)`, webMCPToolNamed(name), encoded))
}

// postForm signs in or out as a single-page app does, without leaving the document.
func (b webMCPTab) postForm(path, form string) {
	b.t.Helper()
	b.evaluate(fmt.Sprintf(`fetch(%q, {method: "POST", body: new URLSearchParams(%q)})`, path, form))
}

func TestWebMCPInChromium(t *testing.T) {
	b := startWebMCPChromium(t, true)
	s := b.s
	step := func(name string, run func()) {
		t.Log(name)
		run()
	}

	step("a visitor, under a strict policy", func() {
		contains(t, s.visit(http.MethodGet, "/").Header.Get("Content-Security-Policy"), "'strict-dynamic'", "default-src 'none'")
		b.open("/")
		contains(t, b.evaluate("document.modelContext.registerTool"), "[native code]")
		b.awaitVisitorTools()
		contains(t, b.call("search_documentation", args{"query": "outbox"}), "/docs/mail.md")
		contains(t, b.call("read_documentation", args{"url": s.SiteURL + "/docs/mail.md"}), "seven days")
		contains(t, b.call("get_pricing", args{}), "$7")
		contains(t, b.call("get_status", args{}), "ok")
	})

	step("signing in gives the tools of /mcp", func() {
		b.signIn(sandbox.Ada)
		b.awaitWorkspaceTools()
		equal(t, "the tools", b.evaluate(webMCPToolNames), fmt.Sprint(slices.Sorted(maps.Keys(s.connect(sandbox.Ada).tools))))
		for name, want := range map[string]string{"list_tasks": "true,false,true", "create_task": "false,false,true", "delete_task": "false,true,true"} {
			equal(t, name+"'s hints", b.evaluate(`["readOnlyHint", "consequentialHint", "untrustedContentHint"].map((tool => hint => tool.annotations[hint])(`+webMCPToolNamed(name)+`))`), want)
		}
		equal(t, "what list_tasks requires", b.evaluate(webMCPToolNamed("list_tasks")+".inputSchema.required"), "board_id")
	})

	step("a read, an error and a write", func() {
		contains(t, b.call("list_tasks", args{"board_id": sandbox.EngineeringBoard}), "Fix login redirect loop")
		contains(t, b.call("create_task", webMCPTask.with("priority", "soon")), `"isError":true`, "priority", "urgent")
		contains(t, b.call("create_task", webMCPTask), "ENG-9")
		b.open("/acme")
		contains(t, b.evaluate("document.body.innerText"), "Made in the browser")
		if *webMCPScreenshot != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must(t, err)
			must(t, os.WriteFile(*webMCPScreenshot, picture, 0o600))
		}
	})

	step("cancelling reaches Coline", func() {
		b.awaitWorkspaceTools()
		held := s.hold(http.MethodGet, "/taskboards")
		b.evaluate(`void document.modelContext.executeTool(` + webMCPToolNamed("list_boards") + `, {}, {signal: (window.stopper = new AbortController()).signal}).catch(() => {})`)
		receive(t, "the call to reach Coline", held.arrived)
		b.evaluate("stopper.abort()")
		receive(t, "the cancellation to reach Coline", held.cancelled)
		s.tap.off()
	})

	step("pushState to another workspace, to none, and back", func() {
		must(t, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS(`#workspaces a[href="/side-project"]`))))
		contains(t, b.call("list_boards", args{}), sandbox.IdeasBoard)
		b.evaluate(`history.pushState(null, "", "/settings")`)
		contains(t, b.call("list_boards", args{}), `"isError":true`, "workspace")
		b.evaluate(`history.go(-2)`)
		b.await("location.pathname", "/acme")
		contains(t, b.call("list_boards", args{}), sandbox.EngineeringBoard)
		equal(t, "the same document", b.evaluate("'stopper' in window"), "true")
	})

	step("signing out and in within the document", func() {
		b.postForm("/logout", "")
		b.evaluate(`history.replaceState(null, "")`)
		b.awaitVisitorTools()
		b.postForm("/login", "person="+sandbox.Ben)
		b.evaluate(`history.pushState(null, "", "/acme/home")`)
		b.awaitWorkspaceTools()
		contains(t, b.call("get_profile", args{}), sandbox.Ben)
		contains(t, b.call("create_task", webMCPTask), "ENG-10")
	})

	step("someone else signs in, in another tab", func() {
		other := b.newTab()
		other.signIn(sandbox.Chloe)
		must(t, chromedp.Cancel(other.ctx))
		b.evaluate(`performance.clearResourceTimings(), history.pushState(null, "", "/acme/tasks")`)
		b.await(`performance.getEntriesByType("resource").map(entry => entry.name)`, "/_webmcp/tools")
		contains(t, b.call("create_task", webMCPTask), "Someone else has signed in")
	})

	step("a call finds that the sign-in has ended", func() {
		b.postForm("/logout", "")
		contains(t, b.call("list_boards", args{}), "Nobody is signed in")
		b.awaitVisitorTools()
	})

	step("leaving, and a restore after signing out", func() {
		// The sandbox's own pages are no-store, which keeps them out of the back/forward cache.
		s.tap.on(http.MethodGet, "/cached", servingWebPage(gzipWebPage(webPage(1000)), "Content-Encoding", "gzip"))
		b.signIn(sandbox.Ada)
		b.open("/acme/cached")
		b.awaitWorkspaceTools()
		b.evaluate(`addEventListener("pageshow", async () => window.onRestore = ` + webMCPToolNames + `)`)
		b.open("/llms.txt")
		equal(t, "the tools after leaving", b.evaluate(webMCPToolNames), "[]")
		b.postForm("/logout", "")
		b.evaluate(`setTimeout(() => history.back())`)
		b.await("window.onRestore", "[")
		equal(t, "the tools at the moment of the restore", b.evaluate("onRestore"), "[]")
		b.awaitVisitorTools()
	})

	step("signing out with the button", func() {
		b.signIn(sandbox.Ada)
		b.awaitWorkspaceTools()
		b.navigate(chromedp.Click(chromedp.CSS("#sign-out")))
		b.awaitVisitorTools()
	})

	step("another origin is refused", func() {
		b.signIn(sandbox.Ada)
		// Another port is the same site, so the browser does send the cookie.
		foreign := httptest.NewServer(answering(http.StatusOK, "text/html", "<p>Elsewhere"))
		t.Cleanup(foreign.Close)
		b.navigate(chromedp.Navigate(foreign.URL))
		body, err := json.Marshal(args{"tool": "create_task", "arguments": webMCPTask, "page": "/acme", "person": s.openWebMCPPage(sandbox.Ada, "").person})
		must(t, err)
		post := fmt.Sprintf(`fetch("%s/_webmcp/call", {method: "POST", mode: "no-cors", credentials: "include", body: %q})`, s.SiteURL, body)
		equal(t, "writes from elsewhere", len(s.tap.during(func() { b.evaluate(post) }).withMethod(http.MethodPost)), 0)
		b.open("/acme")
		equal(t, "writes from the site", len(s.tap.during(func() { b.evaluate(post) }).withMethod(http.MethodPost)), 1)
	})
}

func TestWebMCPIsSilentInABrowserWithoutIt(t *testing.T) {
	b := startWebMCPChromium(t, false)
	said := make(chan string, 100)
	entries, exceptions, calls := chromedp.Events(b.ctx, cdplog.EntryAdded), chromedp.Events(b.ctx, runtime.ExceptionThrown), chromedp.Events(b.ctx, runtime.ConsoleAPICalled)
	go relayWebMCPEvents(entries, said)
	go relayWebMCPEvents(exceptions, said)
	go relayWebMCPEvents(calls, said)
	_, err := chromedp.Call(b.ctx, cdplog.Enable, cdp.Empty{})
	must(t, err)

	b.open("/")
	equal(t, "modelContext", b.evaluate("document.modelContext"), "undefined")
	b.evaluate(`history.pushState(null, "", "/acme"), fetch("/pricing").then(response => response.text())`)
	b.await(`performance.getEntriesByType("resource").map(entry => entry.name)`, "/pricing")
	equal(t, "what was fetched from the gateway",
		b.evaluate(`performance.getEntriesByType("resource").map(entry => entry.name).filter(name => name.includes("_webmcp"))`), b.s.SiteURL+"/_webmcp/script.js")

	// A marker of each kind shows that nothing came before it.
	b.evaluate(`console.error("marker"), setTimeout(() => { throw "marker" }), fetch("/marker")`)
	for range 3 {
		contains(t, receive(t, "a marker in the console", said), "marker")
	}
}

func relayWebMCPEvents[Event any](events func(func(Event, error) bool), said chan<- string) {
	for event, err := range events {
		if err != nil {
			return
		}
		text, _ := json.Marshal(event) // it came as JSON
		said <- string(text)
	}
}

func TestWebMCPScriptTypeChecks(t *testing.T) {
	t.Parallel()
	needProgram(t, "node")
	if output, err := exec.CommandContext(t.Context(), needProgram(t, "node/node_modules/.bin/tsc"), "-p", "../webmcp").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
