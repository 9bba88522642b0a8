package mcpadapter

import (
	"net/http"
	"strings"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/oauth/pages"
)

// wantsPage reports whether a person has opened the endpoint in a browser.
func wantsPage(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.HasPrefix(r.Header.Get("Accept"), "text/html")
}

// showPage says what the endpoint is. It is still a challenge, for a program that asks as a browser does.
func (x exchange) showPage() {
	x.w.Header().Set("WWW-Authenticate", x.options.Challenge(x.options.Endpoint, nil))
	err := pages.Write(x.w, http.StatusUnauthorized, pages.Problem{
		Title: "This is Coline's MCP server",
		Advice: "It lets an AI assistant work in Coline for you. Add " + x.options.Config.PublicURL + string(x.options.Endpoint) +
			" to your assistant as a remote MCP server, and it will ask you to sign in.",
		Link: "/connections", LinkText: "See your connected apps",
	})
	if err != nil {
		x.options.Log.Error("a page could not be written", zap.Error(err))
	}
}
