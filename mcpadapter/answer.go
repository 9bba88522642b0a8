package mcpadapter

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx/buffers"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

func (x exchange) answer(access *grant.Access, verdict ratelimit.Verdict, request envelope) {
	var paid toolkit.Cost
	if verdict.Allowed {
		paid = request.cost()
	} else if !x.refuseCalls(access, verdict, request) {
		verdict.SetHeaders(x.w.Header())
		x.refuse(request, overLimit(verdict))
		return
	}
	quota := toolkit.NewQuota(x.options.Runner.Store, access.RateKey, &x.options.Config.Limits, paid, verdict)
	for _, m := range request.messages {
		m.quota = quota
	}
	out := buffers.Get()
	defer buffers.Put(out)
	status := http.StatusOK
	if request.batch {
		x.answerBatch(access, request, out)
	} else if refusal := x.answerOne(access, request.messages[0], out); refusal != nil {
		status = refusal.status
	}
	quota.Settle(x.r.Context(), x.w.Header())
	if out.Len() == 0 {
		x.w.WriteHeader(http.StatusAccepted)
		return
	}
	x.send(status, out.Bytes())
}

// answerOne writes a message's response, if it needs one, and returns the error in it.
func (x exchange) answerOne(access *grant.Access, m *message, out *bytes.Buffer) *rpcError {
	if !m.needsReply() {
		x.notify(x.r.Context(), access, m)
		return nil
	}
	refusal := m.refusal
	if refusal == nil {
		out.WriteString(`{"jsonrpc":"2.0","id":`)
		out.Write(m.ID)
		out.WriteString(`,"result":{`)
		empty := out.Len()
		if refusal = m.serve(x.r.Context(), access, m, out); refusal == nil {
			if m.modern {
				if out.Len() > empty {
					out.WriteByte(',')
				}
				out.Write(modernTrailer)
			}
			out.WriteString("}}")
			return nil
		}
		out.Reset()
	}
	out.Write(x.encodeError(m.ID, refusal))
	return refusal
}

// answerBatch runs reads together, and a batch with a write in its order. Its status is always 200:
// any other would invite the client to repeat the members that ran.
func (x exchange) answerBatch(access *grant.Access, request envelope, out *bytes.Buffer) {
	together := len(request.messages)
	if request.cost().Writes > 0 {
		together = 1
	}
	var replies []rawjson.Member
	for group := range slices.Chunk(request.messages, together) {
		for _, reply := range fanout.Each(group, func(m *message) (*bytes.Buffer, error) {
			reply := new(bytes.Buffer)
			_ = x.answerOne(access, m, reply) // the reply holds the error
			return reply, nil
		}) {
			if reply.Err != nil {
				panic(reply.Err) // for net/http to recover, as with a lone message
			}
			if reply.Result.Len() > 0 {
				replies = append(replies, rawjson.Member{Value: reply.Result.Bytes()})
			}
		}
	}
	if replies != nil {
		out.Write(rawjson.Join('[', replies))
	}
}
