package upstream

import (
	"context"
	"net/http"
	"time"
)

// Session calls Coline as one person. It is safe for concurrent use.
type Session struct {
	client     *Client
	personID   string
	credential Credential
	began      time.Time
	// browserOrigin is set when the credential is a browser's Cookie header. Coline takes such writes
	// only with the site's Origin.
	browserOrigin string
	observe       func(http.Header)
	record        func(route *Route, status int, body []byte)
	// otherProfile is set when user info is not known to take the credential.
	otherProfile func(*Session, context.Context) (Profile, error)
	// inner is the session that hook was added to, or nil.
	hook  Hook
	inner *Session
}

// As returns a session for the person with this Coline user id, under which their directories are
// cached. The id may be empty for a session that only asks who the person is.
func (c *Client) As(personID string, credential Credential) *Session {
	return &Session{client: c, personID: personID, credential: credential, began: time.Now()}
}

// Anonymous returns a session with no person and no credential.
func (c *Client) Anonymous() *Session {
	return &Session{client: c}
}

// Observing returns a session that shows each reply's headers to observe, possibly from several
// goroutines at once.
func (s *Session) Observing(observe func(http.Header)) *Session {
	observed := *s
	observed.observe = observe
	return &observed
}

// Recording returns a session that shows record each reply, possibly from several goroutines at once. It must
// not keep the bytes.
func (s *Session) Recording(record func(route *Route, status int, body []byte)) *Session {
	recorded := *s
	recorded.record = record
	return &recorded
}

// PersonID is the Coline user id of the person whom the session acts as.
func (s *Session) PersonID() string {
	return s.personID
}

func (s *Session) identify(token string) http.Header {
	if s.browserOrigin != "" {
		return http.Header{"Cookie": {token}, "Origin": {s.browserOrigin}}
	}
	return http.Header{"Authorization": {"Bearer " + token}}
}
