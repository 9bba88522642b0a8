package upstream

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"testing"
	"time"
)

func FuzzReadAppEvent(f *testing.F) {
	f.Add("2027-01-02T10:00:00.000Z", []byte(`{"type":"task.created","deliveryId":"d","workspaceId":"w","data":{"taskId":"t"}}`))
	f.Add("2027-01-02T11:00:00+01:00", []byte(`{"type":"member.left","timestamp":null,"workspaceId":"w","data":null}`))
	now := time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, timestamp string, body []byte) {
		mac := hmac.New(sha256.New, []byte("secret"))
		mac.Write(append([]byte(timestamp+"."), body...))
		header := http.Header{"X-Coline-Timestamp": {timestamp}, "X-Coline-Signature": {hex.EncodeToString(mac.Sum(nil))}}
		if event, err := ReadAppEvent(header, body, "secret", now); errors.Is(err, ErrBadSignature) || err == nil && (event.ID == "" || event.WorkspaceID == "") {
			t.Errorf("got %+v, %v", event, err)
		}
		if _, err := ReadAppEvent(header, append(body, ' '), "secret", now); !errors.Is(err, ErrBadSignature) {
			t.Errorf("an altered body: %v", err)
		}
	})
}
