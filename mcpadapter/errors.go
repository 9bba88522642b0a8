package mcpadapter

import (
	"fmt"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// JSON-RPC's codes, and those that MCP adds.
const (
	codeParse              = -32700
	codeInvalidRequest     = -32600
	codeMethodNotFound     = -32601
	codeInvalidParams      = -32602
	codeInternal           = -32603
	codeResourceNotFound   = -32002 // in legacy versions only
	codeHeaderMismatch     = -32020
	codeUnsupportedVersion = -32022
)

// rpcError is a JSON-RPC error, with the HTTP status that carries it when it is the whole reply.
type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitzero"`

	status int
}

func newError(status, code int, format string, args ...any) *rpcError {
	return &rpcError{Code: code, Message: fmt.Sprintf(format, args...), status: status}
}

// httpError is a refusal that neither JSON-RPC nor MCP has a code for. Private codes must lie outside
// their range, and the HTTP status serves well as one.
func httpError(status int, format string, args ...any) *rpcError {
	return newError(status, status, format, args...)
}

func invalidRequest(format string, args ...any) *rpcError {
	return newError(http.StatusBadRequest, codeInvalidRequest, format, args...)
}

func invalidParams(format string, args ...any) *rpcError {
	return newError(http.StatusOK, codeInvalidParams, format, args...)
}

func headerMismatch(format string, args ...any) *rpcError {
	return newError(http.StatusBadRequest, codeHeaderMismatch, format, args...)
}

// failed answers a failure with the status that it has for the connection, or else with its message after a preface.
func failed(failure *toolkit.Failure, preface string) *rpcError {
	if status := failure.Status(); status != http.StatusOK {
		return httpError(status, "%s", failure.Message)
	}
	return newError(http.StatusOK, codeInternal, "%s%s", preface, failure.Message)
}
