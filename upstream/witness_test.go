package upstream

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestWritesAreKnownByTheShapeOfTheirRoute(t *testing.T) {
	batch := &Route{Method: http.MethodPost, Path: "/workspaces/{slug}/taskboards/{board}/tasks/batch-update"}
	for want, r := range map[string]request{
		"[w/b/]":          routeCreateTask.at("w", "b").request,
		"[w/b/t]":         routeUpdateTask.at("w", "b", "t").request,
		"[w//]":           routeCreateEvent.at("w").request,
		"[w//e]":          routeUpdateEvent.at("w", "e").request,
		"[w/b/t1 w/b/t2]": {route: batch, ids: []string{"w", "b"}},
		"[]":              routeRespondToEvent.at("w", "e").request,
	} {
		var got []string
		for _, write := range r.writes([]byte(`{"tasks":[{"taskId":"t1"},{"taskId":"t2"},7]}`)) {
			got = append(got, write.Workspace+"/"+write.BoardID+"/"+write.ItemID)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", r.route.Path, got, want)
		}
	}
}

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
