package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	loginLifetime = 10 * time.Minute
	// loginRetention is how long the client of an expired login can still be told of it.
	loginRetention = time.Hour
	// loginRetryWindow is how long a browser that missed the end of a login can finish it again.
	loginRetryWindow = time.Minute
	callbackTimeout  = 30 * time.Second
)

var (
	errDenied  = oautherr.WithStatus(http.StatusForbidden, oautherr.AccessDenied, "The person did not allow access.")
	errTooSlow = oautherr.New(oautherr.AccessDenied, "The sign-in expired before the person finished it. Start again.")
)

// pendingLogin is a browser's visit to Coline's sign-in.
type pendingLogin struct {
	Verifier string `json:"verifier"`
	Began    int64  `json:"began,omitzero"`
	// Authorization is what the person allowed. Without it, they are signing in to the gateway's own pages.
	Authorization *authorization `json:"authorization,omitempty"`
	// Approval is the id of the approval that they came to see, if they did.
	Approval string `json:"approval,omitempty"`
	// Decision is carried out once Coline has named the person whose it is.
	Decision *decision    `json:"decision,omitempty"`
	Result   *loginResult `json:"result,omitempty"`
}

// loginResult is how a login succeeded. A double click at Coline makes the browser abandon the first
// callback, so it is kept for the second.
type loginResult struct {
	// ColineCode is the digest of the code that was spent for it.
	ColineCode string `json:"coline_code"`
	// Code is for a client. The rest is for the gateway's own pages.
	Code    string `json:"code,omitempty"`
	Session string `json:"session,omitempty"`
	Notice  notice `json:"notice,omitzero"`
}

func (s *Server) loginKey(state string) string {
	return s.Store.Key(secret.Digest(state), "sign_in")
}

func loginPurpose(state string) string {
	return "sign-in:" + state
}

func (s *Server) beginLogin(w http.ResponseWriter, r *http.Request, login pendingLogin) error {
	login.Verifier, login.Began = secret.New(), s.Now().Unix()
	request := upstream.SignInRequest{State: secret.New(), Verifier: login.Verifier, IdentityOnly: login.Authorization == nil}
	if a := login.Authorization; a != nil {
		request.LoginHint, request.MaxAge = a.LoginHint, a.MaxAge
	}
	sealed := envelope[pendingLogin]{Content: login, Browser: s.cookies.markBrowser(w, r), Expires: s.Now().Add(loginLifetime).Unix()}
	if err := sealed.save(r.Context(), s, s.loginKey(request.State), loginPurpose(request.State), loginRetention); err != nil {
		return err
	}
	return redirect(w, r, s.Coline.SignInURL(request))
}

// callback is where Coline sends the browser back. Another browser cannot use the login, nor spoil it.
func (s *Server) callback(w http.ResponseWriter, r *http.Request) error {
	params, err := readParams(w, r)
	if err != nil {
		return err
	}
	// Coline's code works once, so what it buys must be stored though the browser leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), callbackTimeout)
	defer cancel()
	r, state := r.WithContext(ctx), params.Get("state")
	unlock, err := s.Store.Lock(ctx, s.loginKey(state))
	if err != nil {
		return err
	}
	defer unlock()

	stored, err := load[pendingLogin](s, r, s.loginKey(state), loginPurpose(state))
	if errors.Is(err, store.ErrNotFound) {
		return errExpired
	}
	if err != nil {
		return err
	}
	login := stored.Content
	switch expired := stored.expired(s.Now()); {
	case expired && login.Result != nil:
		return errExpired
	case expired:
		return s.failLogin(w, r, login, errTooSlow)
	case login.Result == nil:
		stored.Expires = s.Now().Add(loginRetryWindow).Unix()
	default:
		if answered, err := s.repeatLogin(w, r, login, params); answered || err != nil {
			return err
		}
	}

	result, err := s.finishLogin(r, login, params)
	if err != nil {
		return s.failLogin(w, r, login, err)
	}
	result.ColineCode = secret.Digest(params.Get("code"))
	stored.Content.Result = &result
	if err := stored.save(ctx, s, s.loginKey(state), loginPurpose(state), loginRetryWindow); err != nil {
		s.logFailure(r, err) // only a repeat of this callback would miss it
	}
	return s.deliverLogin(w, r, stored.Content)
}

// repeatLogin answers a second callback, unless that brings a new code which is still of use. A new
// code then gets a grant of its own: a client that redeemed one code twice would lose its grant.
func (s *Server) repeatLogin(w http.ResponseWriter, r *http.Request, login pendingLogin, params url.Values) (answered bool, err error) {
	switch redeemed, err := s.Grants.Redeemed(r.Context(), login.Result.Code); {
	case err != nil:
		return false, err
	case redeemed:
		return true, pages.Write(w, http.StatusOK, pages.Finished{App: describeApp(login.Authorization.terms()), Connected: true})
	case secret.Matches(params.Get("code"), login.Result.ColineCode):
		return true, s.deliverLogin(w, r, login)
	}
	return false, nil
}

func (s *Server) finishLogin(r *http.Request, login pendingLogin, params url.Values) (loginResult, error) {
	tokens, profile, err := s.finishAtColine(r.Context(), params, login.Verifier)
	if err != nil {
		return loginResult{}, err
	}
	if login.Authorization == nil {
		s.Grants.RevokeAtColine(r.Context(), tokens.Access) // it has told us who this is, which is all it was for
		return s.finishPageLogin(r, login, profile)
	}
	var code string
	if err = s.endSessionUnless(r, profile.ID); err == nil {
		code, err = s.createGrant(r, login, tokens, profile)
	}
	if err != nil {
		s.Grants.RevokeAtColine(r.Context(), tokens.Access)
	}
	return loginResult{Code: code}, err
}

func (s *Server) deliverLogin(w http.ResponseWriter, r *http.Request, login pendingLogin) error {
	if login.Authorization != nil {
		return s.returnToClient(w, r, *login.Authorization, url.Values{"code": {login.Result.Code}})
	}
	s.cookies.set(w, sessionCookie, login.Result.Session, sessionLifetime)
	return s.showWithNotice(w, r, login.Result.Notice)
}

// failLogin tells whoever waits for a login. Coline's code may be spent, so reloading would not help.
func (s *Server) failLogin(w http.ResponseWriter, r *http.Request, login pendingLogin, err error) error {
	refused, ok := errors.AsType[*oautherr.Error](err)
	if !ok {
		s.logFailure(r, err)
		refused = oautherr.WithStatus(http.StatusBadGateway, oautherr.TemporarilyUnavailable, "The sign-in at Coline could not be finished. Try again.")
	}
	if login.Authorization != nil {
		return s.failSignIn(w, r, *login.Authorization, refused)
	}
	return s.failPageLogin(w, r, login, refused)
}
