package jobs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// tunedShort are further jobs by which the gateway was tuned. Most take the baseline two or three calls.
var tunedShort = []job{
	{"What is overdue for a teammate?", overdueForTeammate},
	{"What is urgent on this board?", urgentOnBoard},
	{"Give this task to Ben, due in a week", reassign},
	{"Tell #general, mentioning Ben", announce},
	{"What did Ben last write to me?", readDM},
	{"Accept my next invitation", acceptInvitation},
	{"Move the dentist by an hour", moveAppointment},
	{"What does the handbook's policy 7.1 say?", lookUpPolicy},
	{"Add to the meeting notes", addToNotes},
	{"Answer the mail about the renewal", answerMail},
	{"Label this task as blocked", labelTask},
	{"Comment on this task", commentOnTask},
}

func overdueForTeammate(s scene) script {
	isOverdue := func(t sandbox.Task) bool { return !t.Completed && !t.Due.IsZero() && t.Due.Before(time.Now()) }
	late := s.tasks(func(t sandbox.Task) bool { return isOverdue(t) && len(t.Assignees) > 0 && !isFor(t, sandbox.Ada) })
	teammate := late[len(late)/2].Assignees[0]
	return script{
		gateway: func(a *assistant) []string {
			return a.all(taskIDs, "list_my_tasks", "assignee_email", teammate, "filter", "overdue")
		},
		baseline: func(r *restAssistant) []string {
			return idsOf(where(r.assignedTo(func() string { return r.member(teammate).ID }), func(t item) bool {
				return !t.IsCompleted && !t.DueDate.IsZero() && t.DueDate.Before(time.Now())
			}))
		},
		want: func() []string {
			return s.taskIDs(func(t sandbox.Task) bool { return isFor(t, teammate) && isOverdue(t) })
		},
	}
}

// urgentOnBoard takes a board that is longer than one of Coline's lists.
func urgentOnBoard(s scene) script {
	board := where(s.Boards(), func(b sandbox.Board) bool { return b.Tasks > longestList && b.Tasks < 2*longestList })[0]
	return script{
		gateway: func(a *assistant) []string {
			return a.all(taskIDs, "list_tasks", "board_id", board.Name, "filter", "open", "priority", "urgent")
		},
		baseline: func(r *restAssistant) []string {
			b := r.board(board.Name)
			open := gather(where(b.Statuses, func(s item) bool { return !s.IsCompleted }), func(s item) []item {
				return r.get("list_tasks", query{"statusId": s.ID}, b.ID).Tasks
			})
			return idsOf(where(open, func(t item) bool { return t.Priority == "urgent" }))
		},
		want: func() []string {
			return s.taskIDs(func(t sandbox.Task) bool { return t.BoardID == board.ID && !t.Completed && t.Priority == "urgent" })
		},
	}
}

func reassign(s scene) script {
	unassigned := s.tasks(func(t sandbox.Task) bool { return !t.Completed && len(t.Assignees) == 0 })
	task, due := unassigned[len(unassigned)/2], midnight(7).Add(17*time.Hour)
	return script{
		gateway: func(a *assistant) []string {
			a.call("update_task", "task_id", task.Key, "assignee_emails", []string{sandbox.Ben}, "due_date", due)
			return done
		},
		baseline: func(r *restAssistant) []string {
			var found item
			together(func() { r.members() }, func() { found = r.resolve(task.Key) })
			r.send("update_task", args{"assigneeUserIds": []string{r.member(sandbox.Ben).ID}, "dueDate": due.UTC()}, found.TaskboardID, found.ID)
			return done
		},
		want: func() []string { return doneIf(isFor(s.task(task.ID), sandbox.Ben) && s.task(task.ID).Due.Equal(due)) },
	}
}

