package sandbox

import (
	"strconv"
	"time"
)

// Coline describes a task in five forms. taskBasics is what they share.
type taskBasics struct {
	ID          string     `json:"id"`
	BoardID     string     `json:"taskboardId"`
	Title       string     `json:"title"`
	Description *string    `json:"description"`
	Priority    string     `json:"priority"`
	Labels      []string   `json:"labels"`
	DueDate     *time.Time `json:"dueDate"`
	CreatedAt   time.Time  `json:"createdAt"`
	UpdatedAt   time.Time  `json:"updatedAt"`
}

type nestedTask struct {
	taskBasics
	Number      int        `json:"taskNumber"`
	Identifier  *string    `json:"identifier"`
	Status      taskStatus `json:"status"`
	Assignees   []*person  `json:"assignees"`
	IsCompleted bool       `json:"isCompleted"`
	CompletedAt *time.Time `json:"completedAt"`
	CreatorID   string     `json:"createdByUserId"`
}

type taskExtras struct {
	DescriptionBlocks   []docNode `json:"descriptionBlocks"`
	SourceMessageID     *string   `json:"sourceMessageId"`
	ThreadRootMessageID *string   `json:"threadRootMessageId"`
}

type nestedTaskDetail struct {
	nestedTask
	taskExtras
	StatusID string `json:"statusId"`
}

type flatTaskDetail struct {
	flatTask
	taskExtras
}

type flatTask struct {
	taskBasics
	StatusID    string   `json:"statusId"`
	StatusName  string   `json:"statusName"`
	AssigneeIDs []string `json:"assigneeUserIds"`
	IsCompleted bool     `json:"isCompleted"`
}

type createdTask struct {
	taskBasics
	StatusID    string   `json:"statusId"`
	AssigneeIDs []string `json:"assigneeUserIds"`
	CreatorID   string   `json:"createdByUserId"`
}

func (t *task) basics() taskBasics {
	return taskBasics{t.id, t.board.ID, t.title, orNull(t.description), t.priority, t.labels, t.due, t.created, t.updated}
}

func (t *task) key() string {
	if t.board.Prefix == nil {
		return ""
	}
	return *t.board.Prefix + "-" + strconv.Itoa(t.number)
}

func (t *task) nested() nestedTask {
	return nestedTask{
		taskBasics: t.basics(), Number: t.number, Identifier: orNull(t.key()), Status: t.status.taskStatus,
		Assignees: t.assignees, IsCompleted: t.status.IsCompleted, CompletedAt: orNull(t.completed), CreatorID: t.creator.ID,
	}
}

func (t *task) flat() flatTask {
	return flatTask{t.basics(), t.status.ID, t.status.Name, transform(t.assignees, (*person).userID), t.status.IsCompleted}
}

func (t *task) asCreated() createdTask {
	basics := t.basics()
	basics.Description = new(t.description) // never null in this form
	return createdTask{basics, t.status.ID, transform(t.assignees, (*person).userID), t.creator.ID}
}
