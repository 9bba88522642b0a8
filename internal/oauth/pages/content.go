package pages

import (
	"cmp"
	"time"

	"github.com/colineapp/coline-gateway/internal/scope"
)

// App is an MCP client as a person sees it.
type App struct {
	// Name is the client's own claim.
	Name string
	// Publisher is the host that serves its metadata document. Without one, the name is unverified.
	Publisher string
	// Host receives the access: a web host, or an app's scheme.
	Host     string
	OnDevice bool
	Scopes   scope.Set
}

// Title is the name to show.
func (a App) Title() string {
	return cmp.Or(a.Name, a.Publisher, "An unnamed app")
}

// Form is where a page posts, and the proof that it was served to this browser.
type Form struct {
	Action, Token string
}

// Consent asks whether an app may act for the person.
type Consent struct {
	App
	Form
	RedirectURI    string
	ConnectionsURL string
}

// Connection is one entry of [Connections].
type Connection struct {
	App
	ID                  string
	Connected, LastUsed time.Time
	Subscriptions       []Subscription
}

// Connections lists a person's connected apps.
type Connections struct {
	Email               string
	Apps                []Connection
	Disconnect, SignOut Form
	JustDisconnected    bool
}

// SignIn stands in for [Connections] until the person has signed in.
type SignIn struct {
	Form
}

// Approval asks whether one call may run.
type Approval struct {
	App
	Form
	Email string
	// InBrowser is set when the caller is an assistant in the person's own browser, and not an app.
	InBrowser bool

	Tool, ToolTitle, Description string
	Arguments                    []Argument
	Expires                      time.Time
}

// Argument is one value of a call.
type Argument struct {
	Name, Value string
	// IsJSON tells the number 1 from the text "1".
	IsJSON bool
}

// ApprovalSignIn stands in for [Approval] until the person whom it is for has signed in.
type ApprovalSignIn struct {
	Form
	// Email is set when someone is signed in who has no such approval.
	Email string
	// Problem is set after a sign-in that failed.
	Problem string
}

// Problem says what went wrong and what to do.
type Problem struct {
	Title, Advice string
	// Code and Detail are for the app's developer.
	Code, Detail string
	// Link, if there is one, is the way on.
	Link, LinkText string
}

func (Consent) template() string        { return "consent.html" }
func (Connections) template() string    { return "connections.html" }
func (SignIn) template() string         { return "signin.html" }
func (Approval) template() string       { return "approval.html" }
func (ApprovalSignIn) template() string { return "approval_signin.html" }
func (Problem) template() string        { return "problem.html" }
