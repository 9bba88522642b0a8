package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// The tables below are keyed in snake_case, and apply only to a name that the schema does not have.

// hostedNames are the arguments that Coline's hosted MCP server names with other words.
var hostedNames = map[string]string{
	"app_key":           "app",
	"assignee_user_id":  "assignee_email",
	"assignee_user_ids": "assignee_emails",
	"before":            "cursor",
	"client_message_id": "client_request_id",
	"from_task_id":      "task_id",
	"kind":              "type",
	"reference":         "task",
	"row_limit":         "limit",
	"search":            "query",
	"task_id":           "task",
	"taskboard_id":      "board_id",
	"to_task_id":        "related_task_id",
	"workspace_slug":    "workspace",
}

const inColine = "Leave it out; the person can set it in Coline."

// unservable are the hosted server's arguments for which Coline's REST API has no known field, with what to
// do instead.
var unservable = map[string]string{
	"attachment_file_ids":  "Leave it out, and put a link to the file in the text.",
	"base_revision":        "Leave it out: a write is refused if the text has changed since you read it.",
	"before_task_id":       inColine,
	"blocks":               "Give the text as body, in Markdown.",
	"calendar_id":          "Leave it out to use the person's own calendar.",
	"call_join_url":        "Put the link in location.",
	"call_provider":        inColine,
	"color":                inColine,
	"content":              "Give it as one text, in the argument that this tool lists for that.",
	"custom_field_values":  inColine,
	"description_blocks":   "Give the text as description.",
	"guest_attendees":      "Give their emails in attendees.",
	"include_descriptions": "Read a description with get_task.",
	"kind":                 inColine,
	"links":                "Put them in description.",
	"mutation_id":          "Leave it out.",
	"parent_task_id":       inColine,
	"scheduled_end":        "Book the time with create_event.",
	"scheduled_start":      "Book the time with create_event.",
	"shared_files":         "Leave it out, and put a link to the file in the text.",
	"source_message_id":    "Put the message's link in description.",
	"time_zone":            "Leave it out, and give any time with its offset.",
	"transparency":         inColine,
	"video_call":           inColine,
	"waiting_on":           inColine,
}

// clientKeys are what clients add to the arguments of any tool: n8n, Gemini CLI, Cursor and Cline.
var clientKeys = []string{"tool_call_id", "chat_input", "session_id", "wait_for_previous", "random_string", "task_progress"}

// propertyFor returns the property that a name stands for, or "".
func propertyFor(s *jsonschema.Schema, name string) string {
	if s.Properties[name] != nil {
		return name
	}
	snake := snakeCase(name)
	for _, wanted := range []string{snake, hostedNames[snake]} {
		if i := slices.IndexFunc(s.PropertyOrder, func(property string) bool { return snakeCase(property) == wanted }); i >= 0 && wanted != "" {
			return s.PropertyOrder[i]
		}
	}
	return ""
}

// Spells reports whether a name is an argument's own, or the hosted server's for it.
func Spells(name, argument string) bool {
	return name == argument || hostedNames[snakeCase(name)] == argument
}

// isClientKey reports whether a member was added by the client and not written by the model.
func isClientKey(s *jsonschema.Schema, m member) bool {
	if bare := strings.TrimLeft(m.Name, "_"); bare != m.Name {
		return propertyFor(s, bare) == ""
	}
	return slices.Contains(clientKeys, snakeCase(m.Name)) || m.Name == "action" && string(m.Value) == `"sendMessage"`
}

var wordStart = regexp.MustCompile(`([^A-Z])([A-Z])`)

// snakeCase respells camelCase, and leaves a name that begins with a capital.
func snakeCase(name string) string {
	if len(name) > MaxShortString || strings.IndexAny(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") < 1 {
		return name
	}
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}"))
}
