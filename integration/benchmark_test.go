package integration

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

const benchmarkClientsPerCore = 8

var cpuMetric = regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)`)

// cpuTime is the user and system time that the Caddy process has used.
func (r *replica) cpuTime() time.Duration {
	r.t.Helper()
	seconds, err := strconv.ParseFloat(cpuMetric.FindStringSubmatch(r.metrics())[1], 64)
	must(r.t, err)
	return time.Duration(seconds * float64(time.Second))
}

// reportCPU reports Caddy's own CPU time, which leaves out the clients, Valkey and the backend.
func reportCPU(b *testing.B, r *replica) (stop func()) {
	before := r.cpuTime()
	return func() {
		b.StopTimer()
		b.ReportMetric(float64((r.cpuTime()-before).Microseconds())/float64(b.N), "caddy-µs/op")
	}
}

// measure makes requests from several clients at once, and checks that each reply holds want.
func measure(b *testing.B, r *replica, want string, request func() reply) {
	b.Helper()
	contains(b, request().expect(b, http.StatusOK).Body, want)
	b.SetParallelism(benchmarkClientsPerCore)
	defer reportCPU(b, r)()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if got := request(); !strings.Contains(got.Body, want) {
				b.Errorf("got status %d: %.300s", got.Status, got.Body)
				return
			}
		}
	})
}

// showLongTaskList teaches the gateway that Coline's cap is above the lists that are timed. A canned reply
// ignores filters, so the longest list would be searched for more at every call.
func (s *stack) showLongTaskList(token string) {
	s.t.Helper()
	s.tap.on(http.MethodGet, "/tasks", answering(http.StatusOK, "application/json", cannedTasks(1000)))
	contains(s.t, s.agentRPC(token, toolCall(1, "list_tasks", onEngineering)).Body, `"ENG-1"`)
}

// cannedTasks is Coline's reply for a list of tasks, of about 0.5 KB each.
func cannedTasks(count int) string {
	tasks := make([]string, count)
	for i := range tasks {
		tasks[i] = fmt.Sprintf(`{"id":"task_%012d","taskboardId":"brd_1","taskNumber":%[1]d,"identifier":"ENG-%[1]d",`+
			`"title":"Réparer the \"export\" button, part %[1]d","description":"It fails when a row is empty.\nSee the log.",`+
			`"status":{"id":"sts_1","key":"todo","name":"Todo","color":"gray","isCompleted":false},"priority":"high",`+
			`"labels":["bug"],"assignees":[{"id":"usr_1","email":"ben@example.com","firstName":"Ben","lastName":"Carter","avatarUrl":null}],`+
			`"isCompleted":false,"dueDate":"2027-03-15T10:00:00.000Z","completedAt":null,"createdByUserId":"usr_2",`+
			`"createdAt":"2027-01-02T09:00:00.000Z","updatedAt":"2027-01-02T09:30:00.000Z"}`, i+1)
	}
	return `{"data":{"tasks":[` + strings.Join(tasks, ",") + `]}}`
}
