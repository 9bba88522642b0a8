package upstream

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

// AppWebhookPath is where Coline posts an app's events, under the app's base URL.
const AppWebhookPath = "/coline/events"

const appWebhookTolerance = 5 * time.Minute

// The faults of an app webhook.
var (
	ErrBadSignature = errors.New("x-coline-signature is not that of the timestamp and body under the app's secret")
	ErrBadTimestamp = errors.New("x-coline-timestamp is not an ISO 8601 time within five minutes of now")
	ErrNotAppEvent  = errors.New("the body is not a Coline app event with a type and a workspace id")
)

// Subject is what an app event is about.
type Subject string

// The subjects. Events that no watch needs have none.
const (
	AboutMessage   Subject = "message"
	AboutTask      Subject = "task"
	AboutEvent     Subject = "event"
	AboutDeparture Subject = "departure"
)

var subjects = map[string]Subject{
	"message.created": AboutMessage, "task.created": AboutTask, "task.updated": AboutTask,
	"calendar_event.created": AboutEvent, "member.left": AboutDeparture,
}

// AppEvent holds only ids, since it does not say who may see its subject.
type AppEvent struct {
	// ID is the same in a repeat.
	ID, WorkspaceID string
	Subject         Subject
	At              time.Time
	// ItemID is that of the message, task, event or person. Its container may be missing; the kind is
	// that of a message's.
	ItemID, ContainerID, ContainerKind string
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
	sent, err := time.Parse(time.RFC3339, timestamp)
	if err != nil || now.Sub(sent).Abs() > appWebhookTolerance {
		return AppEvent{}, ErrBadTimestamp
	}

	var envelope struct {
		Type        string    `json:"type"`
		DeliveryID  string    `json:"deliveryId"`
		Timestamp   time.Time `json:"timestamp"`
		WorkspaceID string    `json:"workspaceId"`
		Data        struct {
			MessageID     string `json:"messageId"`
			ContainerType string `json:"containerType"`
			ContainerID   string `json:"containerId"`
			TaskID        string `json:"taskId"`
			BoardID       string `json:"taskboardId"`
			EventID       string `json:"eventId"`
			UserID        string `json:"userId"`
		} `json:"data"`
	}
	if json.Unmarshal(body, &envelope, replyOptions) != nil || envelope.Type == "" || envelope.WorkspaceID == "" {
		return AppEvent{}, ErrNotAppEvent
	}
	// x-coline-delivery-id is outside the signature, so it cannot be trusted to tell a repeat.
	event := AppEvent{
		ID: cmp.Or(envelope.DeliveryID, string(body)), WorkspaceID: envelope.WorkspaceID, Subject: subjects[envelope.Type], At: cmp.Or(envelope.Timestamp, sent),
	}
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
