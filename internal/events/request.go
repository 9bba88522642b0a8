package events

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

// WebhookMode is the one way in which events are delivered.
const WebhookMode = "webhook"

const (
	defaultLifetime = 7 * 24 * time.Hour
	minLifetime     = time.Minute
	maxLifetime     = 30 * 24 * time.Hour
	maxURLLength    = 2048
)

// Request is the params of events/subscribe and events/unsubscribe.
type Request struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	TTLMs     jsontext.Value `json:"ttlMs"`
	Delivery  struct {
		Mode   string `json:"mode"`
		URL    string `json:"url"`
		Secret string `json:"secret"`
	} `json:"delivery"`
}

// subscriptionRequest is a request in canonical form, but for its workspace.
type subscriptionRequest struct {
	event     *watch.Definition
	arguments watch.Arguments
	url, host string
}

func (w subscriptionRequest) subscriptionID(access *grant.Access, workspaceID string) string {
	return "sub_" + secret.ID(access.PrincipalID, w.event.Name, workspaceID, w.arguments.Filter(), w.url)
}

func (r Request) read() (w subscriptionRequest, err error) {
	if w.event, err = r.event(); err != nil {
		return w, err
	}
	clean, err := schema.Conform(w.event.Input, r.Arguments)
	if err != nil {
		return w, invalid("%s", err)
	}
	if err := json.Unmarshal(clean, &w.arguments); err != nil {
		return w, err
	}
	if mode := strings.TrimSpace(r.Delivery.Mode); mode != "" && !strings.EqualFold(mode, WebhookMode) {
		return w, refuse(Unsupported, Detail{Feature: "deliveryMode", Value: fmt.Sprintf("%.64s", mode)}, "Events are delivered only by webhook. Set delivery.mode to %q.", WebhookMode)
	}
	w.url, w.host, err = callbackURL(r.Delivery.URL)
	return w, err
}

func (r Request) event() (*watch.Definition, error) {
	name := strings.ToLower(strings.TrimSpace(r.Name))
	if name == "" {
		return nil, invalid("name: missing. Give one from events/list.")
	}
	if event := watch.Named(name); event != nil {
		return event, nil
	}
	names := make([]string, len(watch.Definitions))
	for i, event := range watch.Definitions {
		names[i] = event.Name
	}
	return nil, refuse(NotFound, Detail{Kind: "event"}, "There is no event %s.%s", suggest.Quote(r.Name), suggest.DidYouMean(name, names))
}

// callbackURL never quotes the URL, which may hold a secret.
func callbackURL(written string) (canonical, host string, err error) {
	if len(written) > maxURLLength {
		return "", "", invalid("delivery.url: longer than %d bytes.", maxURLLength)
	}
	u, err := url.Parse(strings.TrimSpace(written))
	switch {
	case err != nil || u.Scheme != "https" || u.Hostname() == "" || strings.Contains(u.RawQuery, " "):
		return "", "", invalid("delivery.url: give an absolute https URL, such as https://example.com/events.")
	case u.User != nil:
		return "", "", invalid("delivery.url: leave out the user name and password. The signature shows who sends.")
	}
	origin := config.Origin(u)
	u.Host, u.Fragment = strings.TrimPrefix(origin, "https://"), ""
	if u.Path == "" {
		u.Path = "/"
	}
	return u.String(), u.Host, nil
}

// lifetime grants what it can of ttlMs, where null asks for no end.
func (r Request) lifetime() (time.Duration, error) {
	switch r.TTLMs.Kind() {
	case 0:
		return defaultLifetime, nil
	case 'n':
		return maxLifetime, nil
	case '0':
		asked, _ := strconv.ParseFloat(string(r.TTLMs), 64) // one that is out of range is infinite
		return max(time.Duration(min(max(asked, 0), float64(maxLifetime.Milliseconds())))*time.Millisecond, minLifetime), nil
	}
	return 0, invalid("ttlMs: give a number of milliseconds, or leave it out for seven days.")
}
