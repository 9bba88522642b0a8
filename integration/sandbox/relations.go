package sandbox

import (
	"cmp"
	"maps"
	"slices"
)

// relationInverses gives each type of relation as the other task sees it.
var relationInverses = map[string]string{"blocks": "blocked_by", "blocked_by": "blocks", "relates_to": "relates_to"}

// relation is one task's half of a link. The other task holds the inverse, under the same id.
type relation struct {
	id, kind string
	other    *task
}

type relationView struct {
	ID   string      `json:"id"`
	Type string      `json:"type"`
	Task relatedTask `json:"relatedTask"`
}

type relatedTask struct {
	ID          string  `json:"id"`
	BoardID     string  `json:"taskboardId"`
	Identifier  *string `json:"identifier"`
	Title       string  `json:"title"`
	IsCompleted bool    `json:"isCompleted"`
}

func (r *relation) view() relationView {
	t := r.other.nested()
	return relationView{r.id, r.kind, relatedTask{t.ID, t.BoardID, t.Identifier, t.Title, t.IsCompleted}}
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
	return named[[]relationView]{"relations": transform(c.visibleRelations(t), (*relation).view)}, nil
}

func (c *call) addRelation() (any, error) {
	var in struct {
		Type    string `json:"type"`
		OtherID string `json:"relatedTaskId"`
	}
	t, err := c.task()
	if err = cmp.Or(err, c.decode(&in), oneOf("type", in.Type, slices.Sorted(maps.Keys(relationInverses))...)); err != nil {
		return nil, err
	}
	other := taskByID(c.visibleTasks(), in.OtherID)
	if other == nil || other == t {
		return nil, invalid("relatedTaskId", "not another task of this workspace")
	}
	if slices.ContainsFunc(t.relations, func(r *relation) bool { return r.other == other }) {
		return nil, conflict("CONFLICT", "These tasks are already related.")
	}
	r := &relation{c.server.newID("rel"), in.Type, other}
	t.relations = append(t.relations, r)
	other.relations = append(other.relations, &relation{r.id, relationInverses[r.kind], t})
	return created{named[relationView]{"relation": r.view()}}, nil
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
