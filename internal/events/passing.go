package events

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// maxPassingBody is as much of a request or a reply as is looked at. A larger one gives a vaguer hint.
	maxPassingBody = 256 << 10
	// A watch that may have seen an edit waits editWait at most to learn whose it is, and asks each editPoll.
	editWait, editPoll = 2 * time.Second, 20 * time.Millisecond
	// passingTimeout bounds the work for one write, and maxPassing how many are worked on at once.
	passingTimeout = 10 * time.Second
	maxPassing     = 1024
	// writerLife is how long a credential is taken to be the same person's.
	writerLife = 10 * time.Minute
	maxWriters = 100_000
)

// passingWrite is one on its way through Coline's own host.
type passingWrite struct {
	upstream.Request
	id     string
	header http.Header
	body   prefix
	// watched means that it is an edit in a workspace that has subscribers.
	watched bool
	// These come with Coline's answer.
	outcome upstream.Outcome
	cookies http.Header
}

// ServePassing has next serve a request to Coline's own host. If that is a successful write to a message, a
// task or an event, it becomes a hint. The request and its reply are neither changed nor held up.
func (s *Service) ServePassing(w http.ResponseWriter, r *http.Request, next func(http.ResponseWriter, *http.Request) error) error {
	if r.Method == http.MethodGet || r.Method == http.MethodHead || upstream.IsGateways(r.Header) {
		return next(w, r)
	}
	request, matched := s.coline.MatchWrite(r.Method, r.URL.EscapedPath())
	if !matched || len(request.Changes(request.Answered(nil))) == 0 {
		return next(w, r)
	}
	write, reply := &passingWrite{Request: request, id: rand.Text(), header: r.Header.Clone()}, &passingReply{ResponseWriter: w}
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(r.Body, &write.body), r.Body}
	marked := s.inBackground(func(ctx context.Context) error { return s.markEdit(ctx, write, passingTimeout) })
	defer func() {
		write.outcome, write.cookies = reply.outcome(request), http.Header{"Set-Cookie": slices.Clone(w.Header()["Set-Cookie"])}
		s.inBackground(func(ctx context.Context) error {
			<-marked
			return s.followPassing(ctx, write)
		})
	}()
	return next(reply, r)
}

// inBackground leaves work undone if too much is under way. The channel is closed when the work is over.
func (s *Service) inBackground(work func(context.Context) error) <-chan struct{} {
	done := make(chan struct{})
	select {
	case s.passing <- struct{}{}:
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), passingTimeout)
			defer func() { cancel(); close(done); <-s.passing }()
			s.logLostHint(fanout.All(func() error { return work(ctx) }))
		}()
	default:
		close(done)
	}
	return done
}

// markEdit tells the watches for a while that an edit is on its way. It does nothing for any other write.
func (s *Service) markEdit(ctx context.Context, write *passingWrite, life time.Duration) error {
	edit, isEdit := write.edit()
	if !isEdit {
		return nil
	}
	workspaceID, err := s.state.WorkspaceID(ctx, edit.Workspace)
	if workspaceID == "" {
		return err
	}
	write.watched = true
	return s.state.MarkEdit(ctx, workspaceID, watch.SourceOfWrite(edit), write.id, life)
}

func (w *passingWrite) edit() (edit upstream.Write, isEdit bool) {
	if writes := w.Writes(); len(writes) == 1 {
		edit = writes[0]
	}
	return edit, edit.ItemID != ""
}

// followPassing announces a write that has been made. Coline says who made a message, a task or an event, but
// not who edited one. It is asked that only after it has taken the edit, and so within its own limits.
func (s *Service) followPassing(ctx context.Context, write *passingWrite) (err error) {
	write.Body = jsontext.Value(write.body.bytes())
	if write.watched {
		if write.outcome.Err == nil || mayHaveApplied(write.outcome) {
			err = s.notePassing(ctx, write)
		}
		err = errors.Join(err, s.markEdit(ctx, write, 0))
	}
	if write.outcome.Err == nil {
		// The writer's own watch reads too, so that the note cannot outlive the edit and hide a colleague's.
		s.announceWrite(ctx, write.Request, write.outcome, "")
	}
	return err
}

func (s *Service) notePassing(ctx context.Context, write *passingWrite) error {
	edit, _ := write.edit()
	note, err := s.noteFor(ctx, s.writerOf(ctx, write), edit)
	if note == nil || note.DescribeBlind(note.personID, edit) != nil {
		return err
	}
	note.Applied = write.outcome.Err == nil
	return s.state.SetNote(ctx, note.watchID, note.id, &note.Note)
}

// awaitPassing lets the edits that are on their way to a source be noted, since a watch may have seen one.
func (s *Service) awaitPassing(ctx context.Context, watchID string, source watch.Source) error {
	for giveUp := time.Now().Add(editWait); ; time.Sleep(editPoll) {
		if passing, err := s.state.HasEdits(ctx, watchID, source); !passing || time.Now().After(giveUp) {
			return err
		}
	}
}

// writerOf asks Coline whose credential a write carried. It is empty for one that is no person's.
func (s *Service) writerOf(ctx context.Context, write *passingWrite) string {
	coline, credential := s.coline.AsSenderOf(write.header, write.cookies)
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

// prefix keeps the start of what is written to it. A proxy may go on reading a request after it has answered.
type prefix struct {
	mu   sync.Mutex
	kept []byte
}

func (p *prefix) Write(part []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept = append(p.kept, part[:min(len(part), maxPassingBody-len(p.kept))]...)
	return len(part), nil
}

func (p *prefix) bytes() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.kept
}

// passingReply keeps the status and the start of what Coline answers.
type passingReply struct {
	http.ResponseWriter
	status int
	body   prefix
}

func (p *passingReply) WriteHeader(status int) {
	p.status = status
	p.ResponseWriter.WriteHeader(status)
}

func (p *passingReply) Write(part []byte) (int, error) {
	_, _ = p.body.Write(part) // it cannot fail
	return p.ResponseWriter.Write(part)
}

// Unwrap is for [http.ResponseController].
func (p *passingReply) Unwrap() http.ResponseWriter {
	return p.ResponseWriter
}

var errRefused = errors.New("the write was refused")

func (p *passingReply) outcome(write upstream.Request) upstream.Outcome {
	outcome := write.Answered(p.body.bytes())
	switch {
	case p.status == 0 && p.body.bytes() == nil, p.status >= http.StatusInternalServerError:
		outcome.Err = &upstream.Error{Route: write.Route, Fault: upstream.NoAnswer, MayHaveApplied: true}
	case p.status >= http.StatusMultipleChoices:
		outcome.Err = errRefused
	}
	return outcome
}
