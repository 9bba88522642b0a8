package jobs

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// heldOut were written after the tuning. Tuning to one of them moves it to the tuned ones.
var heldOut = []job{
	{"What is due for me in the next three days?", dueSoon},
	{"What is in progress on this board?", inProgress},
	{"What is the status of this task?", taskStatus},
	{"Make my task urgent", makeUrgent},
	{"Who is coming to the design review?", whoIsComing},
	{"Block two hours for focus", blockTime},
	{"Tell Ben that I am running late", messageBen},
	{"Find that discussion, and read it", findDiscussion},
	{"Which mail is unread?", unreadMail},
	{"Jot this down", jotDown},
}

func dueSoon(s scene) script {
	before := midnight(3)
	return script{
		gateway: func(a *assistant) []string {
			return a.all(taskIDs, "list_my_tasks", "due_before", before, "time_zone", zoneName)
		},
		baseline: func(r *restAssistant) []string {
			return idsOf(where(r.assignedTo(func() string { return r.me().Sub }), func(t item) bool {
				return !t.IsCompleted && !t.DueDate.IsZero() && t.DueDate.Before(before)
			}))
		},
		want: func() []string {
			return s.taskIDs(func(t sandbox.Task) bool {
				return isFor(t, sandbox.Ada) && !t.Completed && !t.Due.IsZero() && t.Due.Before(before)
			})
		},
	}
}

func inProgress(s scene) script {
	const status = "In progress"
	board := s.Boards()[len(s.Boards())/2]
	return script{
		gateway: func(a *assistant) []string {
			return a.all(taskIDs, "list_tasks", "board_id", board.Name, "status_id", status)
		},
		baseline: func(r *restAssistant) []string {
			b := r.board(board.Name)
			return idsOf(r.get("list_tasks", query{"statusId": where(b.Statuses, func(s item) bool { return s.Name == status })[0].ID}, b.ID).Tasks)
		},
		want: func() []string {
			return s.taskIDs(func(t sandbox.Task) bool { return t.BoardID == board.ID && t.Status == status })
		},
	}
}

func taskStatus(s scene) script {
	tasks := s.Tasks()
	task := tasks[len(tasks)*(1+2*s.round)/5]
	return script{
		gateway: func(a *assistant) []string { return []string{a.call("get_task", "task_id", task.Key).Task.Status} },
		baseline: func(r *restAssistant) []string {
			var status item
			_ = json.Unmarshal(r.resolve(task.Key).Status, &status) // the answer is then wrong
			return []string{status.Name}
		},
		want: func() []string { return []string{task.Status} },
	}
}

func makeUrgent(s scene) script {
	calm := s.tasks(func(t sandbox.Task) bool { return isFor(t, sandbox.Ada) && !t.Completed && t.Priority != "urgent" })
	task := calm[len(calm)*(1+s.round)/3]
	return script{
		gateway: func(a *assistant) []string {
			a.call("update_task", "task_id", task.Key, "priority", "urgent")
			return done
		},
		baseline: func(r *restAssistant) []string {
			found := r.resolve(task.Key)
			r.send("update_task", args{"priority": "urgent"}, found.TaskboardID, found.ID)
			return done
		},
		want: func() []string { return doneIf(s.task(task.ID).Priority == "urgent") },
	}
}

func saying(text string) args {
	return args{"content": []args{{"type": "text", "text": text}}}
}

func saidOnce(messages []sandbox.Message, text string) bool {
	return len(where(messages, func(m sandbox.Message) bool { return m.Text == text && m.AuthorID == sandbox.AdaID })) == 1
}

