package integration

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestTheApprovalPageShowsInputAsTextInChromium(t *testing.T) {
	t.Parallel()
	program := needProgram(t, "chromium")
	s := catalogStack(t, setup{Settings: "policy {\nrequire_approval create_task\n}"})
	ada := s.connect(sandbox.Ada)
	creating := onEngineering.with("title", "Pay invoice\u202efdp.exe <img src=x>", "labels", []string{"fi\u200bnance", "מחר"},
		"description", "Dear Ben,\n\n  please <b>pay</b> it.\U000e0041\u3164")
	asked := askApproval(ada, "create_task", creating)

	ctx, cancel := context.WithTimeout(t.Context(), 3*waitTimeout)
	defer cancel()
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	evaluate := func(expression string) string {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
		must(t, err)
		return value
	}
	navigate := func(step chromedp.Action[chromedp.Void]) {
		_, err := chromedp.RunResponse(ctx, step)
		must(t, err)
	}

	navigate(chromedp.Navigate(asked.URL))
	navigate(chromedp.Click(chromedp.CSS("button")))
	navigate(chromedp.Click(chromedp.CSS("button"))) // Ada, at Coline
	contains(t, evaluate("document.body.innerText"), "Pay invoiceU+202Efdp.exe <img src=x>", "fiU+200Bnance", "מחר", "Dear Ben,\n\n  please <b>pay</b> it.U+E0041U+3164")
	equal(t, "elements made of input", evaluate("document.querySelectorAll('img, b').length"), "0")
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(340, 600)))
	equal(t, "it scrolls sideways on a phone", evaluate("document.documentElement.scrollWidth > innerWidth"), "false")
	if dir := os.Getenv("COLINE_TEST_SCREENSHOTS"); dir != "" {
		must(t, chromedp.Do(ctx, chromedp.EmulateViewport(720, 600)))
		picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "approval.png"), picture, 0o600))
	}

	navigate(chromedp.SendKeys(chromedp.CSS("[value=approve]"), kb.Enter))
	equal(t, "the heading", evaluate("document.querySelector('h1').innerText"), "Approved")
	contains(t, ada.call("create_task", creating.with("approvalId", asked.ID)), "Pay invoice")
}
