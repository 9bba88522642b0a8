package watch

import (
	"time"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

// Bounds on a payload, in characters and items. They keep a delivery under 256 KiB.
const (
	maxText  = 4000
	maxName  = 300
	maxItems = 50
)

// messagePayload is the data of the message events.
type messagePayload struct {
	Workspace        string `json:"workspace"`
	ConversationID   string `json:"conversation_id" jsonschema:"For read_conversation and send_message."`
	ConversationType string `json:"conversation_type" enum:"channel,dm"`
	ConversationName string `json:"conversation_name,omitzero"`
	MessageID        string `json:"message_id"`
	ThreadID         string `json:"thread_id,omitzero" jsonschema:"Set on a reply in a thread."`
	AuthorName       string `json:"author_name,omitzero"`
	AuthorEmail      string `json:"author_email,omitzero" jsonschema:"Missing for an author who is not a member, such as a bot."`
	Excerpt
	URL string `json:"url"`
}

// taskPayload is the data of the task events.
type taskPayload struct {
	Workspace  string   `json:"workspace"`
	BoardID    string   `json:"board_id"`
	TaskID     string   `json:"task_id"`
	Identifier string   `json:"identifier,omitzero" jsonschema:"Such as COL-42."`
	Title      string   `json:"title"`
	Status     string   `json:"status,omitzero"`
	Priority   string   `json:"priority,omitzero"`
	DueDate    string   `json:"due_date,omitzero"`
	Assignees  []string `json:"assignee_emails,omitempty"`
	Labels     []string `json:"labels,omitempty"`
	Changed    []string `json:"changed,omitempty" enum:"assignees,description,due_date,labels,priority,status,title" jsonschema:"On task.updated, where it is known."`
	Excerpt
	URL string `json:"url"`
}

// eventPayload is the data of the calendar events.
type eventPayload struct {
	Workspace   string   `json:"workspace"`
	EventID     string   `json:"event_id"`
	Title       string   `json:"title"`
	StartsAt    string   `json:"start" jsonschema:"A date if all_day. For a series, that of its first occurrence."`
	EndsAt      string   `json:"end" jsonschema:"If all_day, the last day."`
	TimeZone    string   `json:"time_zone"`
	AllDay      bool     `json:"all_day,omitzero"`
	Repeats     bool     `json:"recurring,omitzero"`
	Status      string   `json:"status" jsonschema:"active or canceled."`
	Location    string   `json:"location,omitzero"`
	Organizer   string   `json:"organizer,omitzero" jsonschema:"An email address."`
	MyResponse  string   `json:"my_response,omitzero" jsonschema:"Set if you are invited; needs_action until you answer."`
	Changed     []string `json:"changed,omitempty" enum:"status,time,title" jsonschema:"On calendar.event_updated."`
	Occurrences []string `json:"occurrences,omitempty" jsonschema:"Set if only some occurrences of a series changed: their starts, both old and new."`
	URL         string   `json:"url"`
}

// mailPayload is the data of mail.received.
type mailPayload struct {
	Workspace string `json:"workspace"`
	AccountID string `json:"account_id"`
	ThreadID  string `json:"thread_id" jsonschema:"For read_mail_thread and reply_to_mail."`
	MessageID string `json:"message_id"`
	FromName  string `json:"from_name,omitzero"`
	FromEmail string `json:"from_email"`
	Subject   string `json:"subject"`
	Excerpt
	URL string `json:"url"`
}

// Excerpt is the start of a message or a description.
type Excerpt struct {
	Text      string `json:"text,omitzero" jsonschema:"At most 4,000 characters of the message or description."`
	Truncated bool   `json:"truncated,omitzero" jsonschema:"Set if there is more text."`
}

func excerpt(text string) Excerpt {
	start := words.First(text, maxText)
	return Excerpt{Text: start, Truncated: len(start) < len(text)}
}

func short(name string) string {
	return words.First(name, maxName)
}

func shortList(names []string) []string {
	list := make([]string, min(len(names), maxItems))
	for i := range list {
		list[i] = short(names[i])
	}
	return list
}

// moment gives the zero time for text that is not one.
func moment(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}
