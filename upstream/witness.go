package upstream

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Witness hears of each write to a task or an event before it is sent, because Coline does not say who
// changed one. Its error stops the write. Unless finish is nil, it is told how the write went, and
// what was made if the write was a creation.
type Witness func(ctx context.Context, s *Session, write Write) (finish func(created Item, err error), err error)

// SetWitness must be called before any session is used.
func (c *Client) SetWitness(witness Witness) {
	c.witness = witness
}

// Write is what a request asks for one task or event.
type Write struct {
	// Workspace is a slug or an id. BoardID is empty for an event, and ItemID for a creation.
	Workspace, BoardID, ItemID string

	fields jsontext.Value
}

// Item is a task or an event. It is also the form of Coline's replies about one.
type Item struct {
	Task  *TaskDetail `json:"task"`
	Event *Event      `json:"event"`
}

// Preview reads the item that a write changes, and works out what the write will make of it.
func (w Write) Preview(ctx context.Context, s *Session) (before, after Item, err error) {
	if w.BoardID == "" {
		event, err := s.Event(ctx, w.Workspace, w.ItemID)
		edited := Event{EventBasics: event.EventBasics}
		var given struct {
			Recurrence jsontext.Value `json:"recurrenceRule"`
		}
		// Decoding would merge a new rule into the old one.
		if json.Unmarshal(w.fields, &given) == nil && given.Recurrence != nil {
			edited.Recurrence = Recurrence{}
		}
		return Item{Event: &event}, Item{Event: &edited}, errors.Join(err, json.Unmarshal(w.fields, &edited.EventBasics))
	}
	task, err := s.Task(ctx, w.Workspace, w.BoardID, w.ItemID)
	edited := task
	edited.Labels, edited.FlatStatusID, edited.FlatAssigneeIDs = append([]string(nil), task.Labels...), "", nil
	err = errors.Join(err, json.Unmarshal(w.fields, &edited))
	if edited.FlatStatusID != "" {
		edited.Status = TaskStatus{}
	}
	if edited.FlatAssigneeIDs != nil {
		edited.Assignees = nil
	}
	edited.foldFlatFields()
	return Item{Task: &task}, Item{Task: &edited}, err
}

// itemPath knows routes by their shape, since those imported from Coline's description are not in the table.
var itemPath = regexp.MustCompile(`^.*/workspaces/\{\w+\}/(?:taskboards/\{\w+\}/tasks|calendar/events)(|/\{\w+\}|/batch-update)$`)

func (r request) writes(body []byte) []Write {
	match := itemPath.FindStringSubmatch(r.route.Path)
	if match == nil || r.route.Method == http.MethodDelete {
		return nil
	}
	write := Write{Workspace: r.ids[0], fields: body}
	if strings.Contains(r.route.Path, "/taskboards/") {
		write.BoardID = r.ids[1]
	}
	switch match[1] {
	case "":
	case "/batch-update":
		return write.split()
	default:
		write.ItemID = r.ids[len(r.ids)-1]
	}
	return []Write{write}
}

func (w Write) split() (writes []Write) {
	var batch struct {
		Tasks []jsontext.Value `json:"tasks"`
	}
	_ = json.Unmarshal(w.fields, &batch) // Coline refuses any other body
	for _, fields := range batch.Tasks {
		var task struct {
			ID string `json:"taskId"`
		}
		if json.Unmarshal(fields, &task) == nil && task.ID != "" {
			writes = append(writes, Write{Workspace: w.Workspace, BoardID: w.BoardID, ItemID: task.ID, fields: fields})
		}
	}
	return writes
}

// witnessed makes a mutation's exchange between telling the witness of it and of its outcome.
func (s *Session) witnessed(ctx context.Context, r request, body []byte, understand func([]byte) bool, exchange func(understand func([]byte) bool) error) (err error) {
	var reply struct {
		Data Item `json:"data"`
	}
	heard := false
	for _, write := range r.writes(body) {
		finish, refusal := s.client.witness(ctx, s, write)
		if refusal != nil {
			return refusal
		}
		if finish != nil {
			heard = true
			defer func() { finish(reply.Data, err) }()
		}
	}
	return exchange(func(answer []byte) bool {
		if heard && json.Unmarshal(answer, &reply, replyOptions) == nil && reply.Data.Task != nil {
			reply.Data.Task.foldFlatFields()
		}
		return understand(answer)
	})
}
