package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type detailList = upstream.TaskList[upstream.TaskDetail]

// boardScan lists tasks on many boards of one workspace, in their order, as far as the call's reads go.
type boardScan struct {
	workspace string
	filter    upstream.TaskFilter
	// spare is how many of the call's reads the scan leaves for what follows it.
	spare int
	// finish goes on with a board's first list, and leaves in it the tasks that are wanted.
	finish func(*upstream.Board, *detailList) error
	// enough ends the scan early, if it is set.
	enough func([]foundTask) bool
}

// scanned is what a scan found.
type scanned struct {
	tasks []foundTask
	// read is how many boards are done.
	read int
	// unread are the boards that are left for a later call, and cut those that Coline lists only in part.
	unread, cut []*upstream.Board
	// failure is why a board that was tried is unread.
	failure error
}

// run fails only if no board could be read.
func (s boardScan) run(ctx context.Context, call *toolkit.Call, boards []*upstream.Board) (found scanned, err error) {
	for stop := false; len(boards) > 0 && !stop && call.ReadsLeft() > s.spare; {
		wave := boards[:min(len(boards), s.waveSize(call.ReadsLeft()-s.spare))]
		boards = boards[len(wave):]
		lists := fanout.EachUpTo(len(wave), wave, func(b *upstream.Board) (*detailList, error) {
			return call.Coline.TaskDetails(ctx, s.workspace, b.ID, s.filter)
		})
		// One at a time, because what one list shows of Coline's cap settles the doubt about the next.
		for i, b := range wave {
			list, err := lists[i].Result, lists[i].Err
			if err == nil {
				err = s.finish(b, list)
			}
			found.add(s.workspace, b, list, err)
			stop = stop || endsScan(ctx, err)
		}
		stop = stop || s.enough != nil && s.enough(found.tasks)
	}
	if found.unread = append(found.unread, boards...); found.read == 0 {
		return found, found.failure
	}
	return found, nil
}

// waveSize is how many boards to list at once. One person's list seldom needs further reads, so a few are kept for
// that and the rest are spent together.
func (s boardScan) waveSize(reads int) int {
	if s.filter.AssigneeID != "" && s.enough == nil && reads > 2*fanout.Width {
		return reads - fanout.Width
	}
	return min(fanout.Width, reads)
}

func (s *scanned) add(workspace string, b *upstream.Board, list *detailList, err error) {
	switch {
	case upstream.ItemHidden(err): // deleted or closed since the boards were listed
		s.read++
	case err != nil:
		if s.unread = append(s.unread, b); !toolkit.OutOfReads(err) {
			s.failure = cmp.Or(s.failure, err)
		}
	default:
		if s.read++; list.MayBeCut {
			s.cut = append(s.cut, b)
		}
		for i := range list.Items {
			s.tasks = append(s.tasks, foundTask{workspace: workspace, board: b, TaskDetail: list.Items[i]})
		}
	}
}

// endsScan reports whether the next board would fail as this one did.
func endsScan(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || upstream.HasStatus(err, http.StatusTooManyRequests) || !upstream.ItemHidden(err) && !upstream.ItemBroken(err))
}

// isLasting reports whether asking again would only bring the same refusal.
func isLasting(err error) bool {
	return upstream.HasStatus(err, http.StatusForbidden) || upstream.HasStatus(err, http.StatusNotFound)
}

// gaps says what the scan left out.
func (s *scanned) gaps() (note toolkit.Note) {
	if len(s.unread) > 0 {
		note.Add("Not read yet: %s. next_cursor goes on there.", boardNames(s.unread))
	}
	if s.failure != nil {
		note.Add("%s", toolkit.Explain(s.failure).Message)
	}
	if len(s.cut) > 0 {
		note.Add("Coline lists only a part of %s, so a task may exist there that is not shown.", boardNames(s.cut))
	}
	return note
}

func boardNames(boards []*upstream.Board) string {
	const most = 5
	names := strings.Join(convert(boards[:min(len(boards), most)], func(b *upstream.Board) string { return strconv.Quote(excerpt(b.Name)) }), ", ")
	if len(boards) > most {
		names += fmt.Sprintf(" and %d more boards", len(boards)-most)
	}
	return names
}

// boardSets are a workspace's boards, in Coline's order. A cursor holds a set of them at a bit for each.
type boardSets []upstream.Board

// layout gives the ids in the order of their bits, and a stamp that tells whether the bits still mean the same boards.
func (s boardSets) layout() (ids []string, stamp string) {
	ids = convert(s, func(b upstream.Board) string { return b.ID })
	slices.Sort(ids)
	return ids, fingerprint(ids...)[:6]
}

// write returns "" for no boards.
func (s boardSets) write(boards []*upstream.Board) string {
	if len(boards) == 0 {
		return ""
	}
	ids, stamp := s.layout()
	bits := make([]byte, (len(s)+7)/8)
	for _, b := range boards {
		at, _ := slices.BinarySearch(ids, b.ID)
		bits[at/8] |= 1 << (at % 8)
	}
	return stamp + base64.RawURLEncoding.EncodeToString(bits)
}

// read returns every board for "".
func (s boardSets) read(written string) (boards []*upstream.Board, err error) {
	ids, stamp := s.layout()
	encoded, same := strings.CutPrefix(written, stamp)
	bits, err := base64.RawURLEncoding.DecodeString(encoded)
	if written != "" && (!same || err != nil || len(bits) != (len(s)+7)/8) {
		return nil, toolkit.Refuse("cursor: it is not a next_cursor of this list, or a board has been added or removed since. Leave it out to start again.")
	}
	for i := range s {
		if at, _ := slices.BinarySearch(ids, s[i].ID); written == "" || bits[at/8]&(1<<(at%8)) != 0 {
			boards = append(boards, &s[i])
		}
	}
	return boards, nil
}
