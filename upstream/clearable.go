package upstream

import "github.com/go-json-experiment/json/jsontext"

// Clearable is a text field of an update, where null differs from leaving the field out. Its zero
// value leaves the field out.
type Clearable struct {
	Value string
	Clear bool
}

// MarshalJSONTo implements json.MarshalerTo.
func (c Clearable) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if c.Clear {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.String(c.Value))
}
