package pages

import (
	"cmp"
	"html/template"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
)

// App is an MCP client as a person sees it.
type App struct {
	// Name is the client's own claim.
	Name string
	// Tag tells it from another of the person's apps with the same name.
	Tag string
	// Publisher is the host that serves its metadata document. Without one, the name is unverified.
	Publisher string
	mcpclient.Destination
}

// Title is the name to show.
func (a App) Title() string {
	title := cmp.Or(a.Name, a.Publisher, "An unnamed app")
	if a.Tag != "" {
		title += " #" + a.Tag
	}
	return title
}

// Form is where a page posts, and the proof that it was served to this browser.
type Form struct {
	Action, Token string
}

// Viewer is the person whom a page is shown to.
type Viewer struct {
	Email   string
	SignOut Form
	// Notice says what their last press of a button did.
	Notice string
	Now    time.Time
}

// Consent asks whether an app may act for the person.
type Consent struct {
	App
	Form
	Access      Access
	RedirectURI string
}

// Finished ends a sign-in that no page of the app's own will end.
type Finished struct {
	App
	Connected bool
	// Link opens the app, if it has yet to hear.
	Link template.URL
}

// Connections lists a person's connected apps.
type Connections struct {
	Viewer
	Apps []Connection
}

// Connection is one entry of [Connections].
type Connection struct {
	App
	Disconnect, Switch  Form
	Connected, LastUsed time.Time
	ReadOnly            bool
	Access              Access
	Changes             []audit.Change
	Subscriptions       []*eventstore.Subscription
}

// SignIn stands in for [Connections] or [Approval] until the person has signed in.
type SignIn struct {
	Form
	ForApproval bool
	// Email is set when someone is signed in who has no such approval.
	Email string
	// Problem is set after a sign-in that failed.
	Problem string
}

// Approval asks whether one call may run, or says what came of it.
type Approval struct {
	Viewer
	App
	Form
	approval.Summary
	// InBrowser is set when the caller is an assistant in the person's own browser, and not an app.
	InBrowser bool
	State     approval.State
	Tool      string
	Arguments []approval.Field
	Expires   time.Time
}

// Problem says what went wrong and what to do.
type Problem struct {
	Title, Advice string
	// Code and Detail are for the app's developer.
	Code, Detail string
	// Link is the way on.
	Link, LinkText string
}

func (Consent) template() string     { return "consent.html" }
func (Finished) template() string    { return "finished.html" }
func (Connections) template() string { return "connections.html" }
func (SignIn) template() string      { return "signin.html" }
func (Problem) template() string     { return "problem.html" }

func (a Approval) template() string {
	if a.State == approval.Pending {
		return "approval.html"
	}
	return "decided.html"
}
