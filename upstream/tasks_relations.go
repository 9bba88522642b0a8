package upstream

import "context"

// TaskRelation links one task to another. Its type reads as "this task blocks the related one".
type TaskRelation struct {
	ID      string      `json:"id"`
	Type    string      `json:"type"`
	Related RelatedTask `json:"relatedTask"`
}

// RelatedTask is the far end of a relation.
type RelatedTask struct {
	ID          string `json:"id"`
	BoardID     string `json:"taskboardId"`
	Identifier  string `json:"identifier"`
	Title       string `json:"title"`
	IsCompleted bool   `json:"isCompleted"`
}

type relationsReply struct {
	Relations []TaskRelation `json:"relations"`
}

// TaskRelations lists a task's relations to the tasks that the person can see.
func (s *Session) TaskRelations(ctx context.Context, workspace, boardID, taskID string) ([]TaskRelation, error) {
	data, err := fetch(ctx, s, routeTaskRelations.at(workspace, boardID, taskID))
	return data.Relations, err
}

// NewTaskRelation links a task to another on any board of its workspace.
type NewTaskRelation struct {
	Type          string `json:"type"`
	RelatedTaskID string `json:"relatedTaskId"`
}

type relationReply struct {
	Relation TaskRelation `json:"relation"`
}

// AddTaskRelation links two tasks. Coline refuses if they already have a relation.
func (s *Session) AddTaskRelation(ctx context.Context, workspace, boardID, taskID string, relation NewTaskRelation) (TaskRelation, error) {
	data, err := fetch(ctx, s, routeAddTaskRelation.at(workspace, boardID, taskID).sending(relation))
	return data.Relation, err
}

// RemoveTaskRelation removes a relation from both of its tasks.
func (s *Session) RemoveTaskRelation(ctx context.Context, workspace, boardID, taskID, relationID string) error {
	return s.perform(ctx, routeRemoveTaskRelation.at(workspace, boardID, taskID).where("relationId", relationID))
}
