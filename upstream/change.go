package upstream

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/httpx"
)

// Subject is what a change is to.
type Subject string

// The subjects. Changes that no watch needs have none.
const (
	AboutMessage   Subject = "message"
	AboutTask      Subject = "task"
	AboutEvent     Subject = "event"
	AboutDeparture Subject = "departure"
)

// Change says what has been made or changed. It holds only ids, since it does not say who may see that.
type Change struct {
	Subject Subject
	Created bool
	At      time.Time
	// ItemID is that of the message, task, event or person, and ThreadID that of a reply's root. These and
	// the container may be missing; the kind is that of a message's.
	ItemID, ThreadID, ContainerID, ContainerKind string
	// People are those who are mentioned, assigned or invited. It is nil if they are not known.
	People []string
	// Private means that nobody but People can see the item.
	Private bool
}

// Changes lists what a successful request has done to messages, tasks and events.
func (r Request) Changes(outcome Outcome) (changes []Change) {
	if r.Route.Operation == Send.On(KindMessage) {
		var post Post
		change := Change{Subject: AboutMessage, Created: true, ItemID: outcome.CreatedID()}
		if body, err := json.Marshal(r.Body); err == nil && json.Unmarshal(body, &post, replyOptions) == nil && post.Content != nil {
			change.People = Mentioned(post.Content)
		}
		change.ThreadID = cmp.Or(r.ID(KindMessage), post.ThreadRootID)
		for kind, name := range map[Kind]string{KindChannel: ChannelKind, KindDM: DMKind} {
			if id := r.ID(kind); id != "" {
				change.ContainerID, change.ContainerKind = id, name
			}
		}
		return []Change{change}
	}
	for _, write := range r.Writes() {
		change := Change{Subject: AboutEvent, Created: write.ItemID == "", ItemID: cmp.Or(write.ItemID, outcome.CreatedID()), ContainerID: write.BoardID}
		if write.BoardID != "" {
			var input struct {
				Assignees []string `json:"assigneeUserIds"`
			}
			if change.Subject = AboutTask; json.Unmarshal(write.fields, &input, replyOptions) == nil && write.fields.Kind() == '{' {
				change.People = append([]string{}, input.Assignees...)
			}
		} else if event := outcome.Created().Event; event != nil && (event.Visibility == "private" || event.Visibility == "invitees") {
			change.Private, change.People = true, []string{event.OrganizerID}
			for _, attendee := range event.Attendees {
				change.People = append(change.People, attendee.UserID)
			}
		}
		changes = append(changes, change)
	}
	return changes
}

// Answered is the outcome of a request that another client made with success. The reply may be nil.
func (r Request) Answered(reply []byte) Outcome {
	return Outcome{route: r.Route, reply: reply}
}

// IsGateways reports whether a request that is on its way to Coline is one that a gateway has made.
func IsGateways(header http.Header) bool {
	return header.Get("User-Agent") == userAgent[0]
}

// Mentioned lists the user ids that a message mentions. It is never nil.
func Mentioned(content []Part) []string {
	ids := []string{}
	for _, part := range content {
		if part.Type == MentionPart {
			ids = append(ids, part.UserID)
		}
	}
	return ids
}

var agentPostPath = regexp.MustCompile(`/` + AgentAPISegment + `/conversations/(` + ChannelKind + `|` + DMKind + `)/([^/]+)/messages/?$`)

// Change returns false unless the call posts a message. The fields of Coline's reply are not published, so
// the change may lack the message's id.
func (c AgentCall) Change(reply []byte) (Change, bool) {
	if c.Method != http.MethodPost {
		return Change{}, false
	}
	match := agentPostPath.FindStringSubmatch(c.Target.Path)
	if match == nil {
		return Change{}, false
	}
	var post struct {
		ThreadID string `json:"thread_id"`
	}
	_ = json.Unmarshal(c.Body, &post, replyOptions) // Coline has taken it
	return Change{
		Subject: AboutMessage, Created: true, ItemID: routePostToChannel.CreatedID(reply), ThreadID: post.ThreadID, ContainerKind: match[1], ContainerID: match[2],
	}, true
}

// AsSenderOf returns a session with the credential of a request to Coline, and that credential. The session
// is only for asking who the person is, and is nil if the request has none. It has the cookies that the reply
// set, as the browser has, so that it neither uses a replaced one nor gives Coline cause to set another.
func (c *Client) AsSenderOf(header, reply http.Header) (*Session, string) {
	if token, _ := httpx.BearerToken(header); token != "" {
		return c.As("", FixedToken(token)), token
	}
	if cookie := strings.Join(header.Values("Cookie"), "; "); cookie != "" {
		browser := c.Browser(cookie, c.site.Scheme+"://"+c.site.Host)
		browser.keepCookies(reply)
		return browser.As(""), browser.cookie
	}
	return nil, ""
}