func announce(s scene) script {
	text := fmt.Sprint(" has the badges, batch ", s.round)
	return script{
		gateway: func(a *assistant) []string {
			a.call("send_message", "conversation_id", "#general", "text", "@"+sandbox.Ben+text)
			return done
		},
		baseline: func(r *restAssistant) []string {
			together(func() { r.members() }, func() { r.channel("general") })
			r.send("post_to_channel", args{"content": []args{
				{"type": "mention", "userId": r.member(sandbox.Ben).ID, "displayName": "Ben Carter"}, {"type": "text", "text": text},
			}}, r.channel("general").ID)
			return done
		},
		want: func() []string {
			return doneIf(len(where(s.conversation(sandbox.GeneralChannel).Messages, func(m sandbox.Message) bool {
				return strings.HasSuffix(m.Text, text) && slices.Contains(m.Mentions, sandbox.BenID)
			})) == 1)
		},
	}
}

func readDM(s scene) script {
	return script{
		gateway: func(a *assistant) []string {
			return each(a.call("read_conversation", "conversation_id", sandbox.Ben).Messages, func(r row) string { return r.Text })
		},
		baseline: func(r *restAssistant) []string {
			return each(r.get("list_dm_messages", query{"limit": "30"}, r.dmWith(sandbox.Ben).ID).Messages, func(m item) string { return m.Plaintext })
		},
		want: func() []string {
			return each(s.conversation(sandbox.AdaBenDM).Messages, func(m sandbox.Message) string { return m.Text })
		},
	}
}

// acceptInvitation names the invitation as a person would, by its title and its day.
func acceptInvitation(s scene) script {
	next := where(s.Events(midnight(1), midnight(28)), func(e sandbox.Event) bool {
		return e.Response == "needs_action" && !e.Canceled && !e.AllDay && e.ID != sandbox.StandupEvent
	})[0]
	from := next.Start.Truncate(24 * time.Hour)
	to := from.AddDate(0, 0, 1)
	return script{
		gateway: func(a *assistant) []string {
			a.call("respond_to_event", "event_id", a.eventCalled(next.Title, from, to).EventID, "response", "accepted")
			return done
		},
		baseline: func(r *restAssistant) []string {
			r.send("respond_to_event", args{"responseStatus": "accepted"}, r.eventCalled(next.Title, from, to).ID)
			return done
		},
		want: func() []string {
			return doneIf(slices.ContainsFunc(s.Events(from, to), func(e sandbox.Event) bool { return e.ID == next.ID && e.Response == "accepted" }))
		},
	}
}

func (a *assistant) eventCalled(title string, from, to time.Time) row {
	return where(a.call("list_events", "start", from, "end", to, "time_zone", zoneName).Events, func(r row) bool { return r.Title == title })[0]
}

func (r *restAssistant) eventCalled(title string, from, to time.Time) item {
	return where(r.events("my_schedule", from, to), func(e item) bool { return e.Title == title })[0]
}

func moveAppointment(s scene) script {
	dentist := func() sandbox.Event {
		return where(s.Events(midnight(0), midnight(7)), func(e sandbox.Event) bool { return e.ID == sandbox.DentistEvent })[0]
	}
	before := dentist()
	from := before.Start.Truncate(24 * time.Hour)
	to := from.AddDate(0, 0, 1)
	return script{
		gateway: func(a *assistant) []string {
			a.call("update_event", "event_id", a.eventCalled(before.Title, from, to).EventID, "start", before.Start.Add(time.Hour))
			return done
		},
		baseline: func(r *restAssistant) []string {
			e := r.eventCalled(before.Title, from, to)
			r.send("update_event", args{"startsAt": e.StartsAt.Add(time.Hour), "endsAt": e.EndsAt.Add(time.Hour)}, e.ID)
			return done
		},
		want: func() []string {
			return doneIf(dentist().Start.Sub(before.Start) == time.Hour && dentist().End.Sub(before.End) == time.Hour)
		},
	}
}

