package sandbox

import (
	"cmp"
	"time"
)

type timeEntryInput struct {
	TaskID string `json:"taskId"`
	Period struct {
		StartsAt time.Time `json:"startsAt"`
		Minutes  int       `json:"minutes"`
	} `json:"period"`
	Note *string `json:"note"`
}

type timeEntry struct {
	timeEntryInput
	ID     string `json:"id"`
	UserID string `json:"userId"`
}

func (c *call) listTimeEntries() (any, error) {
	wanted := c.query.Get("taskId")
	tasks := filter(c.visibleTasks(), func(t *task) bool { return wanted == "" || t.id == wanted })
	return named[[]timeEntry]{"entries": gather(tasks, func(t *task) []timeEntry { return t.timeEntries })}, nil
}

func (c *call) logTimeEntries() (any, error) {
	var in struct {
		Entries []timeEntryInput `json:"entries"`
	}
	tasks := c.visibleTasks()
	if err := cmp.Or(c.decode(&in), checkBatch("entries", len(in.Entries))); err != nil {
		return nil, err
	}
	for _, e := range in.Entries {
		if taskByID(tasks, e.TaskID) == nil {
			return nil, errTaskNotFound
		}
		if e.Period.StartsAt.IsZero() || e.Period.Minutes < 1 {
			return nil, invalid("entries", "each period needs startsAt and a positive number of minutes")
		}
	}
	return created{named[[]timeEntry]{"entries": transform(in.Entries, func(e timeEntryInput) timeEntry {
		t, entry := taskByID(tasks, e.TaskID), timeEntry{e, c.server.newID("time"), c.person.ID}
		t.timeEntries = append(t.timeEntries, entry)
		return entry
	})}}, nil
}
