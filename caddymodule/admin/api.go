// Package admin is what an operator sees and does: the routes under [Path], and their answers as text.
package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/store"
)

// The routes.
const (
	Path              = "/coline/"
	ConnectionsPath   = Path + "connections"
	SubscriptionsPath = Path + "subscriptions"
	DeliveriesPath    = Path + "deliveries"
)

// readPatience bounds a listing, which may read every key.
const readPatience = 2 * time.Minute

// API checks no credential: whoever can reach Caddy's admin endpoint controls the server already.
type API struct {
	Grants *grant.Store
	Events *eventstore.Store
}

// Error is a request that cannot be served as it is.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func refuse(status int, format string, values ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, values...)}
}

// Status is the HTTP status of an error from [API.Serve].
func Status(err error) int {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Status
	}
	if errors.Is(err, store.ErrUnavailable) {
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

type route struct {
	parameters []string
	answer     func(API, context.Context, query) (Answer, error)
}

// routes are by path and then by method.
var routes = map[string]map[string]route{
	ConnectionsPath: {
		http.MethodGet:    {[]string{"person", "client", "limit"}, API.connections},
		http.MethodDelete: {[]string{"person", "client", "all"}, API.disconnect},
	},
	SubscriptionsPath: {http.MethodGet: {[]string{"person", "client", "failing", "limit"}, API.subscriptions}},
	DeliveriesPath:    {http.MethodGet: {[]string{"subscription", "limit"}, API.deliveries}},
}

// Serve answers a request, or writes nothing and returns an error.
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
	ctx, cancel := context.WithTimeout(r.Context(), readPatience)
	defer cancel()
	answer, err := chosen.answer(a, ctx, q)
	if err != nil {
		return err
	}
	return httpx.WriteJSON(w, http.StatusOK, answer)
}

func namesIn[T any](table map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}
