// Package oautherr is the error that an OAuth client may be shown. Any other error is the gateway's
// own trouble: it is logged, and the client is told to try again.
package oautherr

import (
	"fmt"
	"net/http"
)

// Code is an error code from the OAuth and OpenID Connect registries.
type Code string

// The codes that the gateway sends.
const (
	AccessDenied            Code = "access_denied"
	ConsentRequired         Code = "consent_required"
	InvalidClient           Code = "invalid_client"
	InvalidClientMetadata   Code = "invalid_client_metadata"
	InvalidGrant            Code = "invalid_grant"
	InvalidRedirectURI      Code = "invalid_redirect_uri"
	InvalidRequest          Code = "invalid_request"
	InvalidScope            Code = "invalid_scope"
	InvalidTarget           Code = "invalid_target"
	InvalidToken            Code = "invalid_token"
	LoginRequired           Code = "login_required"
	RequestNotSupported     Code = "request_not_supported"
	RequestURINotSupported  Code = "request_uri_not_supported"
	ServerError             Code = "server_error"
	TemporarilyUnavailable  Code = "temporarily_unavailable"
	UnauthorizedClient      Code = "unauthorized_client"
	UnsupportedGrantType    Code = "unsupported_grant_type"
	UnsupportedResponseType Code = "unsupported_response_type"
)

// Error is the body of an OAuth error response.
type Error struct {
	Code Code `json:"error"`
	// Description never quotes the request. RFC 6749 allows printable ASCII without " and \.
	Description string `json:"error_description"`
	// Status is the HTTP status, where the error is not sent by redirect.
	Status int `json:"-"`
}

// New returns a refusal with the status 400.
func New(code Code, format string, args ...any) *Error {
	return WithStatus(http.StatusBadRequest, code, format, args...)
}

// WithStatus returns a refusal with another status.
func WithStatus(status int, code Code, format string, args ...any) *Error {
	return &Error{Code: code, Description: fmt.Sprintf(format, args...), Status: status}
}

func (e *Error) Error() string {
	return string(e.Code) + ": " + e.Description
}
