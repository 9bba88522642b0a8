package upstream

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Browser is a person's own sign-in at the site, for the length of one request. It follows the
// cookies that Coline sets meanwhile, as the browser would.
type Browser struct {
	client *Client
	origin string

	mu         sync.Mutex
	cookie     string
	setCookies []string
}

// Browser takes a Cookie header. The caller must have verified that the request came from the origin.
func (c *Client) Browser(cookie, verifiedOrigin string) *Browser {
	return &Browser{client: c, origin: verifiedOrigin, cookie: cookie}
}

// As returns a session with this sign-in, for the person whose it is.
func (b *Browser) As(personID string) *Session {
	return &Session{
		client: b.client, personID: personID, credential: b, browserOrigin: b.origin, observe: b.keepCookies,
		otherProfile: (*Session).profileAsMember, began: time.Now(),
	}
}

// Token implements [Credential].
func (b *Browser) Token(context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cookie, nil
}

// Renew implements [Credential].
func (*Browser) Renew(context.Context, string) (string, error) {
	return "", ErrSignedOut
}

// SetCookies returns the Set-Cookie headers that Coline has sent, for the browser.
func (b *Browser) SetCookies() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.setCookies)
}

func (b *Browser) keepCookies(reply http.Header) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, line := range reply["Set-Cookie"] {
		b.setCookies = append(b.setCookies, line)
		pair, _, _ := strings.Cut(line, ";")
		name, _, _ := strings.Cut(pair, "=")
		others := slices.DeleteFunc(strings.Split(b.cookie, "; "), func(held string) bool { return strings.HasPrefix(held, name+"=") })
		b.cookie = strings.Join(append(others, pair), "; ")
	}
}
