package httpx_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/internal/httpx"
)

func TestABodyIsReadUpToItsLimitWhetherOrNotItsLengthIsDeclared(t *testing.T) {
	for _, c := range []struct {
		body     string
		declared int64
		read     string
		want     error
	}{
		{"", 0, "", nil},
		{"1234", 4, "1234", nil},
		{"1234", -1, "1234", nil},
		{"123456", 6, "", httpx.ErrTooLarge},
		{"123456", -1, "12345", httpx.ErrTooLarge},
	} {
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
		request.ContentLength = c.declared
		header, body := http.Header{}, new(bytes.Buffer)
		err := httpx.ReadBody(header, request, 4, body)
		if closes := header.Get("Connection") == "close"; !errors.Is(err, c.want) || body.String() != c.read || closes != (c.want != nil) {
			t.Errorf("%+v: read %q with error %v and header %v", c, body, err, header)
		}
	}
}
