package upstream

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/buffers"
	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// MaxReplySize is the most that the gateway reads of one reply from Coline.
const MaxReplySize = 16 << 20

var (
	// JavaScript servers cut strings inside surrogate pairs; one such title must not hide a list.
	replyOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

	jsonType  = []string{"application/json"}
	userAgent = []string{"coline-gateway"}
)

// request is one use of a route.
type request struct {
	route *Route
	ids   []string // in the order of the route's parameters
	query url.Values
	body  any
}

func (r *Route) at(ids ...string) request {
	return request{route: r, ids: ids}
}

func (r request) sending(body any) request {
	r.body = body
	return r
}

// where adds a query parameter, unless its value is empty.
func (r request) where(name, value string) request {
	if value != "" {
		if r.query == nil {
			r.query = url.Values{}
		}
		r.query.Set(name, value)
	}
	return r
}

// fetch calls a route and decodes the reply's "data" into Data, a struct. The reply must set Data's
// first field, so that a renamed field is an error and not an empty list.
func fetch[Data any](ctx context.Context, s *Session, r request) (Data, error) {
	var envelope struct {
		Data Data `json:"data"`
	}
	err := s.call(ctx, r, decodeInto(&envelope, &envelope.Data))
	return envelope.Data, err
}

func decodeInto(reply, payload any) func([]byte) bool {
	return func(body []byte) bool {
		return fastjson.Unmarshal(body, reply) == nil && !reflect.ValueOf(payload).Elem().Field(0).IsZero()
	}
}

// acknowledgement is the reply of a route that returns nothing else.
type acknowledgement struct {
	OK bool `json:"ok"`
}

// call sends a request and hands a successful reply to understand, which must not keep the bytes.
func (s *Session) call(ctx context.Context, r request, understand func(body []byte) bool) error {
	target, err := s.client.target(r)
	if err != nil {
		return err
	}
	var body []byte
	if r.body != nil {
		if body, err = fastjson.Marshal(r.body); err != nil {
			return err
		}
	}
	if r.route.Mutates && s.client.witness != nil {
		return s.witnessed(ctx, r, body, understand, func(understand func([]byte) bool) error {
			return s.exchange(ctx, r, target, body, understand)
		})
	}
	return s.exchange(ctx, r, target, body, understand)
}

// exchange repeats a request only after a 401, which Coline gives before it acts.
func (s *Session) exchange(ctx context.Context, r request, target *url.URL, body []byte, understand func([]byte) bool) error {
	token, err := s.credential.Token(ctx)
	for renewed := false; err == nil; renewed = true {
		header := s.identify(token)
		if body != nil {
			header["Content-Type"] = jsonType
		}
		failure := s.send(ctx, r.route, target, header, body, understand)
		if failure == nil {
			return nil
		}
		if failure.Status != http.StatusUnauthorized || renewed {
			return failure
		}
		token, err = s.credential.Renew(ctx, token)
	}
	return &Error{Route: r.route, Fault: NoCredential, cause: err}
}

// target refuses an id that some server on the way could read as more or less than one segment.
func (c *Client) target(r request) (*url.URL, error) {
	for _, id := range r.ids {
		if strings.Trim(id, ". ") == "" || strings.ContainsAny(id, `/\`) || strings.ContainsFunc(id, unicode.IsControl) {
			return nil, &Error{Route: r.route, Fault: BadID, Message: id}
		}
	}
	escaped := c.endpointOf(r.route).path.fill(r.ids)
	path, err := url.PathUnescape(escaped)
	return &url.URL{Scheme: c.origin.Scheme, Host: c.origin.Host, Path: path, RawPath: escaped, RawQuery: r.query.Encode()}, err
}

// send makes one request, and judges its reply.
func (s *Session) send(ctx context.Context, route *Route, target *url.URL, header http.Header, body []byte, understand func([]byte) bool) (failure *Error) {
	defer measure(route, time.Now(), &failure)
	c := s.client
	header["Accept"], header["User-Agent"] = jsonType, userAgent
	outgoing := &http.Request{Method: c.endpointOf(route).method, URL: target, Header: header}
	if body != nil {
		outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		outgoing.Body, outgoing.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	reply := buffers.Get()
	defer buffers.Put(reply)
	head, failure := c.roundTrip(ctx, route, outgoing, reply)
	if s.observe != nil && head.Header != nil {
		s.observe(head.Header)
	}
	switch {
	case head.Status >= http.StatusBadRequest:
		return refusal(route, head, reply.Bytes())
	case failure == nil && (head.Status >= http.StatusMultipleChoices || !understand(reply.Bytes())):
		return unreadable(route, head)
	}
	return failure
}
