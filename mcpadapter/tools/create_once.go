package tools

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools/sendonce"
)

// repeatable is embedded in the input of a tool that creates something.
type repeatable struct {
	ClientRequestID string `json:"client_request_id,omitzero" max:"200" jsonschema:"Unique; makes a retry safe."`
}

// repeated is embedded in the result of such a tool.
type repeated struct {
	Repeat bool `json:"repeat,omitzero" jsonschema:"The client_request_id was seen before, and this is what that call made."`
}

// createOnce calls create, which sends the one write and returns the new id. If the person has already made
// this request, it calls reread with the id of what that call made instead. Input is all of the tool's input.
func (r repeatable) createOnce(ctx context.Context, call *toolkit.Call, what string, input any,
	create func(context.Context) (id string, err error), reread func(id string) error,
) (repeated, error) {
	if r.ClientRequestID == "" {
		_, err := create(ctx)
		return repeated{}, err
	}
	content, err := json.Marshal(input, json.Deterministic(true))
	if err != nil {
		return repeated{}, err
	}
	earlier, err := sendOnce(ctx, call, what+"\n"+r.ClientRequestID, string(content), create)
	switch {
	case errors.Is(err, sendonce.ErrOtherContent):
		err = toolkit.Refuse("client_request_id: it was already used for a different %s, so this one was not made. "+
			"To retry that call, repeat its arguments exactly. For another %[1]s, use a new id.", what)
	case errors.Is(err, sendonce.ErrOutcomeUnknown):
		err = toolkit.Unsure(nil, "client_request_id: the outcome of an earlier call with this id is unknown, so it was not repeated. "+
			"Look for the "+what+" in Coline. Only if it is not there, call again with a new id.")
	case earlier != "":
		if err = reread(earlier); err != nil {
			err = toolkit.Reword(err, "An earlier call with this client_request_id made the "+what+" "+suggest.Quote(earlier)+". Do not make it again. It could not be read: ", "")
		}
	}
	return repeated{earlier != ""}, err
}

// sendOnce sees a request through a hang-up, so that the retry which follows one finds its result.
// Without an id, every call is a new request.
func sendOnce(ctx context.Context, call *toolkit.Call, requestID, content string, send func(context.Context) (string, error)) (earlier string, err error) {
	if requestID == "" {
		_, err = send(ctx)
		return "", err
	}
	request := sendonce.Request{PersonID: call.Coline.PersonID(), ID: requestID, Content: content}
	return sendonce.Do(ctx, call.Store, request, func() (string, error) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		lasting, cancel := withoutHangUp(ctx)
		defer cancel()
		return send(lasting)
	})
}