// lookUpPolicy reads no further than the policy.
func lookUpPolicy(s scene) script {
	policyIn := func(text string) []string {
		return where(strings.Split(text, "\n"), func(line string) bool { return strings.HasPrefix(line, "Policy 7.1:") })
	}
	return script{
		gateway: func(a *assistant) []string {
			return policyIn(a.call("fetch", "id", a.call("search", "query", "Employee handbook").Results[0].ID).Text)
		},
		baseline: func(r *restAssistant) []string {
			return policyIn(r.get("get_doc", nil, r.get("list_docs", query{"q": "Employee handbook"}).Docs[0].ID).Doc.Plaintext)
		},
		want: func() []string { return policyIn(s.file(sandbox.HandbookDoc).Text) },
	}
}

func addToNotes(s scene) script {
	line, before := fmt.Sprint("Book room ", s.round), s.file(sandbox.MeetingNote)
	return script{
		gateway: func(a *assistant) []string {
			a.call("edit_note", "note_id", a.call("search", "query", before.Name).Results[0].ID, "append", line)
			return done
		},
		baseline: func(r *restAssistant) []string {
			note := r.get("list_notes", query{"q": before.Name}).Notes[0]
			r.send("update_note", args{"title": note.Title, "body": note.Body + "\n" + line}, note.ID)
			return done
		},
		want: func() []string {
			return doneIf(slices.Equal(strings.Fields(s.file(sandbox.MeetingNote).Text), strings.Fields(before.Text+"\n"+line)))
		},
	}
}

func answerMail(s scene) script {
	body, before := fmt.Sprint("The quote follows today, version ", s.round), s.coline.OutboxSize(sandbox.Ada)
	return script{
		gateway: func(a *assistant) []string {
			thread := a.call("search_mail", "query", "renewal").Threads[0]
			a.call("read_mail_thread", "account_id", thread.AccountID, "thread_id", thread.ThreadID)
			a.call("reply_to_mail", "account_id", thread.AccountID, "thread_id", thread.ThreadID, "to", sandbox.Customer, "body", body)
			return done
		},
		baseline: func(r *restAssistant) []string {
			thread := r.get("list_mail_threads", query{"q": "renewal"}).Threads[0]
			r.get("get_mail_thread", nil, thread.AccountID, thread.ID)
			r.send("reply_to_mail", args{"to": []string{sandbox.Customer}, "body": body}, thread.AccountID, thread.ID)
			return done
		},
		want: func() []string { return doneIf(s.coline.OutboxSize(sandbox.Ada) == before+1) },
	}
}

// labelTask must keep the label that the task has.
func labelTask(s scene) script {
	labelled := s.tasks(func(t sandbox.Task) bool { return !t.Completed && len(t.Labels) == 1 })
	task := labelled[len(labelled)*(1+s.round)/3]
	return script{
		gateway: func(a *assistant) []string {
			a.call("update_task", "task_id", task.Key, "add_labels", []string{"blocked"})
			return done
		},
		baseline: func(r *restAssistant) []string {
			found := r.resolve(task.Key)
			r.send("update_task", args{"labels": append(found.Labels, "blocked")}, found.TaskboardID, found.ID)
			return done
		},
		want: func() []string { return doneIf(slices.Equal(s.task(task.ID).Labels, append(task.Labels, "blocked"))) },
	}
}

func commentOnTask(s scene) script {
	discussed := s.tasks(func(t sandbox.Task) bool { return t.ThreadID != "" })
	task, text := discussed[len(discussed)*(1+s.round)/3], "This can wait until Monday."
	return script{
		gateway: func(a *assistant) []string {
			a.call("send_message", "thread_id", a.call("get_task", "task_id", task.Key).Task.ThreadID, "text", text)
			return done
		},
		baseline: func(r *restAssistant) []string {
			found := r.resolve(task.Key)
			r.send("post_to_thread", saying(text), r.get("get_task", nil, found.TaskboardID, found.ID).Task.ThreadRootMessageID)
			return done
		},
		want: func() []string { return doneIf(saidOnce(s.Thread(task.ThreadID), text)) },
	}
}
