package main

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
)

// work is the subject of one table.
type work struct {
	name string
	// tasks is the length of the list that list_tasks returns, or 0 for other work.
	tasks int
}

var (
	oneTask      = work{"tasks-1", 1}
	hundredTasks = work{"tasks-100", 100}
	listTools    = work{name: "tools"}
	manyGrants   = work{"grants", oneTask.tasks}
	idle         = work{name: "idle"}
	// longBoard is not measured, since it is more than one result may hold.
	longBoard = work{"long board", 1000}

	taskLists = []work{oneTask, hundredTasks, longBoard}
	calls     = []work{oneTask, hundredTasks, listTools, manyGrants}
	allWork   = []string{oneTask.name, hundredTasks.name, listTools.name, manyGrants.name, idle.name}
)

func (w work) restPath() string {
	return fmt.Sprintf("/api/v1/workspaces/acme/taskboards/brd_%012d/tasks", w.tasks)
}

func (w work) message(id string) string {
	if w == listTools {
		return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/list"}`
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"list_tasks",`+
		`"arguments":{"workspace":"acme","board_id":"brd_%012d","limit":1000}}}`, id, w.tasks)
}

// answer is what a reply means, whatever its order of members and of tools.
type answer struct {
	structured map[string]any
	tools      map[any]map[string]any
}

// readAnswer refuses a reply that does not do the work, or whose text copy differs from its result.
func (w work) readAnswer(reply []byte) (answer, error) {
	var message struct {
		Result struct {
			Tools      []map[string]any `json:"tools"`
			Structured map[string]any   `json:"structuredContent"`
			Content    []struct {
				Text string `json:"text"`
			} `json:"content"`
		} `json:"result"`
	}
	if err := json.Unmarshal(reply, &message); err != nil {
		return answer{}, err
	}
	result := message.Result
	if w == listTools {
		tools := map[any]map[string]any{}
		for _, tool := range result.Tools {
			tools[tool["name"]] = tool
		}
		if tools["list_tasks"] == nil {
			return answer{}, fmt.Errorf("list_tasks is not listed: %.300s", reply)
		}
		return answer{tools: tools}, nil
	}
	if tasks, _ := result.Structured["tasks"].([]any); len(tasks) != w.tasks || len(result.Content) != 1 {
		return answer{}, fmt.Errorf("want %d tasks and one text copy: %.300s", w.tasks, reply)
	}
	var copied map[string]any
	if json.Unmarshal([]byte(result.Content[0].Text), &copied) != nil || !reflect.DeepEqual(copied, result.Structured) {
		return answer{}, errors.New("the text copy differs from structuredContent")
	}
	return answer{structured: result.Structured}, nil
}

// compare checks that a reply means the same as the gateway's.
func (w work) compare(reply, gatewayReply []byte) error {
	got, gotErr := w.readAnswer(reply)
	want, wantErr := w.readAnswer(gatewayReply)
	if err := errors.Join(gotErr, wantErr); err != nil {
		return err
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("the answer differs from the gateway's:\n%.1000s\n%.1000s", reply, gatewayReply)
	}
	return nil
}
