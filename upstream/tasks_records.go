package upstream

import (
	"context"
	"net/http"
)

const taskRecordLimit = 500

// TaskRecord is a task with all that tells whether and by whom it was made or changed.
type TaskRecord struct {
	TaskDetail
	// CreatorID may be empty.
	CreatorID string `json:"createdByUserId"`
}

// TaskRecords lists as many of a board's tasks as Coline will give. It uses the filter's status and
// assignee. mayBeCut means that more tasks may match.
func (s *Session) TaskRecords(ctx context.Context, workspace, boardID string, filter TaskFilter) (tasks []TaskRecord, mayBeCut bool, err error) {
	list := func(limit int) ([]TaskRecord, error) {
		data, err := fetch[struct {
			Tasks []TaskRecord `json:"tasks"`
		}](ctx, s, routeTasks.at(workspace, boardID).paged(Paging{Limit: limit}).
			where("statusId", filter.StatusID).where("assigneeUserId", filter.AssigneeID))
		return data.Tasks, err
	}
	if tasks, err = list(taskRecordLimit); HasStatus(err, http.StatusBadRequest) {
		tasks, err = list(0) // as in Tasks
	}
	for i := range tasks {
		tasks[i].foldFlatFields()
	}
	return tasks, looksLikeCap(len(tasks)), err
}

// TaskRecord reads one task.
func (s *Session) TaskRecord(ctx context.Context, workspace, boardID, taskID string) (TaskRecord, error) {
	data, err := fetch[struct {
		Task TaskRecord `json:"task"`
	}](ctx, s, routeTask.at(workspace, boardID, taskID))
	data.Task.foldFlatFields()
	return data.Task, err
}
