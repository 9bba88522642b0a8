package jobs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// tuned are the jobs by which the gateway was tuned.
var tuned = []job{
	{"What is on my plate?", myOpenTasks},
	{"Close these 15, by key", closeFifteen},
	{"What did I miss since yesterday?", whatWasMissed},
	{"Book 30 minutes with Ben", bookWithBen},
	{"Add a line to the handbook", addToHandbook},
	{"Find a task by its words", findByWords},
	{"Read a task's comments", readComments},
	{"Make a task for Ben", makeTask},
	{"What is on this week?", weekAhead},
	{"What is new in #incidents?", readChannel},
}

func myOpenTasks(s scene) script {
	return script{
		gateway: func(a *assistant) []string { return a.all(taskIDs, "list_my_tasks") },
		baseline: func(r *restAssistant) []string {
			return idsOf(where(r.assignedTo(func() string { return r.me().Sub }), func(t item) bool { return !t.IsCompleted }))
		},
		want: func() []string {
			return s.taskIDs(func(t sandbox.Task) bool { return isFor(t, sandbox.Ada) && !t.Completed })
		},
	}
}

// closeFifteen takes the five newest open tasks of three boards.
func closeFifteen(s scene) script {
	var keys []string
	for _, b := range where(s.Boards(), func(b sandbox.Board) bool { return b.Tasks >= 50 })[:3] {
		open := s.tasks(func(t sandbox.Task) bool { return t.BoardID == b.ID && !t.Completed && !isFor(t, sandbox.Ada) })
		keys = append(keys, each(open[len(open)-5:], func(t sandbox.Task) string { return t.Key })...)
	}
	return script{
		gateway: func(a *assistant) []string {
			a.call("update_tasks", "task_ids", keys, "status_id", "done")
			return done
		},
		baseline: func(r *restAssistant) []string {
			return slices.Compact(gather(r.boards(), func(b item) []string {
				own := where(keys, func(key string) bool { return strings.HasPrefix(key, b.IdentifierPrefix+"-") })
				if len(own) == 0 {
					return nil
				}
				listed := r.get("list_tasks", nil, b.ID).Tasks
				return gather(own, func(key string) []string {
					found := where(listed, func(t item) bool { return t.Identifier == key })
					if len(found) == 0 { // past the end of the list
						found = []item{r.resolve(key)}
					}
					r.send("update_task", args{"statusId": where(b.Statuses, func(s item) bool { return s.IsCompleted })[0].ID}, b.ID, found[0].ID)
					return done
				})
			}))
		},
		want: func() []string {
			return doneIf(len(s.tasks(func(t sandbox.Task) bool { return t.Completed && slices.Contains(keys, t.Key) })) == len(keys))
		},
	}
}

// bookWithBen must avoid every event of either that Ada can see.
func bookWithBen(s scene) script {
	const length = 30 * time.Minute
	title, from, to := fmt.Sprint("Catch up ", s.round), midnight(1), midnight(5)
	return script{
		gateway: func(a *assistant) []string {
			slot := a.call("find_time", "duration_minutes", 30, "start", from, "end", to, "time_zone", zoneName, "attendees", []string{sandbox.Ben}, "limit", 1).Slots[0]
			a.call("create_event", "title", title, "start", slot.Start, "end", slot.End, "time_zone", zoneName, "attendees", []string{sandbox.Ben})
			return done
		},
		baseline: func(r *restAssistant) []string {
			var events []item
			together(func() { r.members() }, func() { events = r.events("list_events", from, to) })
			ben := r.member(sandbox.Ben).ID
			isInTheWay := func(e item) bool {
				return e.MyResponse != "" && e.MyResponse != "declined" || remembered(r, title+e.ID, func() bool {
					event := r.get("get_event", nil, e.ID).Event
					return len(event.Attendees) == 0 || slices.ContainsFunc(event.Attendees, func(a item) bool { return a.UserID == ben && a.ResponseStatus != "declined" })
				})
			}
			for start := from; start.Before(to); start = start.Add(length) {
				during := where(events, func(e item) bool {
					return !e.isCanceled() && e.StartsAt.Before(start.Add(length)) && e.EndsAt.After(start)
				})
				slices.SortStableFunc(during, func(a, b item) int { return len(b.MyResponse) - len(a.MyResponse) }) // her own need no read
				if start.Hour() >= 9 && start.Hour() < 17 && start.Weekday()%6 != 0 && !slices.ContainsFunc(during, isInTheWay) {
					r.send("create_event", args{"title": title, "startsAt": start, "endsAt": start.Add(length), "timeZone": zoneName, "attendeeUserIds": []string{ben}})
					break
				}
			}
			return done
		},
		want: func() []string {
			booked := where(s.Events(from, to), func(e sandbox.Event) bool { return e.Title == title && e.Responses[sandbox.Ben] != "" })
			return doneIf(len(booked) == 1 && len(where(s.Events(booked[0].Start, booked[0].End), func(e sandbox.Event) bool {
				return !e.Canceled && slices.ContainsFunc([]string{e.Response, e.Responses[sandbox.Ben]}, func(r string) bool { return r != "" && r != "declined" })
			})) == 1)
		},
	}
}

