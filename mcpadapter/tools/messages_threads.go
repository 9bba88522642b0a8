package tools

import (
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// A conversation's list has no replies and no reply counts, so each thread costs a read.
const (
	// maxThreadGuesses bounds the reads where any message may have a thread, and maxThreadReads where
	// the list shows which do.
	maxThreadGuesses = 6
	maxThreadReads   = 12
	maxRepliesShown  = 3
)

// threadsByRoot holds the replies of each message whose thread is known, which may be none.
type threadsByRoot map[string][]upstream.Message

// readThreads looks at the threads of listed messages: those that show a sign of one first, and then the newest.
func readThreads(ctx context.Context, call *toolkit.Call, workspace string, messages []upstream.Message, since time.Time) threadsByRoot {
	var touched, rest []upstream.Message
	for _, m := range slices.Backward(messages) {
		if m.TouchedSince(since) {
			touched = append(touched, m)
		} else {
			rest = append(rest, m)
		}
	}
	threads := threadsByRoot{}
	read := func(roots []upstream.Message, most int) {
		roots = roots[:max(0, min(len(roots), most, call.ReadsLeft()-1))] // one is kept for the authors
		for i, got := range fanout.Each(roots, func(m upstream.Message) (upstream.Thread, error) { return call.Coline.Thread(ctx, workspace, m.ID) }) {
			switch {
			case got.Err == nil && got.Result.Root.ID == roots[i].ID:
				threads[roots[i].ID] = got.Result.Replies
			case got.Err == nil, upstream.RefusesThread(got.Err):
				threads[roots[i].ID] = nil // it is itself a reply
			}
		}
	}
	read(touched, maxThreadReads)
	if !call.Coline.ListsShowThreads() {
		read(rest, maxThreadGuesses-len(touched))
		return threads
	}
	for _, m := range rest {
		if !m.TouchedSince(time.Time{}) || m.CreatedAt.Before(since) {
			threads[m.ID] = nil
		}
	}
	return threads
}

func postedSince(messages []upstream.Message, since time.Time) []upstream.Message {
	first, _ := slices.BinarySearchFunc(messages, since, func(m upstream.Message, since time.Time) int { return m.CreatedAt.Compare(since) })
	return messages[first:]
}
