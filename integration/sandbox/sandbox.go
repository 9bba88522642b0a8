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
// /{workspace}/items/{id} shows any one item, and [LinkSettings] has the gateway link to it. Held mail
// waits at /{workspace}/mail/outbox. Like an app's approval page, these need the person's sign-in.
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
	"encoding/hex"
	"net/http"
	"strconv"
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
	// ClientID and ClientSecret identify an OAuth client that needs no registration.
	ClientID, ClientSecret string
	// RedirectURIs are that client's callbacks, compared exactly.
	RedirectURIs []string
	// Size is how much [Acme] holds. The small sample is part of every size.
	Size Size
	// Seed varies what a large or huge workspace holds. The same seed and clock give the same data.
	Seed uint64
	// Members and Boards replace the number that Size gives [Acme]. They need a large or huge Size.
	Members, Boards int
	// Unkind takes the hardest reading of what Coline's documentation leaves open:
	//   - A limit over 100 is refused, and a task list without a limit has 50 tasks.
	//   - One task is read in the flat form, as with FlatTasks.
	//   - Notes and task descriptions come with blocks. [RecipesNote] and [AnnouncementTask] hold an
	//     image that their text does not show, and that writing the text destroys.
	//   - An unknown route gets the same NOT_FOUND as a missing item, and a hidden board gets a 403.
	//   - A new message moves the updatedAt of neither its conversation nor its thread's root.
	//   - Replaying a spent refresh token ends the pair that replaced it.
	//   - A page of messages comes oldest first, and a thread's replies newest first.
	//   - Only a refusal has the rate-limit headers, and a create answers 200.
	//   - With PublishedOnly, outside guests and an RSVP are dropped silently instead of refused.
	Unkind bool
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

	mu            sync.Mutex // guards everything below
	people        []*person
	byEmail       map[string]*person // in lower case
	workspaces    []*workspace
	changes       []Change
	usage         map[*person]Usage
	tokens        tokenStore
	clients       map[string]*oauthClient // by id
	registrations []registration
	windows       map[rateKey]rateWindow
	webhooks      *webhookSender // nil until an app is installed
	agentSender   *agentSender   // nil until the first delivery
	approvals     map[string]*approval
	appRuns       map[string]int // by tool name
	idsMade       int
	lastStamp     time.Time
}

// New returns a server filled with the sample data. It panics if opts.URL is empty.
func New(opts Options) *Server {
	if opts.URL == "" {
		panic("sandbox: Options.URL is required")
	}
	opts.URL = strings.TrimRight(opts.URL, "/")
	opts.FlatTasks = opts.FlatTasks || opts.Unkind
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
		byEmail: map[string]*person{}, usage: map[*person]Usage{},
	}
	s.clients = map[string]*oauthClient{opts.ClientID: {Name: "Coline Gateway", Secret: opts.ClientSecret, RedirectURIs: opts.RedirectURIs}}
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
	sum := sha256.Sum256([]byte(strconv.Itoa(s.idsMade)))
	return prefix + "_" + hex.EncodeToString(sum[:6])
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
