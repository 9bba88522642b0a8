package oauth

import (
	"net/http"
	"strings"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
)

// isNavigation reports whether a browser will show the answer as a page.
func isNavigation(r *http.Request) bool {
	// Node's fetch sends the mode cors, and some programs accept text/html.
	return r.Header.Get("Sec-Fetch-Mode") == "navigate"
}

func (s *Server) showProblem(w http.ResponseWriter, r *http.Request, refused *oautherr.Error) {
	problem := explain(refused)
	switch {
	case refused.Code == oautherr.TemporarilyUnavailable && r.Method == http.MethodGet:
		problem.Link, problem.LinkText = r.URL.Path+"?"+r.URL.RawQuery, "Try again"
	case strings.HasPrefix(r.URL.Path, pathConnections), strings.HasPrefix(r.URL.Path, pathApproval):
		problem.Link, problem.LinkText = pathConnections, "See your connected apps"
	default:
		problem.Link, problem.LinkText = s.Config.SiteURL, "Go to Coline"
	}
	if err := pages.Write(w, refused.Status, problem); err != nil {
		http.Error(w, problem.Title, refused.Status)
	}
}

// explain puts a refusal in words for the person who meets it. What is written for a client's makers
// is added only where the fault is theirs.
func explain(refused *oautherr.Error) pages.Problem {
	forMakers := func(title, advice string) pages.Problem {
		return pages.Problem{Title: title, Advice: advice, Code: string(refused.Code), Detail: refused.Description}
	}
	switch {
	case refused == errExpired:
		return pages.Problem{Title: "This page has expired", Advice: "It was open too long, or has been used already. Go back to where you began and start again."}
	case refused == errOtherBrowser:
		return pages.Problem{Title: "This did not start in this browser", Advice: "Nothing was changed. Allow cookies for this site, then start again and finish in the same browser."}
	case refused == errMethod:
		return pages.Problem{Title: "There is no page at this address", Advice: "It is only a step on the way to one. Go back to where you began and start again."}
	case refused == errTooMany:
		return pages.Problem{Title: "Try again in a minute", Advice: "Too many requests have come from your network. Wait a minute, then reload the page."}
	case refused == errClientHost:
		return pages.Problem{Title: "Try again in a moment", Advice: "The app's own website did not answer, so we cannot tell which app this is. Wait a little, then reload the page."}
	case refused.Code == oautherr.TemporarilyUnavailable:
		return pages.Problem{Title: "Try again in a moment", Advice: "This could not be done just now. Wait a little, then reload the page."}
	case refused.Code == oautherr.UnauthorizedClient:
		return pages.Problem{Title: "This app is not allowed here", Advice: "It was given no access. If you need it, ask whoever runs Coline for your team."}
	case refused.Code == oautherr.InvalidClient:
		return forMakers("This app is not recognized", "Remove Coline from the app, or clear its saved sign-in, and add it again.")
	}
	return forMakers("This request cannot be used", "No access was given. Try again from the app. If this keeps happening, show the details below to its makers.")
}
