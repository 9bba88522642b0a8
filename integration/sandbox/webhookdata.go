package sandbox

import "time"

// taskChange is the data of the three task events. Only a creation names who acted.
type taskChange struct {
	TaskID      string `json:"taskId"`
	BoardID     string `json:"taskboardId"`
	Title       string `json:"title,omitzero"`
	Priority    string `json:"priority,omitzero"`
	CreatorID   string `json:"createdByUserId,omitzero"`
	IsCompleted *bool  `json:"isCompleted,omitzero"`
}

func (c *call) announceTask(change string, t *task) {
	data := taskChange{TaskID: t.id, BoardID: t.board.ID}
	switch change {
	case "created":
		data.Title, data.Priority, data.CreatorID = t.title, t.priority, t.creator.ID
	case "updated":
		data.Title, data.Priority, data.IsCompleted = t.title, t.priority, &t.status.IsCompleted
	}
	c.record("task."+change, t.id, t.board.ID)
	c.server.announce(c.workspace, "task."+change, data)
}

// messageChange is the data of the three message events.
type messageChange struct {
	MessageID     string `json:"messageId"`
	ContainerType string `json:"containerType"`
	ContainerID   string `json:"containerId"`
	Plaintext     string `json:"plaintext,omitzero"`
	AuthorID      string `json:"authorUserId,omitzero"`
}

func (c *call) announceMessage(change string, m *message) {
	data := messageChange{MessageID: m.ID, ContainerType: m.in.kind, ContainerID: m.in.id}
	switch change {
	case "created":
		data.Plaintext, data.AuthorID = m.Plaintext, m.AuthorID
	case "updated":
		data.Plaintext = m.Plaintext
	}
	c.record("message."+change, m.ID, m.in.id)
	c.server.announce(c.workspace, "message."+change, data)
}

func (c *call) announceNewEvent(e *event) {
	c.record("event.created", e.ID, "")
	c.server.announce(c.workspace, "calendar_event.created", struct {
		EventID   string    `json:"eventId"`
		Title     string    `json:"title"`
		StartTime time.Time `json:"startTime"`
		EndTime   time.Time `json:"endTime"`
	}{e.ID, e.Title, e.StartsAt, e.EndsAt})
}
