package sandbox

import "net/http"

// apiError is a failure in the REST API's error shape.
type apiError struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

var errInternal = &apiError{http.StatusInternalServerError, "INTERNAL_ERROR", "Something went wrong."}

func (e *apiError) Error() string { return e.Code + ": " + e.Message }

func (e *apiError) reply() reply {
	return jsonReply(e.status, named[*apiError]{"error": e}).with("X-Coline-Error-Code", e.Code)
}

func badRequest(message string) *apiError {
	return &apiError{http.StatusBadRequest, "BAD_REQUEST", message}
}

func invalid(field, problem string) *apiError {
	return &apiError{http.StatusBadRequest, "VALIDATION_ERROR", field + ": " + problem}
}

func unauthorized(code, message string) *apiError {
	return &apiError{http.StatusUnauthorized, code, message}
}

func forbidden(code, message string) *apiError {
	return &apiError{http.StatusForbidden, code, message}
}

func lacksScope(scope string) *apiError {
	return forbidden("OAUTH_SCOPE_FORBIDDEN", "This token lacks the scope "+scope+".")
}

func conflict(code, message string) *apiError { return &apiError{http.StatusConflict, code, message} }

func notAllowed(message string) *apiError { return forbidden("FORBIDDEN", message) }

func missing(thing string) *apiError { return notFound("NOT_FOUND", thing) }

func notFound(code, thing string) *apiError {
	return &apiError{http.StatusNotFound, code, thing + " not found."}
}
