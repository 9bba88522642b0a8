package upstream

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// AppWebhookPaths are where Coline posts an app's events, under the app's base URL. Its SDKs differ.
var AppWebhookPaths = []string{"/coline/events", "/coline/app"}

const appWebhookTolerance = 5 * time.Minute

// The faults of an app webhook.
var (
	ErrBadSignature = errors.New("x-coline-signature is not that of the timestamp and body under the app's secret")
	ErrBadTimestamp = errors.New("x-coline-timestamp is not a time within five minutes of now, in ISO 8601 or Unix seconds")
	ErrNotAppEvent  = errors.New("the body is not a Coline app event with a type and a workspace id")
)

var subjects = map[string]Subject{
	"message.created": AboutMessage, "task.created": AboutTask, "task.updated": AboutTask,
	"calendar_event.created": AboutEvent, "calendar.event.created": AboutEvent, "member.left": AboutDeparture,
}

// AppEvent is a change that Coline has posted to an app.
type AppEvent struct {
	// ID is the same in a repeat.
	ID, WorkspaceID string
	Change
}

// appTime is in either of the forms that Coline has published: ISO 8601, or Unix seconds.
func appTime(text string) time.Time {
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Unix(seconds, 0)
	}
	at, _ := time.Parse(time.RFC3339, text) // anything else is long ago
	return at
}

// ReadAppEvent checks an app webhook's signature and time, and reads it.
func ReadAppEvent(header http.Header, body []byte, secret string, now time.Time) (AppEvent, error) {
	timestamp := header.Get("X-Coline-Timestamp")
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	if signature, err := hex.DecodeString(header.Get("X-Coline-Signature")); err != nil || !hmac.Equal(signature, mac.Sum(nil)) {
		return AppEvent{}, ErrBadSignature
	}
	sent := appTime(timestamp)
	if now.Sub(sent).Abs() > appWebhookTolerance {
		return AppEvent{}, ErrBadTimestamp
	}

	var envelope struct {
		Type        string         `json:"type"`
		DeliveryID  string         `json:"deliveryId"`
		Timestamp   jsontext.Value `json:"timestamp"`
		WorkspaceID string         `json:"workspaceId"`
		Data        struct {
			WorkspaceID   string `json:"workspaceId"`
			MessageID     string `json:"messageId"`
			ContainerType string `json:"containerType"`
			ContainerID   string `json:"containerId"`
			TaskID        string `json:"taskId"`
			BoardID       string `json:"taskboardId"`
			EventID       string `json:"eventId"`
			UserID        string `json:"userId"`
		} `json:"data"`
	}
	if json.Unmarshal(body, &envelope, replyOptions) != nil || envelope.Type == "" || envelope.WorkspaceID+envelope.Data.WorkspaceID == "" {
		return AppEvent{}, ErrNotAppEvent
	}
	// x-coline-delivery-id is outside the signature, so it cannot be trusted to tell a repeat.
	event := AppEvent{ID: cmp.Or(envelope.DeliveryID, string(body)), WorkspaceID: cmp.Or(envelope.WorkspaceID, envelope.Data.WorkspaceID), Change: Change{
		Subject: subjects[envelope.Type], Created: strings.HasSuffix(envelope.Type, ".created"), At: cmp.Or(appTime(strings.Trim(string(envelope.Timestamp), `"`)), sent),
	}}
	switch data := envelope.Data; event.Subject {
	case AboutMessage:
		event.ItemID, event.ContainerID, event.ContainerKind = data.MessageID, data.ContainerID, data.ContainerType
	case AboutTask:
		event.ItemID, event.ContainerID = data.TaskID, data.BoardID
	case AboutEvent:
		event.ItemID = data.EventID
	case AboutDeparture:
		event.ItemID = data.UserID
	}
	return event, nil
}
