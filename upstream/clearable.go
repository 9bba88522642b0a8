package upstream

import "github.com/colineapp/coline-gateway/internal/fastjson"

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
