package oauth

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/secret"
)

const (
	maxStateBytes     = 4096
	maxNonceBytes     = 512
	maxLoginHintBytes = 320
)

// authorization is a client's request once it has been checked.
type authorization struct {
	ClientID    string         `json:"client_id"`
	ClientName  string         `json:"client_name"`
	RedirectURI string         `json:"redirect_uri"`
	Endpoint    grant.Endpoint `json:"endpoint"`
	Scope       string         `json:"scope"`
	State       string         `json:"state"`
	Challenge   string         `json:"challenge"`
	Nonce       string         `json:"nonce"`
	LoginHint   string         `json:"login_hint"`
	// MaxAge is how many seconds ago the person may have signed in at Coline. prompt=login makes it 0.
	MaxAge   *int64 `json:"max_age,omitzero"`
	ReadOnly bool   `json:"read_only,omitzero"`
}

func (a authorization) terms() grant.Terms {
	return grant.Terms{
		ClientID: a.ClientID, ClientName: a.ClientName, RedirectURI: a.RedirectURI,
		Endpoint: a.Endpoint, Scopes: scope.Parse(a.Scope), ReadOnly: a.ReadOnly,
	}
}

// authorize shows the consent page. It does so every time: Coline sees only the gateway, so its own
// page cannot tell the person which client is asking.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) error {
	params, err := readParams(w, r)
	if err != nil {
		return err
	}
	a, err := s.identify(r, params)
	if err != nil {
		return err
	}
	if refused, ok := errors.AsType[*oautherr.Error](s.complete(&a, params)); ok {
		return s.refuseUnasked(w, r, a, refused)
	}
	return s.askConsent(w, r, a)
}

// identify settles who is asking and where the answer goes. Until then, nothing may redirect.
func (s *Server) identify(r *http.Request, params url.Values) (authorization, error) {
	if len(params["client_id"]) > 1 || len(params["redirect_uri"]) > 1 {
		return authorization{}, errRepeated
	}
	if len(params.Get("state")) > maxStateBytes { // an answer would have to repeat it
		return authorization{}, oautherr.New(oautherr.InvalidRequest, "state is longer than %d bytes.", maxStateBytes)
	}
	client, err := s.clients.Find(r.Context(), params.Get("client_id"))
	if err != nil {
		return authorization{}, err
	}
	redirectURI, err := client.RedirectURI(params.Get("redirect_uri"))
	if err != nil {
		return authorization{}, err
	}
	a := authorization{ClientID: client.ID, ClientName: client.Name, RedirectURI: redirectURI, State: params.Get("state")}
	return a, s.clients.Permit(client.ID, redirectURI)
}

// complete fills in the rest of the request. Every error is a refusal.
func (s *Server) complete(a *authorization, params url.Values) error {
	named, resourceErr := namedEndpoint(s.issuer, params["resource"])
	if err := errors.Join(refuseRepeats(params), require(params, "response_type"), checkFlow(params), resourceErr); err != nil {
		return err
	}
	prompts := strings.Fields(params.Get("prompt"))
	if slices.Contains(prompts, "none") {
		return oautherr.New(oautherr.ConsentRequired, "Consent is always asked, so prompt=none cannot succeed.")
	}
	if written := params.Get("max_age"); written != "" {
		seconds, err := strconv.ParseInt(written, 10, 64)
		if err != nil || seconds < 0 {
			return oautherr.New(oautherr.InvalidRequest, "max_age must be a whole number of seconds.")
		}
		a.MaxAge = &seconds
	}
	if slices.Contains(prompts, "login") {
		a.MaxAge = new(int64)
	}
	endpoint, scopes := offer(named, scope.Parse(params.Get("scope")))
	a.Endpoint, a.Scope = endpoint, scopes.String()
	a.Challenge, a.Nonce = challengeOf(params), params.Get("nonce")
	if hint := params.Get("login_hint"); len(hint) <= maxLoginHintBytes {
		a.LoginHint = hint
	}
	return nil
}

// challengeOf forgives the padding that RFC 7636 says to leave off.
func challengeOf(params url.Values) string {
	return strings.TrimSuffix(params.Get("code_challenge"), "=")
}

func checkFlow(params url.Values) error {
	switch mode := params.Get("response_mode"); {
	case params.Get("request") != "":
		return oautherr.New(oautherr.RequestNotSupported, "Send plain parameters, not a request object.")
	case params.Get("request_uri") != "":
		return oautherr.New(oautherr.RequestURINotSupported, "Send plain parameters, not a request object.")
	case params.Get("response_type") != "code":
		return oautherr.New(oautherr.UnsupportedResponseType, "response_type must be code.")
	case mode != "" && mode != "query":
		return oautherr.New(oautherr.InvalidRequest, "response_mode must be query.")
	case params.Get("code_challenge_method") != "S256":
		return oautherr.New(oautherr.InvalidRequest, "PKCE is required, and code_challenge_method must be S256.")
	case !secret.HasForm(challengeOf(params), "", secret.Length):
		return oautherr.New(oautherr.InvalidRequest, "code_challenge must be a SHA-256 digest in base64url: 43 characters.")
	case len(params.Get("nonce")) > maxNonceBytes:
		return oautherr.New(oautherr.InvalidRequest, "nonce is longer than %d bytes.", maxNonceBytes)
	}
	return nil
}

// refuseUnasked answers a faulty request before the person has seen anything. Anyone can register any
// site, so a browser is not sent to one unawares (RFC 9700 §4.11.2): it gets a page with the link.
func (s *Server) refuseUnasked(w http.ResponseWriter, r *http.Request, a authorization, refused *oautherr.Error) error {
	location, destination := s.responseURL(a, refusalParams(refused)), mcpclient.DestinationOf(a.RedirectURI)
	isBrowser := strings.Contains(r.Header.Get("Accept"), "text/html")
	if !isBrowser || destination.OnDevice || s.clients.Restricted() {
		return s.returnToClient(w, r, a, refusalParams(refused))
	}
	problem := explain(refused)
	problem.Link, problem.LinkText = location, "Return to "+destination.Host
	return pages.Write(w, http.StatusBadRequest, problem)
}
