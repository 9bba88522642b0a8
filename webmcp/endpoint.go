// Package webmcp offers tools to an agent in the person's browser: the script that registers them,
// and the endpoints that it calls.
package webmcp

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/httpx/buffers"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// ScriptPath is where pages load the script from. It finds the endpoints beside itself.
	ScriptPath = "/_webmcp/script.js"
	toolsPath  = "/_webmcp/tools"
	callPath   = "/_webmcp/call"

	// ClientID stands for the browser wherever an MCP client would be named.
	ClientID = approval.BrowserClientID

	maxBodySize = 4 << 20
)

// Options are the parts that the endpoint stands on. All are required.
type Options struct {
	Config config.Config
	// WorkspaceTools are for people who are signed in, and PublicTools for everyone else.
	WorkspaceTools, PublicTools []*toolkit.Tool
	// Policy decides which of WorkspaceTools a person gets.
	Policy *policy.Policy

	Runner  *toolkit.Runner
	Coline  *upstream.Client
	Store   *store.Store
	Limiter ratelimit.ByAddress
	Log     *zap.Logger
}

// Endpoint serves the script and its calls.
type Endpoint struct {
	options Options
	menu    *policy.Menu[toolList]
	public  toolList
	people  people
}

// New touches no network.
func New(options Options) (*Endpoint, error) {
	public, err := newToolList(options.PublicTools, false)
	if err != nil {
		return nil, err
	}
	menu := policy.NewMenu(options.Policy, options.WorkspaceTools, func(listed []*toolkit.Tool) (toolList, error) { return newToolList(listed, true) })
	menu.Omit = options.Runner.Served.Omits
	return &Endpoint{options: options, menu: menu, public: public, people: newPeople()}, nil
}

// Routes returns the handlers, by exact path.
func (e *Endpoint) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		ScriptPath: http.HandlerFunc(serveScript),
		toolsPath:  e.sameOrigin((*exchange).list),
		callPath:   e.sameOrigin((*exchange).call),
	}
}

// Close drops what is cached.
func (e *Endpoint) Close() {
	e.people.close()
}

// exchange is one request from the script.
type exchange struct {
	*Endpoint
	r      *http.Request
	header http.Header
	// signIn is set once the request is known to have cookies and to need them.
	signIn *upstream.Browser
	// quota is set once a person has paid for the request.
	quota *toolkit.Quota
}

// refusal is a failure with its HTTP status. The script hands its JSON to the agent.
type refusal struct {
	IsError bool   `json:"isError"`
	Message string `json:"error"`

	status int
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{IsError: true, Message: fmt.Sprintf(format, args...), status: status}
}

func (e *Endpoint) sameOrigin(answer func(*exchange) (jsontext.Value, *refusal)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{Endpoint: e, r: r, header: w.Header()}
		var reply jsontext.Value
		refused := x.checkOrigin()
		if refused == nil {
			reply, refused = answer(x)
		}
		if x.quota != nil {
			x.quota.Settle(r.Context(), x.header)
		}
		x.send(w, reply, refused)
	})
}

// checkOrigin stops other sites from using the person's cookies. Browsers send Origin with every POST.
func (x *exchange) checkOrigin() *refusal {
	if x.r.Method != http.MethodPost {
		x.header.Set("Allow", http.MethodPost)
		return refuse(http.StatusMethodNotAllowed, "Use POST.")
	}
	site, relation := x.options.Config.SiteURL, x.r.Header.Get("Sec-Fetch-Site")
	if x.r.Header.Get("Origin") != site || relation != "" && relation != "same-origin" {
		return refuse(http.StatusForbidden, "Only pages of %s, the gateway's site_url, may call this.", site)
	}
	return nil
}

func (x *exchange) read(request any) *refusal {
	body := buffers.Get()
	defer buffers.Put(body)
	var refused *refusal
	leave := func() {}
	err := httpx.ReadBodyIf(x.header, x.r, maxBodySize, body, func() bool {
		leave, refused = x.makeRoom()
		return refused == nil
	})
	if refused != nil {
		return refused
	}
	defer leave()
	if errors.Is(err, httpx.ErrTooLarge) {
		return refuse(httpx.BodyStatus(err), "The request is larger than %d MiB. Nothing ran.", maxBodySize>>20)
	}
	if err != nil {
		return refuse(httpx.BodyStatus(err), "The request did not arrive whole. Nothing ran.")
	}
	if err := json.Unmarshal(body.Bytes(), request); err != nil {
		return refuse(http.StatusBadRequest, "The request is not the JSON that was expected (%.200s). Nothing ran.", err)
	}
	return nil
}

func (x *exchange) send(w http.ResponseWriter, reply jsontext.Value, refused *refusal) {
	status := http.StatusOK
	if refused != nil {
		status = refused.status
		reply, _ = fastjson.Marshal(refused) // the type cannot fail
	}
	if x.signIn != nil {
		x.header["Set-Cookie"] = append(x.header["Set-Cookie"], x.signIn.SetCookies()...)
	}
	if status == http.StatusServiceUnavailable {
		httpx.SetRetrySoon(x.header)
	}
	x.header.Set("Content-Type", "application/json")
	x.header.Set("Content-Length", strconv.Itoa(len(reply)))
	x.header.Set("Cache-Control", "no-store")
	x.header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(reply) // a client that has left cannot be told
}