func addToHandbook(s scene) script {
	line, before := fmt.Sprint("Dogs are welcome on floor ", s.round), s.file(sandbox.HandbookDoc).Text
	return script{
		gateway: func(a *assistant) []string {
			a.call("edit_doc", "doc_id", a.call("search", "query", "Employee handbook").Results[0].ID, "append", line)
			return done
		},
		baseline: func(r *restAssistant) []string {
			id := r.get("list_docs", query{"q": "Employee handbook"}).Docs[0].ID
			tree := strings.TrimSuffix(string(r.get("get_doc", nil, id).Doc.Content), "]}")
			r.send("update_doc", args{"content": json.RawMessage(tree + `,{"type":"paragraph","content":[{"type":"text","text":"` + line + `"}]}]}`)}, id)
			return done
		},
		want: func() []string { return doneIf(s.file(sandbox.HandbookDoc).Text == before+"\n"+line) },
	}
}

func findByWords(s scene) script {
	const words = "lighthouse certificate"
	return script{
		gateway: func(a *assistant) []string {
			return []string{a.call("find_task", "reference", words).Matches[0].Identifier}
		},
		baseline: func(r *restAssistant) []string { return []string{r.resolve(words).Identifier} },
		want:     func() []string { return []string{s.task(sandbox.FarTask).Key} },
	}
}

func readComments(s scene) script {
	task := s.task(sandbox.CommentedTask)
	return script{
		gateway: func(a *assistant) []string {
			return authored(a.call("read_conversation", "thread_id", a.call("get_task", "task_id", task.Key).Task.ThreadID))[1:]
		},
		baseline: func(r *restAssistant) []string {
			var found item
			together(func() { r.members() }, func() { found = r.resolve(task.Key) })
			return r.authored(r.get("get_thread", nil, r.get("get_task", nil, found.TaskboardID, found.ID).Task.ThreadRootMessageID).Replies)
		},
		want: func() []string { return s.authored(s.Thread(task.ThreadID)) },
	}
}

func makeTask(s scene) script {
	title := fmt.Sprint("Order badges, batch ", s.round)
	return script{
		gateway: func(a *assistant) []string {
			return []string{a.call("create_task", "board_id", "Payments", "title", title, "assignee_emails", []string{sandbox.Ben}).Task.Identifier}
		},
		baseline: func(r *restAssistant) []string {
			together(func() { r.members() }, func() { r.boards() })
			board := r.board("Payments").ID
			created := r.send("create_task", args{"title": title, "assigneeUserIds": []string{r.member(sandbox.Ben).ID}}, board).Task
			return []string{r.get("get_task", nil, board, created.ID).Task.Identifier} // the reply to a create has no key
		},
		want: func() []string {
			return each(s.tasks(func(t sandbox.Task) bool { return t.Title == title && isFor(t, sandbox.Ben) }), func(t sandbox.Task) string { return t.Key })
		},
	}
}

func weekAhead(s scene) script {
	from, to := midnight(0), midnight(7)
	inAcme := each(s.Events(from, to), func(e sandbox.Event) string { return e.ID })
	return script{
		gateway: func(a *assistant) []string {
			return a.all(func(p page) []string { return each(p.Events, func(r row) string { return r.EventID }) }, "list_events", "start", from, "end", to, "time_zone", zoneName)
		},
		baseline: func(r *restAssistant) []string {
			return where(idsOf(r.events("my_schedule", from, to)), func(id string) bool { return slices.Contains(inAcme, id) })
		},
		want: func() []string {
			return each(where(s.Events(from, to), func(e sandbox.Event) bool { return e.Response != "" || e.OrganizerID == sandbox.AdaID }),
				func(e sandbox.Event) string { return e.ID })
		},
	}
}

// readChannel gives the last 30 messages with their authors, and reads their threads.
func readChannel(s scene) script {
	return script{
		gateway: func(a *assistant) []string {
			return authored(a.call("read_conversation", "conversation_id", "#incidents"))
		},
		baseline: func(r *restAssistant) []string {
			together(func() { r.members() }, func() { r.channel("incidents") })
			messages := r.get("list_channel_messages", query{"limit": "30"}, r.channel("incidents").ID).Messages
			gather(where(messages, item.hasThread), func(m item) []item { return r.get("get_thread", nil, m.ID).Replies })
			return r.authored(messages)
		},
		want: func() []string {
			roots := where(s.conversation(sandbox.BusyChannel).Messages, func(m sandbox.Message) bool { return m.RootID == "" })
			return s.authored(roots[len(roots)-30:])
		},
	}
}
