package upstream

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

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
		before.Event = new(Event)
		*before.Event, err = s.Event(ctx, w.Workspace, w.ItemID)
	} else {
		before.Task = new(TaskDetail)
		*before.Task, err = s.Task(ctx, w.Workspace, w.BoardID, w.ItemID)
	}
	after, applyErr := w.applyTo(before)
	return before, after, errors.Join(err, applyErr)
}

// writtenFields gives the name that events have for each field of a request.
var writtenFields = map[string]string{
	"title": "title", "description": "description", "statusId": "status", "status": "status", "priority": "priority", "dueDate": "due_date",
	"labels": "labels", "assigneeUserIds": "assignees", "startsAt": "time", "endsAt": "time", "isAllDay": "time", "timeZone": "time", "recurrenceRule": "time",
}

// Requested is [Write.Preview] without the read: only the fields that it names mean anything.
func (w Write) Requested() (after Item, fields []string, err error) {
	var given map[string]jsontext.Value
	if err := json.Unmarshal(w.fields, &given); err != nil {
		return Item{}, nil, err
	}
	for name := range given {
		fields = append(fields, writtenFields[name])
	}
	after, err = w.applyTo(Item{Task: &TaskDetail{}, Event: &Event{}})
	return after, fields, err
}

func (w Write) applyTo(item Item) (Item, error) {
	if w.BoardID == "" {
		edited := Event{EventBasics: item.Event.EventBasics}
		var given struct {
			Recurrence jsontext.Value `json:"recurrenceRule"`
		}
		// Decoding would merge a new rule into the old one.
		if json.Unmarshal(w.fields, &given) == nil && given.Recurrence != nil {
			edited.Recurrence = Recurrence{}
		}
		return Item{Event: &edited}, json.Unmarshal(w.fields, &edited.EventBasics)
	}
	edited := *item.Task
	edited.Labels, edited.FlatStatusID, edited.FlatAssigneeIDs = slices.Clone(edited.Labels), "", nil
	err := json.Unmarshal(w.fields, &edited)
	if edited.FlatStatusID != "" {
		edited.Status = TaskStatus{}
	}
	if edited.FlatAssigneeIDs != nil {
		edited.Assignees = nil
	}
	edited.foldFlatFields()
	return Item{Task: &edited}, err
}

// Writes lists the tasks and events that a request creates or updates.
func (r Request) Writes() (writes []Write) {
	if op := r.Route.Operation; op.Kind != KindTask && op.Kind != KindEvent || op.Verb != Create && op.Verb != Update {
		return nil
	}
	write := Write{Workspace: r.Workspace(), BoardID: r.ID(KindBoard), ItemID: r.ID(r.Route.Kind)}
	if write.ItemID != "" || r.Route.Verb == Create {
		write.fields, _ = json.Marshal(r.Body) // it has just been encoded for Coline
		return []Write{write}
	}
	for _, item := range r.batch() {
		write.ItemID, write.fields = item.id, item.fields
		writes = append(writes, write)
	}
	return writes
}

// Created is the task or event that a request made, as Coline's reply shows it.
func (o Outcome) Created() Item {
	var reply struct {
		Data Item `json:"data"`
	}
	if json.Unmarshal(o.reply, &reply, replyOptions) == nil && reply.Data.Task != nil {
		reply.Data.Task.foldFlatFields()
	}
	return reply.Data
}
