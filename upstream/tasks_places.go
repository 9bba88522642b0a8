package upstream

import (
	"strings"
	"sync"
	"time"
	"unique"
)

const (
	placesLife = 24 * time.Hour
	// maxPlaces is for one workspace. Past it, the memory starts again.
	maxPlaces = 50_000
)

// taskPlaces holds the ids that one workspace's task lists have shown, so that no lookup is paid twice.
type taskPlaces struct {
	mu       sync.Mutex
	byID     map[string]placedTask
	byNumber map[taskNumber]string
}

type taskNumber struct {
	boardID string
	number  int
}

type placedTask struct {
	taskNumber
	identifier string
	// listed means that a list showed the task, and so any key that Coline gives.
	listed bool
	// statusList is set if the task was last seen in the list of one status, as on a board too long for one list.
	statusList string
}

func (c *Client) taskPlaces(workspace string) *taskPlaces {
	return remembered[taskPlaces](c, placesKey(workspace), placesLife)
}

func placesKey(workspace string) directoryKey {
	return directoryKey{route: routeTask.Route, ids: workspace}
}

// notePlaces remembers the tasks that Coline has shown on a board. The filter is nil unless that was in a list.
func notePlaces[T any](c *Client, workspace, boardID string, filter *TaskFilter, tasks []T, brief func(*T) *Task) {
	if len(tasks) == 0 {
		return
	}
	p := c.taskPlaces(workspace)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byID == nil || len(p.byID) >= maxPlaces {
		p.byID, p.byNumber = map[string]placedTask{}, map[taskNumber]string{}
	}
	before := len(p.byID)
	for i := range tasks {
		task := brief(&tasks[i])
		known := p.byID[task.ID]
		place := placedTask{taskNumber: taskNumber{boardID, task.Number}, identifier: task.Identifier, listed: filter != nil}
		if filter != nil && filter.Words == "" && filter.AssigneeID == "" {
			place.statusList = filter.StatusID
		} else if known.boardID == boardID {
			place.statusList = known.statusList
		}
		if known == place || known.boardID == boardID && known.number != 0 && task.Number == 0 {
			continue
		}
		// A decoded string can keep all of its reply alive.
		id := strings.Clone(task.ID)
		place.boardID, place.statusList, place.identifier = unique.Make(boardID).Value(), unique.Make(place.statusList).Value(), strings.Clone(task.Identifier)
		delete(p.byNumber, known.taskNumber)
		p.byID[id], p.byNumber[place.taskNumber] = place, id
	}
	if len(p.byID) > before {
		c.directories.Set(placesKey(strings.Clone(workspace)), p, len(p.byID), placesLife)
	}
}

func (p *taskPlaces) of(taskID string) placedTask {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byID[taskID]
}

func (p *taskPlaces) moved(taskID, statusID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if place := p.byID[taskID]; place.statusList != "" {
		place.statusList = unique.Make(statusID).Value()
		p.byID[strings.Clone(taskID)] = place
	}
}

// BoardOfTask returns the board on which a task was last seen, or "". Another person may have seen it there,
// so this says only where to look with the caller's own credential.
func (s *Session) BoardOfTask(workspace, taskID string) string {
	return s.client.taskPlaces(workspace).of(taskID).boardID
}

// StatusListOfTask is like [Session.BoardOfTask], and returns the status in whose list the task was last seen.
func (s *Session) StatusListOfTask(workspace, taskID string) string {
	return s.client.taskPlaces(workspace).of(taskID).statusList
}

// TaskWithNumber is like [Session.BoardOfTask], and returns a task's id.
func (s *Session) TaskWithNumber(workspace, boardID string, number int) string {
	p := s.client.taskPlaces(workspace)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byNumber[taskNumber{boardID, number}]
}
