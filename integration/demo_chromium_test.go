package integration

import (
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestTheSandboxChatKeepsWhatIsBeingTyped(t *testing.T) {
	t.Parallel()
	tab := startWebMCPChromium(t, false)
	tab.signIn(sandbox.Ada)
	tab.open("/acme/channels/general")
	const field, threads = `document.querySelector("[autofocus]")`, `document.getElementById("threads").textContent`
	tab.evaluate(field + `.value = "Sent first"`)
	tab.evaluate(`(` + field + `.form.requestSubmit(), ` + field + `.value += "still typing")`)
	tab.await(threads, "Sent first")
	tab.s.connect(sandbox.Ben).call("send_message", args{"workspace": sandbox.Acme, "conversation_id": sandbox.GeneralChannel, "text": "Arrived later"})
	tab.await(threads, "Arrived later")
	equal(t, "the field", tab.evaluate(field+".value"), "still typing")
}
