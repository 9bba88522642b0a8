package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

type chatLine struct {
	ID       string `json:"message_id"`
	Name     string `json:"author_name"`
	Email    string `json:"author_email"`
	AuthorID string `json:"author_id"`
	Text     string `json:"text"`
	Quotes   string `json:"reply_to_message_id"`
}

type chatPage struct {
	ConversationID string     `json:"conversation_id"`
	ThreadID       string     `json:"thread_id"`
	Title          string     `json:"title"`
	Messages       []chatLine `json:"messages"`
	NextCursor     string     `json:"next_cursor"`
	URL            string     `json:"url"`
}

func (p chatPage) last() chatLine { return p.Messages[len(p.Messages)-1] }

func chatIn(conversation string) args { return inAcme.with("conversation_id", conversation) }

// chatUnread gives each conversation's count by title, and -1 where there is none.
func chatUnread(a *assistant) map[string]int {
	counts := map[string]int{}
	for _, c := range result[struct {
		Conversations []struct {
			Title  string `json:"title"`
			Unread *int   `json:"unread_count"`
		} `json:"conversations"`
	}](a, "list_conversations", inAcme).Conversations {
		if counts[c.Title] = -1; c.Unread != nil {
			counts[c.Title] = *c.Unread
		}
	}
	return counts
}

func TestMessagesAreListedAndRead(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, chloe := s.connect(sandbox.Ada), s.connect(sandbox.Chloe)
		if s.setup.Sandbox.PublishedOnly {
			equal(t, "Ada's", chatUnread(ada), map[string]int{"#general": -1, "#deploys": -1, "#design": -1, "#leadership": -1, "Ben Carter": -1})
			contains(t, ada.call("list_conversations", inAcme), "does not mean zero", "has joined")
		} else {
			equal(t, "Ada's", chatUnread(ada), map[string]int{"#general": 2, "#deploys": 60, "#leadership": 0, "Ben Carter": 1})
			chloe.call("send_message", chatIn("general").with("text", "One more"))
			equal(t, "the count after a post", chatUnread(ada)["#general"], 3)
		}
		lacks(t, chloe.call("list_conversations", inAcme), "leadership", sandbox.AdaBenDM)

		general := result[chatPage](ada, "read_conversation", chatIn(sandbox.GeneralChannel))
		equal(t, "the link", general.URL, s.SiteURL+"/acme/channels/general")
		equal(t, "the third message", general.Messages[2], chatLine{
			ID: sandbox.MentionMessage, Name: "Ben Carter", Email: sandbox.Ben, Text: "@Ada Okafor the login fix is ready for review.",
		})
		equal(t, "by name", result[chatPage](ada, "read_conversation", chatIn(" #General ").with("type", "Channel")), general)
		equal(t, "a DM by email", result[chatPage](ada, "read_conversation", chatIn("BEN@example.com")).ConversationID, sandbox.AdaBenDM)

		latest := result[chatPage](ada, "read_conversation", chatIn("deploys"))
		older := result[chatPage](ada, "read_conversation", chatIn("deploys").with("cursor", latest.NextCursor))
		equal(t, "the pages", []string{older.Messages[0].Text, older.last().Text, latest.Messages[0].Text, latest.last().Text, older.NextCursor},
			[]string{"Build 1 is live.", "Build 30 is live.", "Build 31 is live.", "Build 60 is live.", ""})
		equal(t, "a bot", latest.last().AuthorID, sandbox.BotID)

		inThread := inAcme.with("thread_id", sandbox.ThreadReply, "limit", 2)
		start := result[chatPage](chloe, "read_conversation", inThread)
		equal(t, "the thread", []string{start.Title, start.ThreadID, start.Messages[0].ID, start.last().Name},
			[]string{"#general", sandbox.ThreadRootMessage, sandbox.ThreadRootMessage, "Dev Patel"})
		equal(t, "its end", result[chatPage](chloe, "read_conversation", inThread.with("cursor", start.NextCursor)).last().Email, sandbox.Ada)

		chloe.refused("read_conversation", chatIn(sandbox.LeadershipChannel), "conversation_id:")
		chloe.refused("read_conversation", inAcme.with("thread_id", sandbox.PrivateMessage), "404")
		ada.refused("read_conversation", chatIn("design"), "not a member")
		ada.refused("read_conversation", chatIn("#genral"), `Did you mean "general"`)
		ada.refused("read_conversation", chatIn("#"), "conversation_id:")
		ada.refused("read_conversation", chatIn("general").with("type", "dm"), "type:")
		ada.refused("read_conversation", inThread.with("cursor", "x"), "cursor:")
		ada.refused("read_conversation", inAcme, "conversation_id: is required")

		s.tap.on(http.MethodGet, "/messages", answering(http.StatusOK, "application/json", `{"data":{"page":{"hasMore":true,"nextCursor":null},"messages":[
			{"id":"b","createdAt":"2027-01-01T10:00:00.5Z","authorUserId":null,"plaintext":"See","content":[{"type":"file","name":"plan.pdf","text":{}}]},
			{"id":"c","createdAt":"2027-01-01T09:30:00-02:00","content":[{"type":"text","text":"Third"}]},
			{"id":"a","createdAt":"2027-01-01T10:00:00Z","editedAt":null,"plaintext":"First"}]}}`))
		odd := ada.call("read_conversation", chatIn("general"))
		contains(t, odd, "gave no cursor")
		equal(t, "odd messages", decode[chatPage](t, odd).Messages, []chatLine{
			{ID: "a", Text: "First"}, {ID: "b", Text: "See\n" + `{"type":"file","name":"plan.pdf","text":{}}`}, {ID: "c", Text: "Third"},
		})
	})
}

