package oauth

import (
	"net/http"

	"github.com/colineapp/coline-gateway/internal/httpx"
)

func (s *Server) register(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	registration, err := s.clients.Register(r.Context(), body)
	if err != nil {
		return err
	}
	return httpx.WriteJSON(w, http.StatusCreated, registration)
}
