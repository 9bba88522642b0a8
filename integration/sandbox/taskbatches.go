package sandbox

import (
	"cmp"
	"slices"
)

// createTasks creates all of the tasks or none.
func (c *call) createTasks() (any, error) {
	var in struct {
		Tasks []taskInput `json:"tasks"`
	}
	b, err := c.board()
	if err = cmp.Or(err, c.decode(&in), checkBatch("tasks", len(in.Tasks))); err != nil {
		return nil, err
	}
	tasks, err := c.addTasks(b, in.Tasks...)
	return created{named[[]flatTask]{"tasks": transform(tasks, (*task).flat)}}, err
}

// deleteTasks deletes all of the tasks or none.
func (c *call) deleteTasks() (any, error) {
	var in struct {
		IDs []string `json:"taskIds"`
	}
	b, err := c.board()
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	if in.IDs == nil {
		return nil, invalid("taskIds", "required")
	}
	if slices.ContainsFunc(in.IDs, func(id string) bool { return taskByID(b.tasks, id) == nil }) {
		return nil, errTaskNotFound
	}
	for _, t := range filter(b.tasks, func(t *task) bool { return slices.Contains(in.IDs, t.id) }) {
		c.removeTask(t)
	}
	return acknowledged, nil
}
