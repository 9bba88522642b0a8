// Package httpx holds what the gateway's handlers do alike.
package httpx

import (
	"net/http"

	"github.com/go-json-experiment/json"
)

// WriteJSON answers with a value. After an error it has sent nothing.
func WriteJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has left cannot be told
	return nil
}
