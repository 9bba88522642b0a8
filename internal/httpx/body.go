package httpx

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
)

// SmallBodySize is the most that is held for a caller who has not been admitted.
const SmallBodySize = 64 << 10

var (
	// ErrTooLarge means that a body is over its limit.
	ErrTooLarge = errors.New("the body is too large")
	// ErrNotAdmitted means that a large body was discarded.
	ErrNotAdmitted = errors.New("the body's sender was not admitted")
)

// ReadAll reads up to limit bytes, and gives [ErrTooLarge] if there are more.
func ReadAll(from io.Reader, limit int64) ([]byte, error) {
	var body bytes.Buffer
	err := readUpTo(from, limit, &body)
	return body.Bytes(), err
}

func readUpTo(from io.Reader, limit int64, into *bytes.Buffer) error {
	if read, err := into.ReadFrom(io.LimitReader(from, limit+1)); read <= limit {
		return err
	}
	return ErrTooLarge
}

// ReadBody reads a request's body of up to limit bytes. One that is declared to be larger gets
// [ErrTooLarge] without being waited for. header is the reply's.
func ReadBody(header http.Header, r *http.Request, limit int64, into *bytes.Buffer) error {
	return ReadBodyIf(header, r, limit, into, func() bool { return true })
}

// ReadBodyIf is [ReadBody] that holds more than [SmallBodySize] only if admit, which is asked once, agrees.
func ReadBodyIf(header http.Header, r *http.Request, limit int64, into *bytes.Buffer, admit func() bool) error {
	if r.ContentLength == 0 {
		return nil
	}
	err := ErrTooLarge
	if r.ContentLength <= limit {
		err = readUpTo(r.Body, min(limit, SmallBodySize), into)
		if rest := limit - SmallBodySize - 1; errors.Is(err, ErrTooLarge) && rest >= 0 {
			if !admit() {
				// A client that is still sending may not read an answer.
				_, _ = io.CopyN(io.Discard, r.Body, rest)
				return ErrNotAdmitted
			}
			err = readUpTo(r.Body, rest, into)
		}
	}
	if errors.Is(err, ErrTooLarge) && r.ProtoMajor == 1 {
		header.Set("Connection", "close") // or net/http waits for more of the body before it answers
	}
	return err
}

// BodyStatus is the status that answers a failure to read a request's body.
func BodyStatus(err error) int {
	switch {
	case errors.Is(err, ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	case errors.Is(err, ErrNotAdmitted):
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}
