package mcpadapter

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzParseEnvelope holds the parser to the standard library: what it would serve is JSON, and means
// there what it means here.
func FuzzParseEnvelope(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":[1]}}}`))
	f.Add([]byte(` [{"jsonrpc":"2.0","method":"x"}, {"jsonrpc":"2.0","id":"\u00e9","result":{}}, 1] `))
	f.Fuzz(func(t *testing.T, body []byte) {
		request := parseEnvelope(body)
		if len(request.messages) == 0 || len(request.messages) > maxBatchSize {
			t.Fatalf("%d messages", len(request.messages))
		}
		text := bytes.TrimPrefix(body, []byte("\ufeff"))
		for i, m := range request.messages {
			if m.refusal != nil {
				continue
			}
			members := []json.RawMessage{bytes.Clone(text)}
			if request.batch && json.Unmarshal(text, &members) != nil {
				t.Fatal("a batch that is not JSON was accepted")
			}
			var fields map[string]json.RawMessage
			var method string
			if err := json.Unmarshal(members[i], &fields); err != nil {
				t.Fatal(err)
			}
			_ = json.Unmarshal(fields["method"], &method) // a response has none
			if method != m.Method || !bytes.Equal(fields["id"], m.ID) {
				t.Errorf("read method %q and id %s, want %q and %s", m.Method, m.ID, method, fields["id"])
			}
			_ = m.parseParams() // it must not panic
		}
	})
}
