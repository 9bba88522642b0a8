package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
)

// newBackend is a Coline that only copies bytes: it has one canned board for each size of list.
func newBackend() http.Handler {
	mux := http.NewServeMux()
	for _, w := range taskLists {
		body := cannedTasks(w.tasks)
		mux.HandleFunc("GET "+w.restPath(), func(response http.ResponseWriter, _ *http.Request) {
			response.Header().Set("Content-Type", "application/json")
			response.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = response.Write(body) // the caller reports a reply that is cut short
		})
	}
	return mux
}

// The parts of a task, as JSON.
var (
	titles = []string{
		`Fix the \"export\" button`, `Réparer la page d’accueil`, `Review the budget for Q3`, `請求書のテンプレートを更新する`,
		`Move sign-in to the new cluster`, `Ship the release notes 🚀`, `Answer the auditor's questions`,
	}
	descriptions = []string{`null`, `"It fails when a row is empty.\nSee the log."`, `"Größe prüfen, dann freigeben."`, `"Agreed on Monday."`}
	statuses     = []string{"Todo", "In progress", "In review", "Done"}
	priorities   = []string{"none", "low", "medium", "high", "urgent"}
	labels       = []string{``, `"bug"`, `"design","équipe"`}
	dueDates     = []string{`null`, `"2027-03-15T10:00:00.000Z"`, `"2027-11-02T16:30:00.000Z"`}
	assignees    = []string{``, ben, zoe, ben + "," + zoe}
)

const (
	ben = `{"id":"usr_1","email":"ben@example.com","firstName":"Ben","lastName":"Carter"}`
	zoe = `{"id":"usr_2","email":"zoe@example.com","firstName":"Zoë","lastName":"Núñez"}`
)

// cannedTasks is Coline's reply for a list of tasks of about 0.5 KB each, the same in every run.
func cannedTasks(count int) []byte {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	tasks := make([]string, count)
	for i := range tasks {
		status := random.IntN(len(statuses))
		tasks[i] = fmt.Sprintf(`{"id":"task_%016[2]x","taskboardId":"brd_1","taskNumber":%[1]d,"identifier":"ENG-%[1]d",`+
			`"title":"%[3]s, part %[1]d","description":%[4]s,"status":{"id":"sts_%[5]d","name":"%[6]s","color":"gray"},`+
			`"isCompleted":%[7]t,"priority":"%[8]s","labels":[%[9]s],"assignees":[%[10]s],"dueDate":%[11]s,`+
			`"createdByUserId":"usr_2","createdAt":"2027-01-02T09:00:00.000Z","updatedAt":"2027-01-02T09:30:00.000Z"}`,
			i+1, random.Uint64(), pick(titles), pick(descriptions), status, statuses[status],
			statuses[status] == "Done", pick(priorities), pick(labels), pick(assignees), pick(dueDates))
	}
	return []byte(`{"data":{"tasks":[` + strings.Join(tasks, ",") + `]}}`)
}
