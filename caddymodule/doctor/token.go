package doctor

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	signInCheck = "oauth.sign_in"
	clientName  = "Coline Gateway doctor"
	// signInTimeout is a person's time, so the run's own timeout begins after it.
	signInTimeout = 5 * time.Minute
)

// signIn gets the examination a token through a client of its own, so that revoking it signs nobody out of the
// gateway. Unless it fails, revoke must be called.
func (e *examination) signIn(ctx context.Context) (revoke func() Check, err error) {
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()
	own := e.Config
	own.PublicURL = "http://" + listener.Addr().String()
	coline, err := registered(ctx, own)
	if err != nil {
		return nil, fmt.Errorf("registering a client: %s", upstream.Summary(err))
	}
	defer coline.Close()

	request := upstream.SignInRequest{State: secret.New(), Verifier: secret.New()}
	e.OpenBrowser(coline.SignInURL(request))
	answer, err := awaitCallback(ctx, listener, request.State)
	switch {
	case err != nil:
		return nil, err
	case answer.Has("iss") && answer.Get("iss") != own.SiteURL:
		return nil, fmt.Errorf("the answer came from %s, which is not site_url", suggest.Quote(answer.Get("iss")))
	case answer.Get("code") == "":
		return nil, fmt.Errorf("Coline answered %s", suggest.Quote(answer.Get("error")))
	}
	// An interrupt must not lose a token that Coline has issued.
	redeeming, cancel := uninterruptible(ctx)
	defer cancel()
	tokens, err := coline.Exchange(redeeming, answer.Get("code"), request.Verifier)
	if err != nil {
		return nil, fmt.Errorf("redeeming the code: %s", upstream.Summary(err))
	}
	e.Token = tokens.Access
	return func() Check {
		defer coline.Close()
		ctx, cancel := uninterruptible(ctx)
		defer cancel()
		if err := coline.Revoke(ctx, tokens.Access); err != nil {
			return found(signInCheck, fault, "the token could not be revoked: "+upstream.Summary(err)).
				advising(fmt.Sprintf("Disconnect %q in your settings at Coline.", clientName))
		}
		return found(signInCheck, passed, "signed in, and revoked the token afterwards")
	}, nil
}

// registered returns a client like the one of cfg, with an id and a secret that Coline has just made for it.
func registered(ctx context.Context, cfg config.Config) (*upstream.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	coline, err := upstream.New(cfg)
	if err != nil {
		return nil, err
	}
	defer coline.Close()
	metadata, err := coline.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	made, err := coline.Register(ctx, metadata, clientName)
	if err != nil {
		return nil, err
	}
	cfg.ClientID, cfg.ClientSecret = made.ClientID, made.ClientSecret
	return upstream.New(cfg)
}

// awaitCallback returns the query that Coline sends the browser back with. Any other request is refused, and
// does not end the wait.
func awaitCallback(ctx context.Context, listener net.Listener, state string) (url.Values, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: stepTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != upstream.CallbackPath || subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the sign-in that doctor is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "Doctor has Coline's answer. You can close this page and return to the terminal.\n"
		// The page is sent whole before the server is told to close.
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		_, _ = io.WriteString(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return nil, errors.New("the sign-in was not finished in the browser")
	}
}
