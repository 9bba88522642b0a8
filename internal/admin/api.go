// Package admin is what an operator sees and does: the routes under [Path], their answers as text, and
// the measures of the event queues.
package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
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

var routes = map[string]route{
	"GET " + ConnectionsPath:    {[]string{"person", "client", "limit"}, API.connections},
	"DELETE " + ConnectionsPath: {[]string{"person", "client", "all"}, API.disconnect},
	"GET " + SubscriptionsPath:  {[]string{"person", "client", "failing", "limit"}, API.subscriptions},
	"GET " + DeliveriesPath:     {[]string{"subscription", "limit"}, API.deliveries},
}

// Serve answers a request, or writes nothing and returns an error.
func (a API) Serve(w http.ResponseWriter, r *http.Request) error {
	chosen, known := routes[r.Method+" "+r.URL.Path]
	if _, readable := routes["GET "+r.URL.Path]; !known && readable {
		return refuse(http.StatusMethodNotAllowed, "%s does not take %s", r.URL.Path, r.Method)
	}
	if !known {
		return refuse(http.StatusNotFound, "no such route; there are %s", strings.Join([]string{ConnectionsPath, SubscriptionsPath, DeliveriesPath}, ", "))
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
	w.Header().Set("Content-Type", "application/json")
	return json.MarshalWrite(w, answer)
}
