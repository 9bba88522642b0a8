package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxClients = 256
	maxCalls   = 2_000_000
	// protocolVersion is one that every stack serves without a handshake.
	protocolVersion = "2025-11-25"
	// firstID is long, so that all ids have the same length and none is part of an answer.
	firstID = 7_000_000_000
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: maxClients, DisableCompression: true}}

func fetch(request *http.Request, reply *bytes.Buffer) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	reply.Reset()
	if _, err := reply.ReadFrom(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d: %.300s", response.StatusCode, reply)
	}
	return nil
}

func (s *stack) call(ctx context.Context, w work, token, id string, reply *bytes.Buffer) error {
	method, path, body := http.MethodPost, "/mcp", w.message(id)
	if s.name == reverseProxy {
		method, path, body = http.MethodGet, w.restPath(), ""
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Authorization":        {"Bearer " + token},
		"Accept":               {"application/json, text/event-stream"},
		"Content-Type":         {"application/json"},
		"Mcp-Protocol-Version": {protocolVersion},
	}
	return fetch(request, reply)
}

// ask makes one call, with firstID.
func (s *stack) ask(ctx context.Context, w work, token string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	var reply bytes.Buffer
	err := s.call(ctx, w, token, strconv.Itoa(firstID), &reply)
	return reply.Bytes(), err
}

// load is one call, repeated by clients that each wait for a reply before they send again.
type load struct {
	stack   *stack
	work    work
	clients int
	// checked is the stack's reply to firstID. Every other must be the same bytes but for its id.
	checked []byte
}

// run takes the tokens in turn until the time or the count is spent, and returns the sorted latencies.
func (l load) run(ctx context.Context, tokens []string, duration time.Duration, count int) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, duration+waitTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	end, idAt := time.Now().Add(duration), bytes.Index(l.checked, []byte(strconv.Itoa(firstID)))
	latencies := make([][]time.Duration, l.clients)
	var started atomic.Int64
	for i := range latencies {
		group.Go(func() error {
			var reply bytes.Buffer
			want := bytes.Clone(l.checked)
			for n := int(started.Add(1)); n <= count; n = int(started.Add(1)) {
				id, start := strconv.Itoa(firstID+n), time.Now()
				if err := l.stack.call(ctx, l.work, tokens[n%len(tokens)], id, &reply); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(start))
				if idAt >= 0 {
					copy(want[idAt:], id)
				}
				if !bytes.Equal(reply.Bytes(), want) {
					return fmt.Errorf("a reply under load differs from the first: %.300s", &reply)
				}
				if time.Now().After(end) {
					break
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Sorted(slices.Values(slices.Concat(latencies...))), err
}
