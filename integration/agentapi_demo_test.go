package integration

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func demoAgentRepliesInTheRightPlace(t *testing.T, demo *runningDemo) {
	channel := demo.SiteURL + "/acme/channels/general"
	contains(t, demo.welcome, channel)
	ben := newBrowser(t)
	ben.press(ben.open(channel), sandbox.Ben)
	converse := func(page, text, want string) {
		send(t.Context(), ben.client, http.MethodPost, page, url.Values{"text": {text}}.Encode(),
			"Content-Type", "application/x-www-form-urlencoded").expect(t, http.StatusOK)
		eventually(t, "Scout replies to "+text, func() bool { return strings.Contains(ben.open(page).Body, text+want) })
	}
	const greeting = `<small>Scout <b class="agent">Agent</b></small>Hello, Ben Carter. I counted the words in your message: `

	converse(channel, "@Scout are you there?", "</p>\n"+`<p class="reply">`+greeting+"4.")

	_, link, _ := strings.Cut(ben.open(channel).Body, `href="/acme/dms/agt_`)
	id, _, _ := strings.Cut(link, `"`)
	dm := demo.SiteURL + "/acme/dms/agt_" + id
	converse(dm, "Just us", "</p>")
	eventually(t, "Scout replies outside any thread", func() bool { return strings.Contains(ben.open(dm).Body, "<div>\n<p>"+greeting+"2.") })
}
