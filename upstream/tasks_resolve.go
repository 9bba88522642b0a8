package upstream

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// maxResolved is the limit of Coline's hosted find_task, from which this route's fields are guessed.
	maxResolved = 10
	// wrongGuessLife is how long the route is left alone after it has refused those fields. Each try costs a write.
	wrongGuessLife = time.Hour
)

type resolveBody struct {
	Reference string `json:"reference"`
	Limit     int    `json:"limit"`
}

type resolvedTask struct {
	ID         string `json:"id"`
	TaskID     string `json:"taskId" coline:"optional"`
	BoardID    string `json:"taskboardId"`
	Identifier string `json:"identifier" coline:"optional"`
}

// PlaceTasks asks Coline on which boards the tasks with some title words are, for [Session.BoardOfTask].
// A failure only leaves them unknown.
func (s *Session) PlaceTasks(ctx context.Context, workspace, words string) {
	guessedWrong := remembered[atomic.Bool](s.client, directoryKey{route: routeResolveTasks.Route}, wrongGuessLife)
	if guessedWrong.Load() {
		return
	}
	matches, err := fetch(ctx, s, routeResolveTasks.at(workspace).sending(resolveBody{words, maxResolved}))
	if failure, ok := errors.AsType[*Error](err); ok && !LeftWorkspace(err) &&
		(failure.Fault == NotServed || failure.Fault == Unreadable || failure.Status == http.StatusBadRequest || failure.Status == http.StatusNotFound) {
		guessedWrong.Store(true)
	}
	for _, match := range matches {
		if id := cmp.Or(match.TaskID, match.ID); id != "" && match.BoardID != "" {
			task := Task{ID: id, Identifier: match.Identifier}
			task.foldFlatFields()
			notePlaces(s.client, workspace, match.BoardID, nil, []Task{task}, func(t *Task) *Task { return t })
		}
	}
}
