package oauth

import "net/http"

func (s *Server) register(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	registration, err := s.clients.Register(r.Context(), body)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, registration)
}
