// Package rawjson takes objects and arrays apart, and puts them together, without decoding their values.
package rawjson

import (
	"bytes"
	"errors"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// NoLimit is the limit for a value whose size has been checked.
const NoLimit = -1

// ErrTooMany means that a value has more members than its limit.
var ErrTooMany = errors.New("too many members")

// Member is a member of an object, or an item of an array, which has no name.
type Member struct {
	Name  string
	Value jsontext.Value
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Split checks an object or an array, and appends its members, which refer to its bytes.
func Split(members []Member, value jsontext.Value, limit int, options ...jsontext.Options) ([]Member, error) {
	in := decoders.Get().(*jsontext.Decoder)
	in.Reset(bytes.NewBuffer(value), options...)
	defer func() {
		in.Reset(bytes.NewBuffer(nil))
		decoders.Put(in)
	}()
	opening, err := in.ReadToken()
	for named := opening.Kind() == '{'; err == nil && in.PeekKind() != '}' && in.PeekKind() != ']'; {
		if len(members) == limit {
			return nil, ErrTooMany
		}
		var m Member
		if named {
			name, err := in.ReadToken()
			if err != nil {
				return nil, err
			}
			m.Name = name.String()
		}
		m.Value, err = in.ReadValue()
		end := int(in.InputOffset())
		members = append(members, Member{m.Name, value[end-len(m.Value) : end]})
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	if err == nil && len(bytes.Trim(value[in.InputOffset():], " \t\r\n")) > 0 {
		err = errors.New("text follows the value")
	}
	return members, err
}

// Join reverses [Split], and leaves out members without a value. The kind is '{' or '['.
func Join(kind jsontext.Kind, members []Member) jsontext.Value {
	out := []byte{byte(kind)}
	for _, m := range members {
		if m.Value == nil {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		if kind == '{' {
			out = append(fastjson.AppendString(out, m.Name), ':')
		}
		out = append(out, m.Value...)
	}
	if kind == '{' {
		return append(out, '}')
	}
	return append(out, ']')
}

// Text returns the text of a string that has been checked, and "" for any other value.
func Text(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, value) // it reports only what it mended
	return string(text)
}

// Quote reverses [Text].
func Quote(text string) jsontext.Value {
	return fastjson.AppendString(nil, text)
}
