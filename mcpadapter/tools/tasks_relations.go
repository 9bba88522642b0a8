package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type taskRelation struct {
	RelationID  string      `json:"relation_id"`
	Type        string      `json:"type" jsonschema:"This task blocks, is blocked_by or relates_to the related one."`
	RelatedTask relatedTask `json:"related_task"`
}

type relatedTask struct {
	TaskID     string `json:"task_id"`
	BoardID    string `json:"board_id"`
	Identifier string `json:"identifier,omitzero"`
	Title      string `json:"title"`
	Completed  bool   `json:"completed,omitzero"`
	URL        string `json:"url"`
}

func (on onTask) relation(call *toolkit.Call, r upstream.TaskRelation) taskRelation {
	t := r.Related
	return taskRelation{r.ID, r.Type, relatedTask{
		TaskID: t.ID, BoardID: t.BoardID, Identifier: t.Identifier, Title: t.Title, Completed: t.IsCompleted,
		URL: call.Coline.Link(upstream.TaskLink, on.Workspace, t.BoardID, t.ID),
	}}
}

func (on onTask) link(call *toolkit.Call) string {
	return call.Coline.Link(upstream.TaskLink, on.Workspace, on.BoardID, on.TaskID)
}

type taskRelationList struct {
	Relations []taskRelation `json:"relations"`
	URL       string         `json:"url"`
}

var listTaskRelations = toolkit.Define(toolkit.Spec{
	Name:        "list_task_relations",
	Title:       "List task relations",
	Description: "A task's dependencies: what is blocking it, what it blocks, and other linked tasks. Tasks that the person cannot see are left out.",
	Scope:       scope.TaskboardsRead,
	Hints:       toolkit.Reads,
	Calls:       1,
	Assumed:     true,
}, func(ctx context.Context, call *toolkit.Call, in onTask) (taskRelationList, error) {
	relations, err := call.Coline.TaskRelations(ctx, in.Workspace, in.BoardID, in.TaskID)
	return taskRelationList{convert(relations, func(r upstream.TaskRelation) taskRelation { return in.relation(call, r) }), in.link(call)}, err
})

type addTaskRelationInput struct {
	onTask
	Type          string `json:"type" enum:"blocks,blocked_by,relates_to" jsonschema:"Read as: task_id blocks related_task_id."`
	RelatedTaskID string `json:"related_task_id" jsonschema:"Another task's task_id, on any board; not a key like COL-42."`
}

type addedTaskRelation struct {
	taskRelation
	URL string `json:"url"`
}

var addTaskRelation = toolkit.Define(toolkit.Spec{
	Name:  "add_task_relation",
	Title: "Link tasks",
	Description: "Link two tasks: mark one as blocking, blocked by (it depends on) or related to the other. " +
		"Two tasks have one relation at most; to change it, remove it first.",
	Scope:   scope.TaskboardsWrite,
	Hints:   toolkit.Hints{Idempotent: true},
	Calls:   1,
	Assumed: true,
}, func(ctx context.Context, call *toolkit.Call, in addTaskRelationInput) (addedTaskRelation, error) {
	relation, err := call.Coline.AddTaskRelation(ctx, in.Workspace, in.BoardID, in.TaskID,
		upstream.NewTaskRelation{Type: in.Type, RelatedTaskID: in.RelatedTaskID})
	return addedTaskRelation{in.relation(call, relation), in.link(call)}, err
})

type removeTaskRelationInput struct {
	onTask
	RelationID string `json:"relation_id" jsonschema:"From list_task_relations."`
}

type removedTaskRelation struct {
	RelationID string `json:"relation_id"`
	Removed    bool   `json:"removed"`
	URL        string `json:"url"`
}

var removeTaskRelation = toolkit.Define(toolkit.Spec{
	Name:        "remove_task_relation",
	Title:       "Unlink tasks",
	Description: "Remove the link or dependency between two tasks, to unblock one. Both tasks stay.",
	Scope:       scope.TaskboardsWrite,
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       1,
	Assumed:     true,
}, func(ctx context.Context, call *toolkit.Call, in removeTaskRelationInput) (removedTaskRelation, error) {
	err := call.Coline.RemoveTaskRelation(ctx, in.Workspace, in.BoardID, in.TaskID, in.RelationID)
	return removedTaskRelation{RelationID: in.RelationID, Removed: true, URL: in.link(call)}, err
})
