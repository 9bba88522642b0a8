package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

type threadedPage struct {
	Messages []struct {
		ID         string     `json:"message_id"`
		Text       string     `json:"text"`
		Truncated  bool       `json:"truncated"`
		ReplyCount *int       `json:"reply_count"`
		Replies    []chatLine `json:"replies"`
	} `json:"messages"`
	NextCursor string `json:"next_cursor"`
	Note       string `json:"note"`
}

func TestMessagesAtRealSize(t *testing.T) {
	t.Parallel()
	bothWays(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large}}, func(t *testing.T, s *stack) {
		ada, ben, view := s.connect(sandbox.Ada), s.connect(sandbox.Ben), s.coline.View(sandbox.Acme, sandbox.Ada)
		read := func(arguments args) threadedPage { return result[threadedPage](ada, "read_conversation", arguments) }
		read(chatIn("general")) // caches the directories

		var busy threadedPage
		reads, unseen := len(s.tap.during(func() { busy = read(chatIn("incidents")) })), 0
		for _, m := range busy.Messages {
			replies := view.Thread(m.ID)
			if m.ReplyCount == nil {
				unseen++
				continue
			}
			equal(t, "replies counted and shown", []int{*m.ReplyCount, len(m.Replies)}, []int{len(replies), min(len(replies), 3)})
			if len(replies) > 0 {
				equal(t, "the last reply", m.Replies[len(m.Replies)-1].ID, replies[len(replies)-1].ID)
			}
		}
		t.Logf("%d reads; %d of %d threads not looked at", reads, unseen, len(busy.Messages))
		equal(t, "threads not looked at", unseen, map[bool]int{true: 24}[s.setup.Sandbox.Unkind])
		equal(t, "a note on them", strings.Contains(busy.Note, "not looked at"), unseen > 0)

		since := time.Now().Add(-6 * time.Hour)
		var want, got []string
		conversations := view.Conversations()
		for _, m := range conversations[slices.IndexFunc(conversations, func(c sandbox.Conversation) bool { return c.ID == sandbox.BusyChannel })].Messages {
			if m.RootID == "" && !m.Created.Before(since) {
				want = append(want, m.ID)
			}
		}
		page := threadedPage{}
		for first := true; first || page.NextCursor != ""; first = false {
			page = read(chatIn("incidents").with("since", since.Format(time.RFC3339Nano), "cursor", page.NextCursor))
			for _, m := range page.Messages {
				if slices.Contains(want, m.ID) || len(m.Replies) == 0 {
					got = append(got, m.ID)
				}
			}
		}
		equal(t, "the messages of six hours", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		contains(t, page.Note, "Threads begun before")

		ben.call("send_message", inAcme.with("thread_id", sandbox.ThreadRootMessage, "text", "One more thing"))
		recent := read(chatIn("general").with("since", "5m")).Messages
		equal(t, "an earlier message with a new reply", []any{len(recent), recent[0].ID, len(recent[0].Replies), *recent[0].ReplyCount}, []any{1, sandbox.ThreadRootMessage, 1, 3})
		equal(t, "that thread", len(read(inAcme.with("thread_id", sandbox.ThreadRootMessage, "since", "5m")).Messages), 2)

		wordy := read(chatIn("transcripts"))
		equal(t, "long messages", []any{len(wordy.Messages), wordy.Messages[29].Truncated, wordy.NextCursor}, []any{30, true, ""})
		contains(t, wordy.Note, "fetch")

		tasks := view.Tasks()
		comments := inAcme.with("thread_id", tasks[slices.IndexFunc(tasks, func(task sandbox.Task) bool { return task.ID == sandbox.CommentedTask })].ThreadID)
		ada.call("send_message", comments.with("text", "On it"))
		equal(t, "a task's comments", len(read(comments).Messages), 1+len(view.Thread(comments["thread_id"].(string))))
		equal(t, "the last", result[chatPage](ada, "read_conversation", comments).last().Text, "On it")
	})
}

func TestMessagesGoByLinksAndAreNeitherRepeatedNorOverwritten(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, agent := s.connect(sandbox.Ada), s.areaUser(sandbox.Ada)
	type posted struct {
		ID     string `json:"message_id"`
		URL    string `json:"url"`
		Repeat bool   `json:"repeat"`
	}
	for _, name := range []string{"general", sandbox.Ben} {
		page := result[chatPage](ada, "read_conversation", chatIn(name))
		equal(t, "by "+page.URL, result[chatPage](ada, "read_conversation", chatIn(page.URL)).ConversationID, page.ConversationID)
	}

	long := chatIn("general").with("text", strings.Repeat("A long report. ", 200), "client_request_id", "report")
	var first, again posted
	sent := s.tap.during(func() {
		first, again = result[posted](ada, "send_message", long), result[posted](ada, "send_message", long)
	})
	equal(t, "a repeat", []any{again, len(sent.withMethod(http.MethodPost))}, []any{posted{first.ID, first.URL, true}, 1})
	ada.refused("send_message", long.with("text", "Something else"), "client_request_id")
	ada.call("send_message", inAcme.with("thread_id", first.URL, "reply_to_message_id", first.URL, "text", "By link"))

	edit := args{"message_id": first.URL, "text": strings.Repeat("A long report. ", 20) + "The end."}
	agent.fails("edit_message", edit, "text:", "not read all")
	agent.run("read_conversation", args{"thread_id": first.ID}, "By link")
	agent.run("edit_message", edit, "The end.")
}
