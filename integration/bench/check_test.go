package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestOnlyAnEqualAnswerPasses(t *testing.T) {
	const a, b = `{"tasks":[{"title":"a"}],"complete":true}`, `{"tasks":[{"title":"b"}],"complete":true}`
	result := func(structured, text string) string {
		return fmt.Sprintf(`{"result":{"structuredContent":%s,"content":[{"type":"text","text":%q}]}}`, structured, text)
	}
	const failure, tools = `{"error":{"code":-32603}}`, `{"result":{"tools":[{"name":"list_tasks"},{"name":"fetch"}]}}`
	for name, c := range map[string]struct {
		work           work
		reply, gateway string
		passes         bool
	}{
		"members in another order": {oneTask, result(`{"complete":true,"tasks":[{"title":"a"}]}`, a), result(a, a), true},
		"another result":           {oneTask, result(b, b), result(a, a), false},
		"another text copy":        {oneTask, result(a, b), result(a, a), false},
		"too few tasks in both":    {hundredTasks, result(a, a), result(a, a), false},
		"the same failure":         {listTools, failure, failure, false},
		"tools in another order":   {listTools, `{"result":{"tools":[{"name":"fetch"},{"name":"list_tasks"}]}}`, tools, true},
		"a missing tool":           {listTools, `{"result":{"tools":[{"name":"list_tasks"}]}}`, tools, false},
	} {
		if err := c.work.compare([]byte(c.reply), []byte(c.gateway)); (err == nil) != c.passes {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestLoadKeepsToItsCountAndChecksEveryReply(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer good" {
			_, _ = io.Copy(w, r.Body)
		}
	}))
	defer echo.Close()
	s := &stack{address: echo.Listener.Addr().String()}
	checked, err := s.ask(t.Context(), oneTask, "good")
	if err != nil {
		t.Fatal(err)
	}
	l := load{stack: s, work: oneTask, clients: 4, checked: checked}
	if latencies, err := l.run(t.Context(), []string{"good"}, time.Minute, 50); err != nil || len(latencies) != 50 {
		t.Errorf("made %d of 50 calls, with error %v", len(latencies), err)
	}
	if _, err := l.run(t.Context(), []string{"good", "good", "bad"}, time.Minute, 3); err == nil {
		t.Error("a wrong reply passed")
	}
}
