//go:build unix

package integration

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/webhook"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
)

// addIdleSubscriptions stores subscriptions of other people in other workspaces, whose next poll is
// tomorrow, and returns their ids.
func (s *eventStack) addIdleSubscriptions(count int, url string) []string {
	ids, tomorrow := make([]string, count), s.now().Add(24*time.Hour)
	for i := range ids {
		ids[i] = fmt.Sprint("sub_", i)
		must(s.t, s.store.Save(s.t.Context(), ids[i], eventstore.Terms{
			PersonID: fmt.Sprint("person", i/4), WorkspaceID: fmt.Sprint("workspace", i/40), Event: "task.updated", Since: s.now(), Expires: tomorrow,
		}, eventstore.Target{URL: url, Secret: firstEventSecret}, tomorrow))
	}
	return ids
}

var valkeyCPUMetric = regexp.MustCompile(`(?m)^used_cpu_(?:sys|user):([\d.]+)`)

// BenchmarkOneEvent follows a change from Coline's webhook through the watch to its delivery.
func BenchmarkOneEvent(b *testing.B) {
	for _, unrelated := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(unrelated, " unrelated"), func(b *testing.B) {
			valkey := valkeytest.Start(b)
			s := newEventStack(b, setup{Valkey: valkey.URL()}, fmt.Sprintf("app_webhook_secret %q", appWebhookSecret))
			s.addIdleSubscriptions(unrelated, s.receiver.URL)
			s.subscribe(s.signIn(sandbox.Ada), "/", "task.updated")
			s.coline.InstallApp(s.URL, appWebhookSecret)
			arrived := make(chan struct{}, 1)
			s.receiver.answer(func(seenDelivery) int { arrived <- struct{}{}; return http.StatusOK })
			valkeyCPU := func() (micros float64) {
				info, err := valkey.Command("INFO", "cpu")
				must(b, err)
				for _, match := range valkeyCPUMetric.FindAllStringSubmatch(info, -1) {
					seconds, _ := strconv.ParseFloat(match[1], 64)
					micros += seconds * 1e6
				}
				return micros
			}
			caddyBefore, valkeyBefore := s.cpuTime(), valkeyCPU()
			for i := 0; b.Loop(); i++ {
				s.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"title": fmt.Sprint("title ", i)})
				receive(b, "the delivery", arrived)
			}
			b.ReportMetric(float64((s.cpuTime()-caddyBefore).Microseconds())/float64(b.N), "caddy-µs/op")
			b.ReportMetric((valkeyCPU()-valkeyBefore)/float64(b.N), "valkey-µs/op")
		})
	}
}

func ownCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// receiverElsewhere starts a process that answers 200 under the receiver's certificate.
func (s *eventStack) receiverElsewhere() string {
	process, port := &replica{t: s.t, dir: s.t.TempDir()}, valkeytest.FreePort(s.t)
	key, err := x509.MarshalPKCS8PrivateKey(s.receiver.TLS.Certificates[0].PrivateKey)
	must(s.t, err)
	keyFile := filepath.Join(process.dir, "key.pem")
	must(s.t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	must(s.t, os.WriteFile(process.caddyfilePath(), fmt.Appendf(nil,
		"{\nadmin off\nauto_https off\nservers {\nprotocols h1 h2\n}\n}\nhttps://127.0.0.1:%s {\nbind 127.0.0.1\ntls %s %s\nrespond 200\n}\n", port, s.receiver.caFile, keyFile), 0o600))
	s.t.Cleanup(process.finish)
	process.start()
	return "https://127.0.0.1:" + port
}

// BenchmarkDelivery compares the CPU time that this process spends to queue and deliver an event with
// what it spends on a bare signed POST. An operation is 2,000 of each, spread over some queues or as
// many goroutines.
func BenchmarkDelivery(b *testing.B) {
	const events = 2000
	for _, queues := range []int{2, 100, events} {
		b.Run(fmt.Sprint(queues, " queues"), func(b *testing.B) {
			s := newClockedEventStack(b, setup{Valkey: valkeytest.Start(b).URL()}, config.Events{})
			url := s.receiverElsewhere()
			ids := s.addIdleSubscriptions(queues, url)
			client, err := outbound.New(s.config.Outbound)
			must(b, err)
			defer client.Close()
			post := func() {
				message := webhook.Message{URL: url, ID: "evt_1", Body: []byte(strings.Repeat("word ", 114)), Secrets: []string{firstEventSecret}}
				if result, err := webhook.Send(b.Context(), client, message, time.Now()); err != nil || result.Outcome != webhook.Delivered {
					b.Error(result, err)
				}
			}
			timed := func(each func(id string), wait func()) time.Duration {
				before := ownCPUTime(b)
				var senders sync.WaitGroup
				places := make(chan struct{}, 100)
				for _, id := range ids {
					places <- struct{}{}
					senders.Go(func() { each(id); <-places })
				}
				senders.Wait()
				wait()
				return ownCPUTime(b) - before
			}
			// The first requests open the connections.
			post()
			s.queueEvents(ids[0], 0, 1)
			s.rest()

			var bare, delivery time.Duration
			for b.Loop() {
				bare += timed(func(string) {
					for range events / queues {
						post()
					}
				}, func() {})
				delivery += timed(func(id string) { s.queueEvents(id, 0, events/queues) }, s.rest)
			}
			if sub, err := s.store.Subscription(b.Context(), ids[queues-1]); err != nil || sub.LastDelivery.IsZero() || sub.LastError != "" {
				b.Fatalf("%+v, %v", sub, err)
			}
			b.ReportMetric(float64(bare.Microseconds())/float64(events*b.N), "bare-µs")
			b.ReportMetric(float64(delivery.Microseconds())/float64(events*b.N), "delivery-µs")
			b.ReportMetric(float64(delivery)/float64(bare), "ratio")
		})
	}
}
