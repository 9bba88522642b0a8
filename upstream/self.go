package upstream

import (
	"context"
	"net/http"
)

// OwnEmail returns the person's email address, from a recent answer if there is one. It may be empty.
func (s *Session) OwnEmail(ctx context.Context) (string, error) {
	own := directory(s, typedRequest[none, []string](routeUserInfo.at()))
	own.load = func(ctx context.Context) ([]string, error) {
		me, err := s.Profile(ctx)
		return []string{me.Email}, err
	}
	emails, err := own.Recent(ctx)
	if err != nil {
		return "", err
	}
	return emails[0], nil
}

// NotAMember is what Coline answers about a workspace that is not in the person's list.
func NotAMember() error {
	return &Error{Route: routeWorkspaces.Route, Fault: Refused, Status: http.StatusNotFound, Code: CodeWorkspaceNotFound, Message: "Workspace not found"}
}
