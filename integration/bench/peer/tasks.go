package peer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"sync"
)

// Coline is a client of Coline's REST API.
type Coline struct {
	url    string
	client *http.Client
}

func newColine(url string) *Coline {
	return &Coline{url, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}}}
}

// Arguments are those of list_tasks.
type Arguments struct {
	Workspace string `json:"workspace"`
	BoardID   string `json:"board_id"`
	Limit     int    `json:"limit"`
}

// TaskList is the result of list_tasks.
type TaskList struct {
	Tasks    []taskRow `json:"tasks"`
	Complete bool      `json:"complete"`
	URL      string    `json:"url"`
}

type taskRow struct {
	TaskID         string   `json:"task_id"`
	Identifier     string   `json:"identifier,omitempty"`
	Title          string   `json:"title"`
	Status         string   `json:"status,omitempty"`
	Completed      bool     `json:"completed,omitempty"`
	Priority       string   `json:"priority,omitempty"`
	DueDate        string   `json:"due_date,omitempty"`
	Labels         []string `json:"labels,omitempty"`
	AssigneeEmails []string `json:"assignee_emails,omitempty"`
	URL            string   `json:"url"`
}

type task struct {
	ID         string `json:"id"`
	Identifier string `json:"identifier"`
	Title      string `json:"title"`
	Status     struct {
		Name string `json:"name"`
	} `json:"status"`
	IsCompleted bool     `json:"isCompleted"`
	Priority    string   `json:"priority"`
	DueDate     string   `json:"dueDate"`
	Labels      []string `json:"labels"`
	Assignees   []struct {
		Email string `json:"email"`
	} `json:"assignees"`
}

// ListTasks passes the caller's credential on, and makes of Coline's reply what the gateway does.
func (c *Coline) ListTasks(ctx context.Context, caller http.Header, in Arguments) (TaskList, error) {
	tasks, err := c.tasks(ctx, caller, in)
	if err != nil {
		return TaskList{}, err
	}
	workspace, board := c.url+"/"+url.PathEscape(in.Workspace), url.PathEscape(in.BoardID)
	list := TaskList{Tasks: make([]taskRow, len(tasks)), Complete: true, URL: workspace + "#board/" + board}
	for i, t := range tasks {
		row := &list.Tasks[i]
		*row = taskRow{
			TaskID: t.ID, Identifier: t.Identifier, Title: t.Title, Status: t.Status.Name, Completed: t.IsCompleted,
			Priority: t.Priority, DueDate: t.DueDate, Labels: t.Labels, URL: workspace + "#task/" + board + "/" + url.PathEscape(t.ID),
		}
		for _, assignee := range t.Assignees {
			row.AssigneeEmails = append(row.AssigneeEmails, assignee.Email)
		}
	}
	return list, nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (c *Coline) tasks(ctx context.Context, caller http.Header, in Arguments) ([]task, error) {
	target := fmt.Sprintf("%s/api/v1/workspaces/%s/taskboards/%s/tasks?limit=%d",
		c.url, url.PathEscape(in.Workspace), url.PathEscape(in.BoardID), cmp.Or(in.Limit, 100))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", caller.Get("Authorization"))
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("Coline answered %s", response.Status)
	}
	body := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	var reply struct {
		Data struct {
			Tasks []task `json:"tasks"`
		} `json:"data"`
	}
	err = json.Unmarshal(body.Bytes(), &reply)
	return reply.Data.Tasks, err
}
