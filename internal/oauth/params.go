package oauth

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/httpx"
)

// maxInputBytes bounds every body and query.
const maxInputBytes = 32 << 10

var (
	errTooLarge = oautherr.WithStatus(http.StatusRequestEntityTooLarge, oautherr.InvalidRequest,
		"The request is larger than %d KiB.", maxInputBytes>>10)
	errMalformed = oautherr.New(oautherr.InvalidRequest, "The parameters must be URL-encoded UTF-8.")
	errRepeated  = oautherr.New(oautherr.InvalidRequest, "A parameter is given more than once.")
)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	var body bytes.Buffer
	switch err := httpx.ReadBody(w.Header(), r, maxInputBytes, &body); {
	case errors.Is(err, httpx.ErrTooLarge):
		return nil, errTooLarge
	case err != nil:
		return nil, oautherr.New(oautherr.InvalidRequest, "The body did not arrive whole.")
	}
	return body.Bytes(), nil
}

// readParams takes a GET's query or a POST's body, never a mixture.
func readParams(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	if r.Method != http.MethodPost {
		return parseForm(r.URL.RawQuery)
	}
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType == "application/json" {
		return parseJSONForm(body)
	}
	return parseForm(string(body))
}

func parseForm(encoded string) (url.Values, error) {
	if len(encoded) > maxInputBytes {
		return nil, errTooLarge
	}
	params, err := url.ParseQuery(encoded)
	if err != nil {
		return nil, errMalformed
	}
	for _, values := range params {
		for _, value := range values {
			if !utf8.ValidString(value) {
				return nil, errMalformed
			}
		}
	}
	return params, nil
}

// parseJSONForm serves clients that send JSON where the RFCs have a form.
func parseJSONForm(body []byte) (url.Values, error) {
	var fields map[string]string
	if json.Unmarshal(body, &fields) != nil {
		return nil, oautherr.New(oautherr.InvalidRequest, "Send the parameters as application/x-www-form-urlencoded.")
	}
	params := url.Values{}
	for name, value := range fields {
		params.Set(name, value)
	}
	return params, nil
}

// refuseRepeats follows RFC 6749 §3.1. RFC 8707 exempts resource.
func refuseRepeats(params url.Values) error {
	for name, values := range params {
		if len(values) > 1 && name != "resource" {
			return errRepeated
		}
	}
	return nil
}

func require(params url.Values, names ...string) error {
	for _, name := range names {
		if params.Get(name) == "" {
			return oautherr.New(oautherr.InvalidRequest, "%s is missing.", name)
		}
	}
	return nil
}
