package sandbox

import "fmt"

// AddStatuses gives a board further statuses, as Coline's own interface can, and returns their ids. It
// panics if there is no such board.
func (s *Server) AddStatuses(boardID string, count int) (ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := find(gather(s.workspaces, func(w *workspace) []*board { return w.boards }), func(b *board) bool { return b.ID == boardID })
	for range count {
		n := len(b.Statuses)
		stage := taskStatus{ID: s.newID("sts"), Key: fmt.Sprint("stage_", n), Name: fmt.Sprint("Stage ", n), Color: "gray"}
		b.Statuses, ids = append(b.Statuses, &status{taskStatus: stage, SortOrder: n}), append(ids, stage.ID)
	}
	return ids
}
