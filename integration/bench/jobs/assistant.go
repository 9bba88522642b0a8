package jobs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
)

// callsAtOnce is how many independent calls a script makes in one turn.
const callsAtOnce = 50

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: callsAtOnce}}

// args are a tool's arguments, or the body of a request.
type args map[string]any

// assistant calls the tools of one server and counts what that costs. It keeps its first failure, so that a script
// reads as a plain list of calls.
type assistant struct {
	ctx        context.Context //nolint:containedctx // it lives for one job
	url, token string
	meter      *meter

	mu   sync.Mutex
	cost Cost
	err  error
}

// use calls a tool and decodes its text, which is what a model reads.
func (a *assistant) use(tool string, arguments args, into any) {
	start := time.Now()
	_, chainBefore := a.meter.read()
	text, err := a.post(tool, arguments)
	took := time.Since(start)
	_, chain := a.meter.read()
	if err == nil {
		err = json.Unmarshal([]byte(text), into)
	}
	tokens := fit.Tokens(text)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cost.Calls++
	a.cost.Tokens += tokens
	a.cost.CallChain, a.cost.CallWall = max(a.cost.CallChain, chain-chainBefore), max(a.cost.CallWall, took)
	if err != nil {
		a.err = cmp.Or(a.err, fmt.Errorf("%s: %w", tool, err))
	}
}

func (a *assistant) post(tool string, arguments args) (text string, err error) {
	body, err := json.Marshal(args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": args{"name": tool, "arguments": arguments}})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(a.ctx, http.MethodPost, a.url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + a.token}, "Mcp-Protocol-Version": {"2025-11-25"},
		"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"},
	}
	reply, err := send(request)
	if err != nil {
		return "", err
	}
	var message struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	if json.Unmarshal(reply, &message) != nil || message.Result.IsError || len(message.Result.Content) != 1 {
		return "", fmt.Errorf("failed with %.500s", reply)
	}
	return message.Result.Content[0].Text, nil
}

func send(request *http.Request) ([]byte, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("status %d: %.500s", response.StatusCode, reply)
	}
	return reply, err
}

// row has what the scripts read of any item in the gateway's results.
type row struct {
	ID, Identifier, Title, Status, Text, Start, End, Email, Response string

	TaskID      string `json:"task_id"`
	MessageID   string `json:"message_id"`
	EventID     string `json:"event_id"`
	ThreadID    string `json:"thread_id"`
	AccountID   string `json:"account_id"`
	AuthorEmail string `json:"author_email"`
}

// page has what the scripts read of any of the gateway's results.
type page struct {
	Tasks, Matches, Mentions, Invitations, Slots, Results, Messages, Events, Threads, Attendees []row

	Task           row
	Text           string
	DirectMessages []row  `json:"direct_messages"`
	ThreadReplies  []row  `json:"thread_replies"`
	NextCursor     string `json:"next_cursor"`
}

// call takes arguments as pairs of name and value.
func (a *assistant) call(tool string, pairs ...any) (result page) {
	arguments := args{"workspace": sandbox.Acme}
	for i := 0; i < len(pairs); i += 2 {
		arguments[fmt.Sprint(pairs[i])] = pairs[i+1]
	}
	a.use(tool, arguments, &result)
	return result
}

// all follows the cursor to its end, and gives the facts of every page.
func (a *assistant) all(facts func(page) []string, tool string, pairs ...any) []string {
	result := a.call(tool, pairs...)
	found := facts(result)
	for result.NextCursor != "" {
		result = a.call(tool, append([]any{"cursor", result.NextCursor}, pairs...)...)
		found = append(found, facts(result)...)
	}
	return found
}

func taskIDs(p page) []string { return each(p.Tasks, func(r row) string { return r.TaskID }) }
