// Package fastjson reads Coline's replies and checked arguments, and writes requests and results: most
// of the bytes that the gateway handles.
//
// Its library is several times faster than go-json-experiment, and gets there with unsafe code. So what
// a client sent reaches it only once that library has accepted it, and tests hold it to that library on
// the types of the routes and the tools. It does not call that library's MarshalJSONTo and
// UnmarshalJSONFrom methods.
package fastjson

import (
	"bytes"

	"github.com/goccy/go-json/jsontext"
	"github.com/goccy/go-json/v2"
)

// JavaScript servers cut strings inside surrogate pairs, and one such title must not hide a list.
// Nothing here is decided by a name that is given twice, so looking for one is wasted work.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Unmarshal decodes text. What it stores does not refer to the text's bytes.
func Unmarshal(text []byte, into any) error {
	return json.Unmarshal(text, into, lenient)
}

// Marshal encodes a value.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, lenient)
}

// Write encodes a value at the end of a buffer.
func Write(out *bytes.Buffer, value any) error {
	return json.MarshalWrite(out, value, lenient)
}

// AppendString encodes text as a string, and mends bad UTF-8.
func AppendString[Text string | []byte](out []byte, text Text) []byte {
	out, _ = jsontext.AppendQuote(out, text) // it reports only what it mended
	return out
}

// WriteString is AppendString for a buffer. The text may be a part of it.
func WriteString(out *bytes.Buffer, text []byte) {
	// The library wants this much room ahead of what it writes, or it moves to a new array.
	const headroom = 8 << 10
	out.Grow(len(text) + len(text)/4 + headroom)
	out.Write(AppendString(out.AvailableBuffer(), text))
}
