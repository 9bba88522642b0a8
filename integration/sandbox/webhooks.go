package sandbox

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	webhookAttempts   = 6
	firstWebhookPause = 100 * time.Millisecond // doubled after each attempt
)

// webhookSender delivers app events to one address.
type webhookSender struct {
	url, secret string
	client      *http.Client
	stopped     context.Context
	stop        context.CancelFunc
	deliveries  sync.WaitGroup
}

// InstallApp turns on Coline's app webhooks in every workspace, in place of any earlier address.
// Call [Server.Close] to end them.
//
// Each later change is posted to baseURL + "/coline/events" as task.created, task.updated,
// task.deleted, message.created, message.updated, message.deleted, calendar_event.created or
// member.left, whoever may see it: private boards, channels and DMs are included. A changed event and
// mail send nothing.
//
// x-coline-signature is the hex HMAC-SHA256, keyed with secret, of x-coline-timestamp (an ISO 8601
// time from [Options.Now]), a dot and the body. Deliveries run in the background, in no set order.
// One that gets no 2xx is repeated, with the same x-coline-delivery-id, five times in three seconds.
func (s *Server) InstallApp(baseURL, secret string) {
	sender := &webhookSender{
		url: strings.TrimRight(baseURL, "/") + "/coline/events", secret: secret,
		client: &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxConnsPerHost: 8, MaxIdleConnsPerHost: 8}},
	}
	sender.stopped, sender.stop = context.WithCancel(context.Background())
	s.replaceWebhooks(sender)
}

// Close turns app webhooks off, drops those and outside agents' events that are not yet delivered,
// and waits for their goroutines. The server still answers requests, and [Server.InstallApp] may be
// called again.
func (s *Server) Close() {
	s.replaceWebhooks(nil)
	s.stopAgentDeliveries()
}

func (s *Server) replaceWebhooks(next *webhookSender) {
	s.mu.Lock()
	previous := s.webhooks
	s.webhooks = next
	s.mu.Unlock()
	if previous != nil {
		previous.stop()
		previous.deliveries.Wait()
		previous.client.CloseIdleConnections()
	}
}

// announce starts the delivery of an app event. Its caller holds the lock, so it does not wait.
func (s *Server) announce(w *workspace, eventType string, data any) {
	sender := s.webhooks
	if sender == nil {
		return
	}
	id, timestamp := newUUID(), s.opts.Now().UTC().Format(javaScriptTime)
	body := jsonReply(http.StatusOK, struct {
		Type        string `json:"type"`
		DeliveryID  string `json:"deliveryId"`
		Timestamp   string `json:"timestamp"`
		WorkspaceID string `json:"workspaceId"` // without the optional workspace object, and so without a slug
		Data        any    `json:"data"`
	}{eventType, id, timestamp, w.id, data}).body
	sender.deliveries.Go(func() { sender.deliver(id, timestamp, body) })
}

func (w *webhookSender) deliver(id, timestamp string, body []byte) {
	mac := hmac.New(sha256.New, []byte(w.secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	header := http.Header{
		"Content-Type":         {"application/json"},
		"X-Coline-Delivery-Id": {id},
		"X-Coline-Timestamp":   {timestamp},
		"X-Coline-Signature":   {hex.EncodeToString(mac.Sum(nil))},
	}
	for attempt := 1; !w.post(header, body) && attempt < webhookAttempts; attempt++ {
		select {
		case <-time.After(firstWebhookPause << (attempt - 1)):
		case <-w.stopped.Done():
			return
		}
	}
}

// post reports whether the receiver took the delivery.
func (w *webhookSender) post(header http.Header, body []byte) bool {
	r, err := http.NewRequestWithContext(w.stopped, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return false
	}
	r.Header = header
	response, err := w.client.Do(r)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode/100 == 2
}

func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
