package oauth

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
)

// handler answers a request, or returns an error and leaves the answer to [Server.api] or [Server.page].
type handler func(http.ResponseWriter, *http.Request) error

var (
	errMethod = oautherr.WithStatus(http.StatusMethodNotAllowed, oautherr.InvalidRequest,
		"This endpoint does not take that method. See the Allow header.")
	errTooMany = oautherr.WithStatus(http.StatusTooManyRequests, oautherr.TemporarilyUnavailable,
		"Too many requests. Wait for the seconds in Retry-After.")
	errUnavailable = oautherr.WithStatus(http.StatusServiceUnavailable, oautherr.TemporarilyUnavailable,
		"The server cannot answer just now. Keep your tokens and try again.")
	errClientHost = oautherr.WithStatus(http.StatusServiceUnavailable, oautherr.TemporarilyUnavailable,
		"The client's metadata document or key set could not be fetched. Try again.")
)

// api serves programs, from any origin: these endpoints read no cookie.
func (s *Server) api(serve handler, methods ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		httpx.AllowOrigin(header, "*")
		if r.Method == http.MethodOptions {
			httpx.AnswerPreflight(w, r, methods...)
			return
		}
		if refused := s.run(w, r, serve, methods); refused != nil && isNavigation(r) {
			s.showProblem(w, r, refused)
		} else if refused != nil {
			status := refused.Status
			if refused.Code == oautherr.InvalidClient {
				status = http.StatusUnauthorized
				header.Set("WWW-Authenticate", `Basic realm="`+s.issuer+`"`)
			}
			_ = httpx.WriteJSON(w, status, refused) // two strings always encode
		}
	})
}

// page serves people.
func (s *Server) page(serve handler, methods ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refused := s.run(w, r, serve, methods); refused != nil {
			s.showProblem(w, r, refused)
		}
	})
}

// run returns what to answer, if the handler has not answered.
func (s *Server) run(w http.ResponseWriter, r *http.Request, serve handler, methods []string) *oautherr.Error {
	w.Header().Set("Cache-Control", "no-store")
	// HEAD is for monitors of the documents. Elsewhere a GET may spend something.
	isProbe := r.Method == http.MethodHead && strings.HasPrefix(r.URL.Path, "/.well-known/")
	if !slices.Contains(methods, r.Method) && !isProbe {
		w.Header().Set("Allow", strings.Join(methods, ", "))
		return errMethod
	}
	err := serve(w, r)
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*oautherr.Error](err); ok {
		return refused
	}
	httpx.SetRetrySoon(w.Header())
	if errors.Is(err, mcpclient.ErrUnreachable) {
		s.Log.Warn("a client's document could not be fetched", zap.Error(err))
		return errClientHost
	}
	s.logFailure(r, err)
	return errUnavailable
}

func (s *Server) logFailure(r *http.Request, err error) {
	if !errors.Is(r.Context().Err(), context.Canceled) {
		s.Log.Error("a sign-in request failed", zap.String("path", r.URL.Path), zap.Error(err))
	}
}

// redirect sends the location as it is, with no body to repeat it and no Referer to follow it.
func redirect(w http.ResponseWriter, r *http.Request, location string) error {
	w.Header().Set("Location", location)
	w.Header().Set("Referrer-Policy", "no-referrer")
	if r.Method == http.MethodPost {
		w.WriteHeader(http.StatusSeeOther)
	} else {
		w.WriteHeader(http.StatusFound)
	}
	return nil
}
