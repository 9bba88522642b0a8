package upstream

import "context"

// Coline publishes the path of relations but not their fields. The names here are those of its hosted MCP tools.

// The kinds of relation, each read as "the first task blocks the second".
const (
	RelationBlocks    = "blocks"
	RelationRelated   = "related"
	RelationDuplicate = "duplicate"
)

// RelatedTask is the far end of a relation. A parent or subtask has no RelationID.
type RelatedTask struct {
	RelationID  string `json:"relationId" coline:"optional"`
	ID          string `json:"id"`
	BoardID     string `json:"taskboardId"`
	Identifier  string `json:"identifier"`
	Title       string `json:"title"`
	IsCompleted bool   `json:"isCompleted"`
}

// TaskRelations are the tasks that one is linked to, as far as the person can see them.
type TaskRelations struct {
	Blockers     []RelatedTask `json:"blockers"`
	Blocking     []RelatedTask `json:"blocking"`
	Related      []RelatedTask `json:"related"`
	DuplicateOf  []RelatedTask `json:"duplicateOf"`
	DuplicatedBy []RelatedTask `json:"duplicatedBy"`
	Parent       *RelatedTask  `json:"parent" coline:"optional"`
	Subtasks     []RelatedTask `json:"subtasks" coline:"optional"`
}

// TaskRelations lists a task's relations.
func (s *Session) TaskRelations(ctx context.Context, workspace, boardID, taskID string) (TaskRelations, error) {
	return fetch(ctx, s, routeTaskRelations.at(workspace, boardID, taskID))
}

// NewTaskRelation links two tasks on any boards of a workspace.
type NewTaskRelation struct {
	FromID string `json:"fromTaskId"`
	ToID   string `json:"toTaskId"`
	Kind   string `json:"kind"`
}

type addedRelation struct {
	ID string `json:"id"`
}

// AddTaskRelation links a task, which is either end of the relation, and returns the relation's id.
func (s *Session) AddTaskRelation(ctx context.Context, workspace, boardID, taskID string, relation NewTaskRelation) (string, error) {
	added, err := fetch(ctx, s, routeAddTaskRelation.at(workspace, boardID, taskID).sending(relation))
	return added.ID, err
}

// RemoveTaskRelation removes a relation from both of its tasks.
func (s *Session) RemoveTaskRelation(ctx context.Context, workspace, boardID, taskID, relationID string) error {
	return s.perform(ctx, routeRemoveTaskRelation.at(workspace, boardID, taskID).where("relationId", relationID))
}
