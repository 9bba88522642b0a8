// Package httpx holds what the gateway's handlers do alike.
package httpx

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
)

// ErrTooLarge means that a body is over its limit.
var ErrTooLarge = errors.New("the body is too large")

// ReadBody reads a request's body of up to limit bytes. One that is declared to be larger gets
// [ErrTooLarge] without being waited for. header is the reply's.
func ReadBody(header http.Header, r *http.Request, limit int64, into *bytes.Buffer) error {
	if r.ContentLength == 0 {
		return nil
	}
	if r.ContentLength <= limit {
		if read, err := into.ReadFrom(io.LimitReader(r.Body, limit+1)); read <= limit {
			return err
		}
	}
	if r.ProtoMajor == 1 {
		header.Set("Connection", "close") // or net/http waits for more of the body before it answers
	}
	return ErrTooLarge
}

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

// SetRetrySoon tells a client when to repeat a request that met an outage or a crowd.
func SetRetrySoon(header http.Header) {
	header.Set("Retry-After", "5")
}