func TestMessagesArePosted(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, chloe := s.connect(sandbox.Ada), s.connect(sandbox.Chloe)
		posts := s.tap.during(func() {
			contains(t, ada.call("send_message", chatIn("#general").with("text", "@chloe, @dev.patel@example.com @here: mail ben@example.com\r\n`@Ben`")),
				`"mentioned":[{"name":"Chloé Müller","email":"chloe@example.com"},{"name":"Dev Patel","email":"Dev.Patel@example.com"}],"not_mentioned":["@here"]`)
		}).withMethod(http.MethodPost)
		contains(t, posts[0].Body, `{"type":"mention","userId":"`+sandbox.ChloeID)
		equal(t, "the post", result[chatPage](chloe, "read_conversation", chatIn("general")).last().Text,
			"@Chloé Müller, @Dev Patel @here: mail ben@example.com\n`@Ben`")

		contains(t, ada.call("send_message", chatIn(sandbox.AdaBenDM).with("text", "Thanks")), `"mentioned":[]`, "Ben Carter")
		inThread := inAcme.with("thread_id", sandbox.ThreadReply)
		chloe.call("send_message", inThread.with("text", "Done"))
		ada.call("send_message", inThread.with("text", "Good", "conversation_id", "general", "reply_to_message_id", sandbox.ThreadReply))
		thread := result[chatPage](ada, "read_conversation", inThread)
		equal(t, "the replies", []string{thread.Messages[3].Text, thread.last().Text, thread.last().Quotes}, []string{"Done", "Good", sandbox.ThreadReply})

		chloe.refused("send_message", chatIn("deploys").with("text", "Hello"), "403")
		equal(t, "posts after bad input", len(s.tap.during(func() {
			ada.refused("send_message", inThread.with("text", "Secret", "conversation_id", "leadership"), "thread_id:", sandbox.GeneralChannel)
			ada.refused("send_message", chatIn("general").with("text", "@bne@example.com hi"), "text:", `Did you mean "ben@example.com"`)
			ada.refused("send_message", chatIn("general").with("text", " \n"), "text: is required")
			ada.refused("send_message", chatIn("general").with("text", strings.Repeat("x", 40_001)), "text:", "40000")
			chloe.refused("send_message", chatIn("leadership").with("text", "Hello"), "conversation_id:")
			for _, teammate := range []string{sandbox.Chloe, "@Chloe", "Chloé Müller <CHLOE@example.com>"} {
				lacks(t, ada.refused("send_message", chatIn(teammate).with("text", "Hello"), "chloe@example.com is a teammate", "no DM"), sandbox.Ben)
			}
			ada.refused("send_message", chatIn("chole@example.com").with("text", "Hello"), `Did you mean "chloe@example.com"`)
			ada.refused("send_message", chatIn("me").with("text", "Hello"), "the person themselves")
			chloe.refused("send_message", chatIn(sandbox.Ben).with("text", "Not for the group"), "conversation_id:")
		}).withMethod(http.MethodPost)), 0)
	})
}

