package sandbox

import (
	"cmp"
	"slices"
)

// relationGroups names, for each kind, the group that the relation is in at its first and at its second task.
var relationGroups = map[string][2]string{
	"blocks": {"blocking", "blockers"}, "related": {"related", "related"}, "duplicate": {"duplicateOf", "duplicatedBy"},
}

// relation is one task's half of a link. The other task holds the inverse, under the same id.
type relation struct {
	id, group string
	other     *task
}

type relatedTask struct {
	RelationID  string  `json:"relationId"`
	ID          string  `json:"id"`
	BoardID     string  `json:"taskboardId"`
	Identifier  *string `json:"identifier"`
	Title       string  `json:"title"`
	IsCompleted bool    `json:"isCompleted"`
}

func (r *relation) view() relatedTask {
	t := r.other.nested()
	return relatedTask{r.id, t.ID, t.BoardID, t.Identifier, t.Title, t.IsCompleted}
}

// visibleRelations leaves out those whose other task is hidden or deleted.
func (c *call) visibleRelations(t *task) []*relation {
	tasks := c.visibleTasks()
	return filter(t.relations, func(r *relation) bool { return slices.Contains(tasks, r.other) })
}

func (c *call) listRelations() (any, error) {
	t, err := c.task()
	if err != nil {
		return nil, err
	}
	relations, groups := c.visibleRelations(t), named[any]{"parent": nil}
	for _, group := range []string{"subtasks", "blockers", "blocking", "related", "duplicateOf", "duplicatedBy"} {
		groups[group] = transform(filter(relations, func(r *relation) bool { return r.group == group }), (*relation).view)
	}
	return groups, nil
}

func (c *call) addRelation() (any, error) {
	in := struct {
		FromID string `json:"fromTaskId"`
		ToID   string `json:"toTaskId"`
		Kind   string `json:"kind"`
	}{Kind: "blocks"}
	t, err := c.task()
	if err = cmp.Or(err, c.decode(&in), oneOf("kind", in.Kind, "blocks", "related", "duplicate")); err != nil {
		return nil, err
	}
	from, to := taskByID(c.visibleTasks(), in.FromID), taskByID(c.visibleTasks(), in.ToID)
	if from == nil || to == nil || from == to || from != t && to != t {
		return nil, invalid("toTaskId", "the ends must be this task and another of this workspace")
	}
	if slices.ContainsFunc(from.relations, func(r *relation) bool { return r.other == to }) {
		return nil, conflict("CONFLICT", "These tasks are already related.")
	}
	id, groups := c.server.newID("rel"), relationGroups[in.Kind]
	from.relations = append(from.relations, &relation{id, groups[0], to})
	to.relations = append(to.relations, &relation{id, groups[1], from})
	return created{named[named[string]]{"relation": {"id": id}}}, nil
}

func (c *call) removeRelation() (any, error) {
	id := c.query.Get("relationId")
	t, err := c.task()
	if err = cmp.Or(err, required("relationId", id)); err != nil {
		return nil, err
	}
	hasID := func(r *relation) bool { return r.id == id }
	r := find(c.visibleRelations(t), hasID)
	if r == nil {
		return nil, missing("Relation")
	}
	t.relations, r.other.relations = slices.DeleteFunc(t.relations, hasID), slices.DeleteFunc(r.other.relations, hasID)
	return acknowledged, nil
}
