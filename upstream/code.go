package upstream

import "context"

// CodeSession is a coding agent's work on one task.
type CodeSession struct {
	ID               string `json:"id"`
	RepositoryID     string `json:"repositoryId"`
	Task             string `json:"task"`
	State            string `json:"state"`
	StatusLine       string `json:"statusLine"`
	ChangeRequestURL string `json:"changeRequestUrl"`
	CreatedAt        string `json:"createdAt"`
}

// HasEnded reports whether the session is in a state that is known to be final.
func (c CodeSession) HasEnded() bool {
	return c.State == "completed" || c.State == "failed" || c.State == "stopped"
}

// CodeSessions lists the sessions that the person started, newest first.
func (s *Session) CodeSessions(ctx context.Context, workspace string, paging Paging) (Listing[CodeSession], error) {
	return fetchPage(ctx, s, routeCodeSessions.at(workspace), paging)
}

// CodeSession reads one session.
func (s *Session) CodeSession(ctx context.Context, workspace, sessionID string) (CodeSession, error) {
	return fetch(ctx, s, routeCodeSession.at(workspace, sessionID))
}

type newCodeSessionBody struct {
	RepositoryID string `json:"repositoryId"`
	Task         string `json:"task"`
}

// StartCodeSession queues a session, and does not wait for its work.
func (s *Session) StartCodeSession(ctx context.Context, workspace, repositoryID, task string) (CodeSession, error) {
	return fetch(ctx, s, routeStartCodeSession.at(workspace).sending(newCodeSessionBody{repositoryID, task}))
}

// StopCodeSession ends a session. One that has already ended stays as it is.
func (s *Session) StopCodeSession(ctx context.Context, workspace, sessionID string) (CodeSession, error) {
	return fetch(ctx, s, routeStopCodeSession.at(workspace, sessionID))
}