func TestMessagesAndMailCost(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	calls := func(name string, arguments args) int { return len(s.tap.during(func() { ada.call(name, arguments) })) }
	equal(t, "a read with nothing cached", calls("read_conversation", chatIn("general")), 5) // three directories, the list, and its one thread

	plain := mailUses(result[mailSendResult](ada, "send_mail", mailToCustomer).ID)
	plain["list_conversations"] = inAcme
	plain["read_conversation"] = chatIn("deploys")
	plain["send_message"] = chatIn("general").with("text", "@Ben hello")
	size := 0
	for _, tool := range tools.AtMCP() {
		if arguments, ours := plain[tool.Name]; ours {
			equal(t, "calls of "+tool.Name, calls(tool.Name, arguments), tool.Calls)
			equal(t, tool.Name+" is assumed", tool.Assumed, strings.Contains(tool.Name, "mail"))
			schema, err := json.Marshal(ada.tools[tool.Name].InputSchema)
			must(t, err)
			size += len(tool.Name) + len(tool.Description) + len(schema)
		}
	}
	if t.Logf("the definitions take %d bytes", size); size > 8000 {
		t.Error("the definitions are too large")
	}
	inThread := inAcme.with("thread_id", sandbox.ThreadRootMessage)
	equal(t, "reading a DM without threads", calls("read_conversation", chatIn(sandbox.AdaBenDM)), 1)
	equal(t, "reading a thread", calls("read_conversation", inThread), 1)
	equal(t, "posting in a thread", calls("send_message", inThread.with("text", "Yes")), 2)
	equal(t, "posting an unknown @word", calls("send_message", chatIn("general").with("text", "@here")), 2)
}

func TestAMessageForAPersonNeverGoesToAChannel(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	sent := s.tap.during(func() {
		for _, name := range []string{"@general", "@Gene ral", "#" + sandbox.Ben} {
			ada.refused("send_message", chatIn(name).with("text", "Between us"), "conversation_id", "list_conversations")
		}
	})
	equal(t, "posts", len(sent.withMethod(http.MethodPost)), 0)
	for _, name := range []string{"@" + sandbox.Ben, "Ben Carter <BEN@example.com>"} {
		equal(t, name, result[chatPage](ada, "read_conversation", chatIn(name)).ConversationID, sandbox.AdaBenDM)
	}
}

func TestToolsReachAReplyThatTheThreadRouteRefuses(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, agent := s.connect(sandbox.Ada), s.areaUser(sandbox.Ada)
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound} {
		s.tap.off()
		reply := result[chatLine](ada, "send_message", inAcme.with("thread_id", sandbox.ThreadRootMessage, "text", "A reply")).ID
		s.tap.on(http.MethodGet, "/thread", answering(status, "application/json", `{"error":{"code":"REFUSED"}}`))

		fetched := ada.call("fetch", args{"id": "message:acme:" + reply})
		contains(t, fetched, "A reply", "Ada Okafor", "this message alone", "/channels/general")
		lacks(t, fetched, "thread_id")
		equal(t, "posts under a reply", len(s.tap.during(func() {
			ada.refused("read_conversation", inAcme.with("thread_id", reply), "thread_id:", "first message")
			ada.refused("send_message", inAcme.with("thread_id", reply, "text", "Another"), "thread_id:", "first message")
		}).withMethod(http.MethodPost)), 0)

		it := args{"message_id": reply}
		agent.run("edit_message", it.with("text", "Edited"), "Edited", "/channels/general")
		agent.run("pin_message", it, `"pinned":true`)
		agent.run("unpin_message", it, `"pinned":false`)
		agent.run("add_reaction", it.with("emoji", "👍"), `"reacted":true`)
		agent.run("remove_reaction", it.with("emoji", "👍"), `"reacted":false`)
		agent.run("delete_message", it, `"deleted":true`)
		ada.refused("fetch", args{"id": "message:acme:" + reply}, "404")
	}
}