// whoIsComing gives each attendee's answer.
func whoIsComing(s scene) script {
	review := where(s.Events(midnight(-1), midnight(7)), func(e sandbox.Event) bool { return e.ID == sandbox.DesignReviewEvent })[0]
	from := review.Start.Truncate(24 * time.Hour)
	to := from.AddDate(0, 0, 1)
	return script{
		gateway: func(a *assistant) []string {
			return each(a.call("get_event", "event_id", a.eventCalled(review.Title, from, to).EventID).Attendees, func(r row) string { return r.Email + " " + r.Response })
		},
		baseline: func(r *restAssistant) []string {
			return each(r.get("get_event", nil, r.eventCalled(review.Title, from, to).ID).Event.Attendees, func(a item) string { return a.User.Email + " " + a.ResponseStatus })
		},
		want: func() (answers []string) {
			for email, response := range review.Responses {
				answers = append(answers, email+" "+response)
			}
			return answers
		},
	}
}

func blockTime(s scene) script {
	const title = "Focus"
	start := midnight(8 + s.round).Add(14 * time.Hour)
	end := start.Add(2 * time.Hour)
	return script{
		gateway: func(a *assistant) []string {
			a.call("create_event", "title", title, "start", start, "end", end, "time_zone", zoneName)
			return done
		},
		baseline: func(r *restAssistant) []string {
			r.send("create_event", args{"title": title, "startsAt": start, "endsAt": end, "timeZone": zoneName})
			return done
		},
		want: func() []string {
			return doneIf(len(where(s.Events(start, end), func(e sandbox.Event) bool { return e.Title == title && e.Start.Equal(start) && e.End.Equal(end) })) == 1)
		},
	}
}

func messageBen(s scene) script {
	text := fmt.Sprint("I am running ", 10+5*s.round, " minutes late.")
	return script{
		gateway: func(a *assistant) []string {
			a.call("send_message", "conversation_id", sandbox.Ben, "text", text)
			return done
		},
		baseline: func(r *restAssistant) []string {
			r.send("post_to_dm", saying(text), r.dmWith(sandbox.Ben).ID)
			return done
		},
		want: func() []string { return doneIf(saidOnce(s.conversation(sandbox.AdaBenDM).Messages, text)) },
	}
}

// findDiscussion knows only how a thread began, and gives what was said in it.
func findDiscussion(s scene) script {
	root := where(s.conversation(sandbox.GeneralChannel).Messages, func(m sandbox.Message) bool { return m.ID == sandbox.ThreadRootMessage })[0]
	words := strings.Join(strings.Fields(root.Text)[:4], " ")
	return script{
		gateway: func(a *assistant) []string {
			text := a.call("fetch", "id", a.call("search", "query", words, "types", []string{"message"}).Results[0].ID).Text
			return each(where(strings.Split(text, "\n"), func(line string) bool { return strings.HasPrefix(line, "> ") }), func(line string) string { return line[2:] })
		},
		baseline: func(r *restAssistant) []string {
			thread := r.get("get_thread", nil, r.send("search", args{"query": words, "sourceKinds": []string{"container_message"}}).Results[0].SourceID)
			return each(append(thread.Replies, thread.RootMessage), func(m item) string { return m.Plaintext })
		},
		want: func() []string {
			return each(append(s.Thread(root.ID), root), func(m sandbox.Message) string { return m.Text })
		},
	}
}

func unreadMail(scene) script {
	return script{
		gateway: func(a *assistant) []string {
			return a.all(func(p page) []string { return each(p.Threads, func(r row) string { return r.ThreadID }) }, "list_mail_threads", "filter", "unread")
		},
		baseline: func(r *restAssistant) []string {
			return idsOf(r.get("list_mail_threads", query{"filter": "unread"}).Threads)
		},
		want: func() []string { return []string{sandbox.RenewalThread, sandbox.SupportThread} },
	}
}

func jotDown(s scene) script {
	title, body := fmt.Sprint("Ideas for the offsite, part ", s.round), "A quiz, and a walk by the river."
	return script{
		gateway: func(a *assistant) []string {
			a.call("create_note", "title", title, "body", body)
			return done
		},
		baseline: func(r *restAssistant) []string {
			r.send("create_note", args{"title": title, "body": body})
			return done
		},
		want: func() []string {
			return doneIf(len(where(s.Files(), func(f sandbox.File) bool { return f.Name == title && f.Text == body })) == 1)
		},
	}
}
