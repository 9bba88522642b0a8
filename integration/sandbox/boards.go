package sandbox

import "time"

type board struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	DriveID     string    `json:"driveId"`
	Statuses    []*status `json:"statuses"`
	Color       *string   `json:"color"`
	Prefix      *string   `json:"identifierPrefix"`
	Description *string   `json:"description"`
	DefaultView *string   `json:"defaultView"`
	CreatedAt   time.Time `json:"createdAt"`
	UpdatedAt   time.Time `json:"updatedAt"`

	audience   audience
	tasks      []*task // oldest first
	lastNumber int
}

// taskStatus is the part of a status that a task repeats.
type taskStatus struct {
	ID          string `json:"id"`
	Key         string `json:"key"`
	Name        string `json:"name"`
	Color       string `json:"color"`
	IsCompleted bool   `json:"isCompleted"`
}

type status struct {
	taskStatus
	IsDefault bool `json:"isDefault"`
	SortOrder int  `json:"sortOrder"`
}

func (w *workspace) boardsFor(p *person) []*board {
	return filter(w.boards, func(b *board) bool { return b.audience.includes(p) })
}

func (c *call) visibleBoards() []*board { return c.workspace.boardsFor(c.person) }

func (c *call) listBoards() (any, error) {
	return named[[]*board]{"taskboards": c.visibleBoards()}, nil
}

func (c *call) board() (*board, error) {
	id := c.PathValue("board")
	b := find(c.workspace.boards, func(b *board) bool { return b.ID == id })
	switch {
	case b != nil && b.audience.includes(c.person):
		return b, nil
	case b != nil && c.unkind():
		return nil, notAllowed("You cannot see this taskboard.")
	}
	return nil, notFound("TASKBOARD_NOT_FOUND", "Taskboard")
}
