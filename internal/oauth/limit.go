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
	charges := append([]ratelimit.Charge{s.Limiter.Request()}, further...)
	return func(w http.ResponseWriter, r *http.Request) error {
		verdict, err := s.Limiter.Spend(r, charges...)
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
	return s.limited(serve, ratelimit.Charge{Budget: budget, Count: 1, Limit: max(1, s.Limiter.Requests/storingShare)})
}

// Public serves a document that depends on the configuration alone: to GET from any origin, within the
// address limit, and also while Valkey is down.
func (s *Server) Public(document http.Handler) http.Handler {
	return s.api(func(w http.ResponseWriter, r *http.Request) error {
		if verdict, counted := s.Limiter.SpendIfPossible(r, staticTimeout); counted && !verdict.Allowed {
			return enforce(w, verdict)
		}
		document.ServeHTTP(w, r)
		return nil
	}, http.MethodGet)
}

func (s *Server) static(document any) http.Handler {
	return s.Public(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = writePublic(w, document) // the configuration's strings always encode
	}))
}
