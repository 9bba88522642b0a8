// Package admin is what an operator sees and does: the routes under [Path], and their answers as text.
package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
)

// The routes.
const (
	Path              = "/coline/"
	ConnectionsPath   = Path + "connections"
	SubscriptionsPath = Path + "subscriptions"
	DeliveriesPath    = Path + "deliveries"
	PolicyPath        = Path + "policy"
)

// readTimeout bounds a listing, which may read every key.
const readTimeout = 2 * time.Minute

// API checks no credential: whoever can reach Caddy's admin endpoint controls the server already.
type API struct {
	Grants  *grant.Store
	Events  *eventstore.Store
	Policy  *policy.Policy
	Catalog *catalog.Catalog
	Audit   audit.Logger
}

func refuse(status int, format string, values ...any) error {
	return caddy.APIError{HTTPStatus: status, Err: fmt.Errorf(format, values...)}
}

type route struct {
	// command is the route's name in the audit log.
	command    string
	parameters []string
	answer     func(API, context.Context, query) (Answer, error)
}

// routes are by path and then by method.
var routes = map[string]map[string]route{
	ConnectionsPath: {
		http.MethodGet:    {"connections", []string{"person", "client", "limit"}, API.connections},
		http.MethodDelete: {"disconnect", []string{"person", "client", "all"}, API.disconnect},
	},
	SubscriptionsPath: {http.MethodGet: {"subscriptions", []string{"person", "client", "failing", "limit"}, API.subscriptions}},
	DeliveriesPath:    {http.MethodGet: {"deliveries", []string{"subscription", "limit"}, API.deliveries}},
	PolicyPath:        {http.MethodGet: {"policy", []string{"person", "client", "workspace"}, API.policy}},
}

// Parameters names those that a route takes.
func Parameters(method, path string) []string {
	return routes[path][method].parameters
}

// Serve answers a request, or writes nothing and returns an error, which Caddy's admin server knows the status of.
func (a API) Serve(w http.ResponseWriter, r *http.Request) error {
	methods := routes[r.URL.Path]
	if methods == nil {
		return refuse(http.StatusNotFound, "no such route; there are %s", namesIn(routes))
	}
	chosen, allowed := methods[r.Method]
	if !allowed {
		w.Header().Set("Allow", namesIn(methods))
		return refuse(http.StatusMethodNotAllowed, "%s does not take %s", r.URL.Path, r.Method)
	}
	if r.ContentLength != 0 {
		return refuse(http.StatusBadRequest, "this route takes no body; put filters in the query")
	}
	q, err := parseQuery(r.URL.RawQuery, chosen.parameters)
	if err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	// The admin server has none of the HTTP app's variables. On a Unix socket there is no address.
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	origin := &audit.Origin{RequestID: rand.Text(), ClientIP: from.Addr(), Interface: "admin"}
	ctx, cancel := context.WithTimeout(audit.WithOrigin(r.Context(), origin), readTimeout)
	defer cancel()
	var answer Answer
	if q.PersonID, err = a.personMeant(ctx, q, chosen); err == nil {
		answer, err = chosen.answer(a, ctx, q)
	}
	a.record(ctx, chosen, q, err)
	switch {
	case errors.Is(err, store.ErrUnavailable):
		return refuse(http.StatusServiceUnavailable, "%v", err)
	case err != nil:
		return err
	}
	return httpx.WriteJSON(w, http.StatusOK, answer)
}

// personMeant turns an email address into the id that everything is stored under.
func (a API) personMeant(ctx context.Context, q query, chosen route) (string, error) {
	if q.email == "" {
		return q.PersonID, nil
	}
	ids, unknown, err := a.Grants.PeopleWithEmail(ctx, q.email)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 1:
		return ids[0], nil
	case len(ids) > 1:
		return "", refuse(http.StatusConflict, "person: several people have signed in with that address; give one id of %s", strings.Join(ids, ", "))
	case chosen.command == "policy": // rules hold for a person who is yet to connect
		return "", nil
	case unknown > 0:
		return "", refuse(http.StatusNotFound, "person: no connection is known to have that address, and Coline did not give the address of %s; give the Coline user id",
			counted(unknown, "other account"))
	}
	return "", refuse(http.StatusNotFound, "person: nobody with that address is connected")
}

func (a API) record(ctx context.Context, chosen route, q query, err error) {
	entry := audit.Entry{Event: audit.Admin, Tool: chosen.command, Person: q.PersonID, ClientID: q.ClientID, Workspace: q.workspace, Outcome: audit.OK}
	if q.subscription != "" {
		entry.Items = []string{q.subscription}
	}
	if q.all {
		entry.Reason = "all"
	}
	if _, refused := errors.AsType[caddy.APIError](err); refused {
		entry.Outcome = audit.Refused
	} else if err != nil {
		entry.Outcome = audit.Failed
	}
	a.Audit.Write(ctx, entry)
}

func namesIn[T any](table map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}
