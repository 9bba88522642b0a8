package tools

import (
	"cmp"
	"context"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type taskRelation struct {
	RelationID  string      `json:"relation_id,omitzero" jsonschema:"Not set for a parent or subtask."`
	Type        string      `json:"type" jsonschema:"Read as: this task blocks, is blocked_by, relates_to, is a duplicate_of, is duplicated_by, is a subtask_of or is the parent_of the related one."`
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

func asRelation(call *toolkit.Call, workspace, relationType string, t upstream.RelatedTask) taskRelation {
	return taskRelation{t.RelationID, relationType, relatedTask{
		TaskID: t.ID, BoardID: t.BoardID, Identifier: t.Identifier, Title: t.Title, Completed: t.IsCompleted,
		URL: call.Coline.Link(upstream.TaskLink, workspace, t.BoardID, t.ID),
	}}
}

type taskRelationList struct {
	Relations []taskRelation `json:"relations"`
	URL       string         `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "list_task_relations",
	Description: "A task's dependencies: what is blocking it, what it blocks, its parent, subtasks and duplicates, and other linked tasks. Tasks that the person cannot see are left out.",
	Calls:       1,
	Examples: []string{
		"what is blocking this task", "show a ticket's dependencies", "which issues are linked to this one", "list the subtasks",
		"what does ENG-12 depend on", "is this bug a duplicate of another", "what is the parent task", "show the blockers",
		"what is holding this up", "related tickets", "what is stopping ENG-12", "child tasks and prerequisites",
		"what has to be done before this can start",
	},
}, func(ctx context.Context, call *toolkit.Call, in onTask) (taskRelationList, error) {
	return withTask(ctx, call, in, func(t foundTask) (taskRelationList, error) {
		groups, err := call.Coline.TaskRelations(ctx, t.workspace, t.board.ID, t.ID)
		list := taskRelationList{[]taskRelation{}, t.link(call)}
		add := func(relationType string, tasks ...upstream.RelatedTask) {
			for _, related := range tasks {
				list.Relations = append(list.Relations, asRelation(call, t.workspace, relationType, related))
			}
		}
		if groups.Parent != nil {
			add("subtask_of", *groups.Parent)
		}
		add("parent_of", groups.Subtasks...)
		add("blocked_by", groups.Blockers...)
		add("blocks", groups.Blocking...)
		add("relates_to", groups.Related...)
		add("duplicate_of", groups.DuplicateOf...)
		add("duplicated_by", groups.DuplicatedBy...)
		return list, err
	})
})

type addTaskRelationInput struct {
	onTask
	Type          string `json:"type,omitzero" enum:"blocks,blocked_by,relates_to,related,duplicate_of,duplicate,duplicated_by" jsonschema:"Read as: task_id blocks related_task_id, which is the default."`
	RelatedTaskID string `json:"related_task_id" jsonschema:"Key, id or link of a task on any board."`
}

// relationTypes gives each type as Coline has it. related and duplicate are its own names.
var relationTypes = map[string]struct {
	name, kind string
	reversed   bool
}{
	"blocks":        {"blocks", upstream.RelationBlocks, false},
	"blocked_by":    {"blocked_by", upstream.RelationBlocks, true},
	"relates_to":    {"relates_to", upstream.RelationRelated, false},
	"related":       {"relates_to", upstream.RelationRelated, false},
	"duplicate_of":  {"duplicate_of", upstream.RelationDuplicate, false},
	"duplicate":     {"duplicate_of", upstream.RelationDuplicate, false},
	"duplicated_by": {"duplicated_by", upstream.RelationDuplicate, true},
}

type addedTaskRelation struct {
	taskRelation
	URL string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:  "add_task_relation",
	Title: "Link tasks",
	Description: "Link two tasks: mark one as blocking, blocked by (it depends on), related to or a duplicate of the other. " +
		"To change a relation, remove it first.",
	Hints: toolkit.Hints{Idempotent: true},
	Calls: 2,
	Examples: []string{
		"link two tasks", "this ticket blocks that one", "add a dependency between issues", "mark a bug as a duplicate of another",
		"make ENG-12 depend on ENG-9", "relate these tickets", "connect two cards", "record that a task cannot start until another is finished",
		"set a blocker",
	},
}, func(ctx context.Context, call *toolkit.Call, in addTaskRelationInput) (addedTaskRelation, error) {
	found, err := findTasks(ctx, call, in.Workspace, "related_task_id", "", in.RelatedTaskID)
	if err != nil {
		return addedTaskRelation{}, err
	}
	other, asked := found[0], relationTypes[cmp.Or(in.Type, "blocks")]
	return withTask(ctx, call, in.onTask, func(t foundTask) (addedTaskRelation, error) {
		relation := upstream.NewTaskRelation{FromID: t.ID, ToID: other.ID, Kind: asked.kind}
		if asked.reversed {
			relation.FromID, relation.ToID = other.ID, t.ID
		}
		id, err := call.Coline.AddTaskRelation(ctx, t.workspace, t.board.ID, t.ID, relation)
		return addedTaskRelation{asRelation(call, t.workspace, asked.name, upstream.RelatedTask{
			RelationID: id, ID: other.ID, BoardID: other.board.ID, Identifier: other.Identifier, Title: other.Title, IsCompleted: other.IsCompleted,
		}), t.link(call)}, err
	})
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

var _ = define(toolkit.Spec{
	Name:        "remove_task_relation",
	Title:       "Unlink tasks",
	Description: "Remove the link or dependency between two tasks, to unblock one. Both tasks stay.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       1,
	Examples: []string{
		"unlink two tasks", "remove a dependency", "this ticket is no longer blocked by that one", "unblock a task",
		"delete the link between issues", "clear the blocker", "disconnect related tickets", "it is not a duplicate anymore",
	},
}, func(ctx context.Context, call *toolkit.Call, in removeTaskRelationInput) (removedTaskRelation, error) {
	return withTask(ctx, call, in.onTask, func(t foundTask) (removedTaskRelation, error) {
		err := call.Coline.RemoveTaskRelation(ctx, t.workspace, t.board.ID, t.ID, in.RelationID)
		return removedTaskRelation{RelationID: in.RelationID, Removed: true, URL: t.link(call)}, err
	})
})
