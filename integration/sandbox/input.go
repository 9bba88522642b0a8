package sandbox

import (
	"cmp"
	"errors"
	"mime"
	"net/mail"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// optional is a body field that may be left out. It takes null only when T is a pointer.
type optional[T any] struct {
	given bool
	value T
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (o *optional[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == 'n' && reflect.TypeFor[T]().Kind() != reflect.Pointer {
		return invalid(fieldName(dec.StackPointer()), "must not be null")
	}
	o.given = true
	return json.UnmarshalDecode(dec, &o.value)
}

func (o optional[T]) applyTo(field *T) {
	if o.given {
		*field = o.value
	}
}

func (r *request) hasJSON() bool {
	mediaType, _, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return err == nil && mediaType == "application/json"
}

// decode reads the JSON body into a struct, refusing any field that the struct lacks.
func (r *request) decode(into any) error {
	if !r.hasJSON() || jsontext.Value(r.body).Kind() != '{' {
		return badRequest("The body must be a JSON object, sent as application/json.")
	}
	err := json.Unmarshal(r.body, into, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*apiError](err); ok {
		return refusal
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return badRequest("The body is not valid JSON.")
	}
	field := fieldName(mismatch.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return unknownField(field)
	case mismatch.GoType == reflect.TypeFor[time.Time]():
		return notDateTime(field)
	default:
		return invalid(field, "wrong type")
	}
}

func fieldName(p jsontext.Pointer) string {
	return strings.Join(slices.Collect(p.Tokens()), ".")
}

func unknownField(field string) error { return invalid(field, "unknown field") }

func notDateTime(field string) error {
	return invalid(field, "must be an ISO 8601 date-time with an offset")
}

func notPositive(field string) error { return invalid(field, "must be a positive integer") }

func required(field, value string) error {
	if strings.TrimSpace(value) == "" {
		return invalid(field, "required")
	}
	return nil
}

func oneOf(field, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return invalid(field, "must be one of "+strings.Join(allowed, ", "))
	}
	return nil
}

func checkBatch(field string, size int) error {
	if size < 1 || size > 100 {
		return invalid(field, "must have 1 to 100 items")
	}
	return nil
}

func eachOneOf(field string, values []string, allowed ...string) error {
	return cmp.Or(transform(values, func(value string) error { return oneOf(field, value, allowed...) })...)
}

// checkAddresses takes bare addresses only, which leaves no room for a line break or a second header.
func checkAddresses(field string, addresses ...string) error {
	for _, address := range addresses {
		parsed, err := mail.ParseAddress(address)
		if err != nil || parsed.Address != address {
			return invalid(field, strconv.Quote(address)+" is not a bare email address")
		}
	}
	return nil
}

// limit reads the query's limit, which is fallback when left out.
func (c *call) limit(fallback int) (int, error) {
	if !c.query.Has("limit") {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.query.Get("limit"))
	if err != nil {
		return 0, notPositive("limit")
	}
	return n, c.checkLimit(n)
}

func (c *call) checkLimit(limit int) error {
	switch {
	case limit < 1:
		return notPositive("limit")
	case limit > publishedMaxLimit && c.unkind():
		return invalid("limit", "must be at most 100")
	}
	return nil
}
