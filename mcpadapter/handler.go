package mcpadapter

import (
	"cmp"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/httpx"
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
		// Clients try GET and DELETE too, and have to be able to read the 405.
		httpx.AnswerPreflight(w, r, http.MethodPost, http.MethodGet, http.MethodDelete)
		return
	}
	token, _ := httpx.BearerToken(r.Header)
	switch {
	case token == "" && wantsPage(r):
		x.showPage()
		return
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
	body := buffers.Get()
	defer buffers.Put(body)
	var leave func()
	err := httpx.ReadBodyIf(x.w.Header(), x.r, maxBodySize, body, func() bool {
		leave = x.makeRoom(token)
		return leave != nil
	})
	if leave != nil {
		defer leave()
	}
	if err != nil {
		switch status := httpx.BodyStatus(err); status {
		case http.StatusServiceUnavailable:
			return refused(httpError(status, "Too many requests are in flight. Nothing ran. Try again in a moment.")), nil
		case http.StatusRequestEntityTooLarge:
			return envelope{}, newError(status, codeInvalidRequest, "The body is larger than %d MiB.", maxBodySize>>20)
		case http.StatusRequestTimeout:
			return envelope{}, httpError(status, "The body did not arrive before the request's deadline.")
		}
		return envelope{}, invalidRequest("The body could not be read to its end.")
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
