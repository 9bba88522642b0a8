package events

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// maxPassingBody is as much of a request or a reply as is looked at. A larger one gives a vaguer hint.
	maxPassingBody = 256 << 10
	// An edit waits noteWait at most for its note, which a watch must find if it sees the edit.
	noteWait = 250 * time.Millisecond
	// passingTimeout bounds the work for one write, and maxPassing how many are worked on at once.
	passingTimeout = 10 * time.Second
	maxPassing     = 1024
	// writerLife is how long a credential is taken to be the same person's.
	writerLife = 10 * time.Minute
	maxWriters = 100_000
)

// ServePassing has next serve a request to Coline's own host. If that is a successful write to a message, a
// task or an event, it becomes a hint. The request and its reply are left as they are.
func (s *Service) ServePassing(w http.ResponseWriter, r *http.Request, next func(http.ResponseWriter, *http.Request) error) error {
	if r.Method == http.MethodGet || r.Method == http.MethodHead || upstream.IsGateways(r.Header) {
		return next(w, r)
	}
	write, matched := s.coline.MatchWrite(r.Method, r.URL.EscapedPath())
	if !matched || len(write.Changes(write.Answered(nil))) == 0 {
		return next(w, r)
	}
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxPassingBody)) // the rest of the body gives the error again
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), r.Body), r.Body}
	write.Body = jsontext.Value(body)

	noted, answered := make(chan struct{}), make(chan upstream.Outcome, 1)
	select {
	case s.passing <- struct{}{}:
		header := r.Header.Clone()
		go func() {
			defer func() { <-s.passing }()
			_, err := fanout.Guarded(func() (struct{}, error) { return struct{}{}, s.followPassing(write, header, noted, answered) })
			s.logLostHint(err)
		}()
	default:
		return next(w, r)
	}
	select {
	case <-noted:
	case <-time.After(noteWait):
	}

	reply := &passingReply{ResponseWriter: w}
	defer func() { answered <- reply.outcome(write) }()
	return next(reply, r)
}

// followPassing notes a person's edit before it is sent, and announces the write once it has been made.
func (s *Service) followPassing(write upstream.Request, header http.Header, noted chan<- struct{}, answered <-chan upstream.Outcome) error {
	notes, err := s.notePassing(write, header)
	close(noted)
	outcome := <-answered
	ctx, cancel := context.WithTimeout(context.Background(), passingTimeout)
	defer cancel()
	s.settleNotes(ctx, notes, outcome)
	if outcome.Err == nil {
		// The writer's own watch reads too, so that the note cannot outlive the edit and hide a colleague's.
		s.announceWrite(ctx, write, outcome, "")
	}
	return err
}

// notePassing is only for edits: Coline itself says who made a message, a task or an event.
func (s *Service) notePassing(request upstream.Request, header http.Header) ([]*pendingNote, error) {
	writes := request.Writes()
	if len(writes) != 1 || writes[0].ItemID == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), passingTimeout)
	defer cancel()
	if workspaceID, err := s.state.WorkspaceID(ctx, request.Workspace()); workspaceID == "" {
		return nil, err
	}
	note, err := s.noteFor(ctx, s.writerOf(ctx, header), writes[0])
	if note == nil || note.DescribeBlind(note.personID, writes[0]) != nil {
		return nil, err
	}
	return []*pendingNote{note}, s.state.SetNote(ctx, note.watchID, note.id, &note.Note)
}

// writerOf asks Coline whose credential a request carries. It is empty for one that is no person's.
func (s *Service) writerOf(ctx context.Context, header http.Header) string {
	coline, credential := s.coline.AsSenderOf(header)
	if coline == nil {
		return ""
	}
	digest := secret.Digest(credential)
	if id, known := s.writers.Get(digest); known {
		return id
	}
	me, err := coline.Profile(ctx)
	if err == nil || upstream.HasStatus(err, http.StatusForbidden) {
		s.writers.Set(digest, me.ID, 0, writerLife)
	}
	return me.ID
}

// Close waits for the work on writes that have passed.
func (s *Service) Close() {
	for range maxPassing {
		s.passing <- struct{}{}
	}
	s.writers.Close()
}

// passingReply keeps the status and the start of what Coline answers.
type passingReply struct {
	http.ResponseWriter
	status int
	body   []byte
}

func (p *passingReply) WriteHeader(status int) {
	p.status = status
	p.ResponseWriter.WriteHeader(status)
}

func (p *passingReply) Write(part []byte) (int, error) {
	p.body = append(p.body, part[:min(len(part), maxPassingBody-len(p.body))]...)
	return p.ResponseWriter.Write(part)
}

// Unwrap is for [http.ResponseController].
func (p *passingReply) Unwrap() http.ResponseWriter {
	return p.ResponseWriter
}

var errRefused = errors.New("the write was refused")

func (p *passingReply) outcome(write upstream.Request) upstream.Outcome {
	outcome := write.Answered(p.body)
	switch {
	case p.status == 0 && p.body == nil, p.status >= http.StatusInternalServerError:
		outcome.Err = &upstream.Error{Route: write.Route, Fault: upstream.NoAnswer, MayHaveApplied: true}
	case p.status >= http.StatusMultipleChoices:
		outcome.Err = errRefused
	}
	return outcome
}
