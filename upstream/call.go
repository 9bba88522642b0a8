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

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/httpx/buffers"
)

const (
	// MaxReplySize is the most that the gateway reads of one reply from Coline.
	MaxReplySize = 16 << 20

	usualItemSize    = 450
	maxReservedItems = 256
)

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
	query string   // encoded
	body  any
}

// octets is a body that is sent as it is.
type octets []byte

// typedRequest is a request that has yet to be given a Body, unless that is [none].
type typedRequest[Body, Data any] struct {
	request
}

func (r typedRoute[Body, Data]) at(ids ...string) typedRequest[Body, Data] {
	return typedRequest[Body, Data]{request{route: r.Route, ids: ids}}
}

func (r typedRequest[Body, Data]) sending(body Body) typedRequest[none, Data] {
	r.body = body
	return typedRequest[none, Data](r)
}

// where adds a query parameter, unless its value is empty.
func (r typedRequest[Body, Data]) where(name, value string) typedRequest[Body, Data] {
	if value != "" {
		r.query = strings.TrimPrefix(r.query+"&"+name+"="+url.QueryEscape(value), "&")
	}
	return r
}

// fetch calls a route and decodes its reply. That must set the payload, so that a renamed field
// is an error and not an empty list.
func fetch[Data any](ctx context.Context, s *Session, r typedRequest[none, Data]) (Data, error) {
	if r.route.envelope != nil {
		payload, _, err := fetchFields(ctx, s, r)
		return payload, err
	}
	var envelope struct {
		Data Data `json:"data"`
	}
	var reply any = &envelope
	if r.route.bare {
		reply = &envelope.Data
	}
	err := s.call(ctx, r.request, decodeInto(reply, &envelope.Data))
	return envelope.Data, err
}

func decodeInto(reply, payload any) func([]byte) bool {
	return func(body []byte) bool {
		first := reflect.ValueOf(payload).Elem().Field(0)
		// A long list that grows as it is read is allocated three times over.
		if likely := min(len(body)/usualItemSize, maxReservedItems); likely > 1 && first.Kind() == reflect.Slice {
			first.Grow(likely)
			if fastjson.Unmarshal(body, reply) == nil && first.Len() > 0 {
				return true
			}
			first.SetZero() // or a missing list would look like an empty one
		}
		return fastjson.Unmarshal(body, reply) == nil && !first.IsZero()
	}
}

// acknowledgement is the reply of a route that returns nothing else.
type acknowledgement struct {
	OK bool `json:"ok"`
}

// perform calls a route whose reply says only that it was done.
func (s *Session) perform(ctx context.Context, r typedRequest[none, acknowledgement]) error {
	_, err := fetch(ctx, s, r)
	return err
}

// call sends a request and hands a successful reply to understand, which must not keep the bytes.
func (s *Session) call(ctx context.Context, r request, understand func(body []byte) bool) error {
	target, err := s.client.target(r)
	if err != nil {
		return err
	}
	body, raw := r.body.(octets)
	if r.body != nil && !raw {
		if body, err = fastjson.Marshal(r.body); err != nil {
			return err
		}
	}
	return s.throughHooks(ctx, r, understand, func(understand func([]byte) bool) error {
		return s.exchange(ctx, r, target, body, understand)
	})
}

// exchange repeats a request only after a 401, which Coline gives before it acts.
func (s *Session) exchange(ctx context.Context, r request, target *url.URL, body []byte, understand func([]byte) bool) error {
	token, err := s.credential.Token(ctx)
	for renewed := false; err == nil; renewed = true {
		header := s.identify(token)
		if _, raw := r.body.(octets); raw {
			header["Content-Type"] = []string{"application/octet-stream"}
		} else if body != nil {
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
	return &url.URL{Scheme: c.origin.Scheme, Host: c.origin.Host, Path: path, RawPath: escaped, RawQuery: r.query}, err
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
	if s.record != nil && head.Status != 0 {
		s.record(route, head.Status, reply.Bytes())
	}
	switch {
	case head.Status >= http.StatusBadRequest:
		return refusal(route, head, reply.Bytes())
	case failure == nil && (head.Status >= http.StatusMultipleChoices || !understand(reply.Bytes())):
		return unreadable(route, head)
	}
	return failure
}

// Clearable is a text field of an update, where null differs from leaving the field out. Its zero
// value leaves the field out.
type Clearable struct {
	Value string
	Clear bool
}

// MarshalJSON implements json.Marshaler.
func (c Clearable) MarshalJSON() ([]byte, error) {
	if c.Clear {
		return []byte("null"), nil
	}
	return fastjson.Marshal(c.Value)
}
