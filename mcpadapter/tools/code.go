package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type onCodeSession struct {
	toolkit.InWorkspace
	SessionID string `json:"session_id" jsonschema:"From start_code_session or list_code_sessions."`
}

func (on *onCodeSession) resolve(ctx context.Context, call *toolkit.Call) (err error) {
	on.SessionID, err = itemID(ctx, call, "session_id", on.SessionID, on.Workspace, codeSessionItem)
	return err
}

type codeSession struct {
	SessionID        string `json:"session_id"`
	RepositoryID     string `json:"repository_id"`
	Task             string `json:"task"`
	State            string `json:"state" jsonschema:"queued, running, completed, failed or stopped."`
	Ended            bool   `json:"ended" jsonschema:"If false, ask get_code_session again later."`
	StatusLine       string `json:"status_line,omitzero"`
	ChangeRequestURL string `json:"change_request_url,omitzero" jsonschema:"Set once there is a change to review."`
	CreatedAt        string `json:"created_at,omitzero"`
	URL              string `json:"url"`
}

func asCodeSession(call *toolkit.Call, workspace string, s upstream.CodeSession) codeSession {
	return codeSession{
		SessionID: s.ID, RepositoryID: s.RepositoryID, Task: s.Task, State: s.State, Ended: s.HasEnded(),
		StatusLine: s.StatusLine, ChangeRequestURL: call.Coline.Absolute(s.ChangeRequestURL), CreatedAt: s.CreatedAt,
		URL: call.Coline.Link(upstream.CodeSessionLink, workspace, s.ID),
	}
}

type startCodeSessionInput struct {
	toolkit.InWorkspace
	RepositoryID string `json:"repository_id" jsonschema:"From list_repositories or search_code."`
	Task         string `json:"task" max:"50000" jsonschema:"What to do, in plain words."`
	repeatable
}

type startedCodeSession struct {
	codeSession
	repeated
}

var _ = define(toolkit.Spec{
	Name:  "start_code_session",
	Title: "Start Code session",
	Description: "Have Coline's coding agent fix a bug, build a feature or make another change in a repository. " +
		"Returns at once, before the work is done: poll with get_code_session.",
	Calls: 1,
	Examples: []string{
		"have the coding agent implement a feature", "start a code session", "ask the AI to fix failing tests",
		"open a pull request for this change", "kick off a refactor in the repo", "delegate this bug to the agent",
		"write code for this ticket", "launch a background coding job", "get the bot to make a PR",
	},
}, func(ctx context.Context, call *toolkit.Call, in startCodeSessionInput) (startedCodeSession, error) {
	repositoryID, err := itemID(ctx, call, "repository_id", in.RepositoryID, in.Workspace, repositoryItem)
	if err != nil {
		return startedCodeSession{}, err
	}
	var session upstream.CodeSession
	repeat, err := in.createOnce(ctx, call, "Code session", in, func(ctx context.Context) (_ string, err error) {
		session, err = call.Coline.StartCodeSession(ctx, in.Workspace, repositoryID, in.Task)
		return session.ID, err
	}, func(id string) (err error) {
		session, err = call.Coline.CodeSession(ctx, in.Workspace, id)
		return err
	})
	return startedCodeSession{asCodeSession(call, in.Workspace, session), repeat}, err
})

var _ = define(toolkit.Spec{
	Name:        "get_code_session",
	Title:       "Get Code session",
	Description: "Check the status and progress of a coding agent's session: whether it is still running or has finished, and its change request (pull request) to review.",
	Calls:       1,
	Examples: []string{
		"is the coding agent done", "check on a code session", "how is the agent's run going", "get the pull request that it opened",
		"show the progress of a coding job", "did the agent finish or fail", "is the PR ready", "poll the session's status",
	},
}, func(ctx context.Context, call *toolkit.Call, in onCodeSession) (codeSession, error) {
	session, err := call.Coline.CodeSession(ctx, in.Workspace, in.SessionID)
	return asCodeSession(call, in.Workspace, session), err
})

type listCodeSessionsInput struct {
	toolkit.InWorkspace
	pagedInput
}

type codeSessionList struct {
	Sessions []codeSession `json:"sessions"`
	listEnd
}

var _ = define(toolkit.Spec{
	Name:        "list_code_sessions",
	Title:       "List Code sessions",
	Description: "The coding agent sessions that the person started, running or past, newest first, each with the start of its task.",
	Calls:       1,
	Examples: []string{
		"show my code sessions", "which coding agents are running", "history of past agent runs", "list recent coding jobs",
		"what have I asked the agent to do", "all active sessions",
	},
}, func(ctx context.Context, call *toolkit.Call, in listCodeSessionsInput) (codeSessionList, error) {
	found, err := call.Coline.CodeSessions(ctx, in.Workspace, in.paging())
	return codeSessionList{convert(found.Items, func(s upstream.CodeSession) codeSession {
		s.Task = excerpt(s.Task)
		return asCodeSession(call, in.Workspace, s)
	}), endOf(found)}, err
})

var _ = define(toolkit.Spec{
	Name:        "stop_code_session",
	Title:       "Stop Code session",
	Description: "Stop, cancel or abort a coding agent's session. One that has already ended stays as it is; state says which happened.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       1,
	Examples: []string{
		"stop the coding agent", "abort a code session", "kill that run", "cancel a coding job", "halt the agent's work",
		"terminate the session", "interrupt the bot", "end the session, the agent should stop working",
	},
}, func(ctx context.Context, call *toolkit.Call, in onCodeSession) (codeSession, error) {
	session, err := call.Coline.StopCodeSession(ctx, in.Workspace, in.SessionID)
	return asCodeSession(call, in.Workspace, session), err
})
