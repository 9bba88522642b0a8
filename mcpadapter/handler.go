package mcpadapter

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/colineapp/coline-gateway/internal/httpx/buffers"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// exchange is one HTTP request and its reply.
type exchange struct {
	*Server
	w http.ResponseWriter
	r *http.Request
	// admitted is set once the token has been accepted.
	admitted bool
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := exchange{Server: s, w: w, r: r}
	if !x.allowOrigin() {
		x.refuse(envelope{}, httpError(http.StatusForbidden, "This Origin may not call the gateway. Its operator can add it to allowed_origins."))
		return
	}
	if r.Method == http.MethodOptions {
		x.answerPreflight()
		return
	}
	token := bearerToken(r.Header)
	switch {
	case token == "":
		x.challenge(envelope{}, nil)
		return
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", "POST, OPTIONS")
		x.refuse(envelope{}, httpError(http.StatusMethodNotAllowed, "This server is stateless: it has no stream to open and no session to end. Use POST."))
		return
	}

	request, refusal := x.read(token)
	if refusal != nil {
		x.refuse(request, refusal)
		return
	}
	// A faulty message is answered only after the token check, so that 401 always comes first.
	if access, verdict := x.admit(token, request); access != nil {
		x.admitted = true
		x.answer(access, verdict, request)
	}
}

func (x exchange) read(token string) (envelope, *rpcError) {
	tooLarge := func() *rpcError {
		x.w.Header().Set("Connection", "close") // a body of unstated length may have no end
		return newError(http.StatusRequestEntityTooLarge, codeInvalidRequest, "The body is larger than %d MiB.", maxBodySize>>20)
	}
	if x.r.ContentLength > maxBodySize {
		return envelope{}, tooLarge()
	}
	body := buffers.Get()
	defer buffers.Put(body)
	_, err := body.ReadFrom(io.LimitReader(x.r.Body, smallBodySize))
	if err == nil && body.Len() == smallBodySize {
		rest := io.LimitReader(x.r.Body, maxBodySize+1-smallBodySize)
		leave, ok := x.makeRoom(token)
		if !ok {
			// A client that is still sending may not read an answer.
			_, _ = io.Copy(io.Discard, rest)
			return refused(httpError(http.StatusServiceUnavailable, "Too many requests are in flight. Nothing ran. Try again in a moment.")), nil
		}
		defer leave()
		_, err = body.ReadFrom(rest)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return envelope{}, httpError(http.StatusRequestTimeout, "The body did not arrive before the request's deadline.")
	case err != nil:
		return envelope{}, invalidRequest("The body could not be read to its end.")
	case body.Len() > maxBodySize:
		return envelope{}, tooLarge()
	}

	request := parseEnvelope(body.Bytes())
	if request.batch && !allowsBatches(x.r.Header) {
		return refused(invalidRequest("Only protocol version %s has batches. Send one message in each request.", oldestLegacy)), nil
	}
	for _, m := range request.messages {
		if m.refusal == nil && m.needsReply() {
			m.refusal = x.route(m, x.r.Header, request.batch)
		}
	}
	return request, nil
}

func (e envelope) cost() toolkit.Cost {
	var cost toolkit.Cost
	for _, m := range e.messages {
		cost = cost.Plus(cmp.Or(m.cost, toolkit.Cost{Messages: 1}))
	}
	return cost
}
