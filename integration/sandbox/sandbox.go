// Package sandbox is a stand-in for Coline's REST API and OAuth server, holding sample data in memory.
//
// It is strict on purpose, and takes the awkward reading wherever Coline's behaviour is not
// documented, so that a client which works here does not lean on luck. It shares no types with the
// gateway's client: a misspelt field would otherwise pass on both sides.
//
// # Routes
//
// The routes that Coline does not document are described in docs/assumed-routes.openapi.json, and
// [DescriptionPath] adds two that are made up. Of the routes found only in Coline's OpenAPI file, it
// serves GET /tab/models and a board's tasks/batch-create and tasks/batch-delete. Each workspace has
// one drive, with no folders.
//
// # The site
//
// /login has a button for each sample person (form field "person", an email) and leads to /acme;
// see [Server.BrowserCookie]. / and /{workspace} are served under a nonce and strict-dynamic policy.
// Signed out they have the link #sign-in. Signed in they have #visitor, the button #sign-out, the
// workspace's tasks, and links in #workspaces that change workspace with pushState.
//
// Members connect and change outside agents at /{workspace}/kairo/crew, and talk to them at
// /{workspace}/channels/{name} and /{workspace}/dms/{agent id}; see [Server.ConnectAgent].
//
// Anyone can read /llms.txt, the /docs/NAME.md pages that it lists, /pricing,
// /.well-known/api-catalog and the status endpoint that it links to.
package sandbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/webhook"
)

const apiPrefix = "/api/v1"

// Options configures a [Server].
type Options struct {
	// URL is the site's origin as people's browsers see it, and the OAuth issuer. It is required.
	URL string
	// ClientID and ClientSecret identify the one OAuth client.
	ClientID, ClientSecret string
	// RedirectURIs are that client's callbacks, compared exactly.
	RedirectURIs []string
	// PublishedOnly serves just the routes and fields found in Coline's documentation or SDK.
	PublishedOnly bool
	// FlatTasks answers a read of one task in the flat form of Coline's OpenAPI file, instead of the
	// nested form of its SDK.
	FlatTasks bool
	// ReadLimit and WriteLimit are requests a minute for each person and workspace. Zero means
	// Coline's own 200 and 40.
	ReadLimit, WriteLimit int
	// AgentReadLimit and AgentPostLimit are the same for each outside agent. Zero means 240 and 60.
	AgentReadLimit, AgentPostLimit int
	// AgentRetries are the pauses between attempts to deliver to an outside agent. Nil means about a day.
	AgentRetries []time.Duration
	// TaskListCap silently cuts a task list short, whatever limit was asked for. Zero means 100.
	TaskListCap int
	// Now is the clock. Nil means [time.Now].
	Now func() time.Time
}

// Server is the stand-in Coline. It is an [http.Handler] and is safe for concurrent use.
type Server struct {
	opts Options
	mux  *http.ServeMux

	mu          sync.Mutex // guards everything below
	people      []*person
	workspaces  []*workspace
	tokens      tokenStore
	windows     map[rateKey]rateWindow
	webhooks    *webhookSender // nil until an app is installed
	agentSender *agentSender   // nil until the first delivery
	approvals   map[string]*approval
	appRuns     map[string]int // by tool name
	idsMade     int
	lastStamp   time.Time
}

// New returns a server filled with the sample data. It panics if opts.URL is empty.
func New(opts Options) *Server {
	if opts.URL == "" {
		panic("sandbox: Options.URL is required")
	}
	opts.URL = strings.TrimRight(opts.URL, "/")
	opts.ReadLimit = cmp.Or(opts.ReadLimit, 200)
	opts.WriteLimit = cmp.Or(opts.WriteLimit, 40)
	opts.TaskListCap = cmp.Or(opts.TaskListCap, 100)
	opts.AgentReadLimit = cmp.Or(opts.AgentReadLimit, 240)
	opts.AgentPostLimit = cmp.Or(opts.AgentPostLimit, 60)
	if opts.AgentRetries == nil {
		opts.AgentRetries = webhook.AboutADay
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	s := &Server{
		opts: opts, tokens: newTokenStore(), windows: map[rateKey]rateWindow{},
		approvals: map[string]*approval{}, appRuns: map[string]int{},
	}
	s.seed()
	s.mux = s.newMux()
	return s
}

// ServeHTTP serves the REST API, the OAuth endpoints and the few pages of the site.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mux.ServeHTTP(w, r)
}

// newID returns the next id of a sequence that is the same on every run but shows no order.
func (s *Server) newID(prefix string) string {
	s.idsMade++
	sum := sha256.Sum256(fmt.Append(nil, s.idsMade))
	return fmt.Sprintf("%s_%x", prefix, sum[:6])
}

// stamp dates a change. No two stamps are equal, so changes stay ordered under a stopped clock.
func (s *Server) stamp() time.Time {
	now := s.opts.Now().Truncate(time.Millisecond)
	if !now.After(s.lastStamp) {
		now = s.lastStamp.Add(time.Millisecond)
	}
	s.lastStamp = now
	return now
}
