package oauth

import (
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
)

const (
	// Requests that make Valkey store something for a stranger get one part in this many of the budget.
	storingShare  = 10
	budgetSignIns = "sign_ins"
	// staticTimeout is how long a document that needs nothing from Valkey waits for the limit.
	staticTimeout = time.Second
)

func enforce(w http.ResponseWriter, verdict ratelimit.Verdict) error {
	if verdict.Allowed {
		return nil
	}
	verdict.SetHeaders(w.Header())
	return errTooMany
}

// limited charges each request to its address.
func (s *Server) limited(serve handler, further ...ratelimit.Charge) handler {
	charges := append([]ratelimit.Charge{s.limiter.Request()}, further...)
	return func(w http.ResponseWriter, r *http.Request) error {
		verdict, err := s.limiter.Spend(r, charges...)
		if err == nil {
			err = enforce(w, verdict)
		}
		if err != nil {
			return err
		}
		return serve(w, r)
	}
}

// limitedToShare also charges a smaller budget of the given name.
func (s *Server) limitedToShare(budget string, serve handler) handler {
	return s.limited(serve, ratelimit.Charge{Budget: budget, Count: 1, Limit: max(1, s.limiter.Requests/storingShare)})
}

// limitedIfPossible is limited for what depends on the configuration alone, and so can be served
// while Valkey is down.
func (s *Server) limitedIfPossible(serve handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if verdict, counted := s.limiter.SpendIfPossible(r, staticTimeout); counted && !verdict.Allowed {
			return enforce(w, verdict)
		}
		return serve(w, r)
	}
}

func (s *Server) static(document any) handler {
	return s.limitedIfPossible(func(w http.ResponseWriter, _ *http.Request) error { return writePublic(w, document) })
}

// Public serves another fixed document as the metadata is served: to GET from any origin, within the
// address limit.
func (s *Server) Public(document http.Handler) http.Handler {
	return s.api(s.limitedIfPossible(func(w http.ResponseWriter, r *http.Request) error {
		document.ServeHTTP(w, r)
		return nil
	}), http.MethodGet)
}
