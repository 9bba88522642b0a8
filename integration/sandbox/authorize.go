package sandbox

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// authorization is a checked request to sign in.
type authorization struct {
	client                               *oauthClient
	redirectURI, state, scope, challenge string
}

func (s *Server) showSignIn(r *request) reply {
	params := r.URL.Query()
	return s.withAuthorization(params, func(a authorization) reply {
		form := s.signInForm(authorizePath, params)
		form.Client, form.Scopes = a.client.Name, strings.Fields(a.scope)
		return page(http.StatusOK, "signin", frame{Title: "Sign in to Coline"}, form)
	})
}

func (s *Server) finishSignIn(r *request) reply {
	params := r.form()
	return s.withAuthorization(params, func(a authorization) reply {
		p := s.personByEmail(params.Get("person"))
		if p == nil && params.Has("person") {
			return unknownPerson()
		}
		if p == nil {
			return s.refuseSignIn(a, &oauthError{"access_denied", "The person did not allow access."})
		}
		code := s.tokens.newSecret("col_code_")
		s.tokens.codes[code] = consent{a, p, s.opts.Now().Add(codeLife)}
		return s.returnToClient(a, url.Values{"code": {code}})
	})
}

func (s *Server) withAuthorization(params url.Values, proceed func(authorization) reply) reply {
	a := authorization{
		client:      s.clients[params.Get("client_id")],
		redirectURI: params.Get("redirect_uri"),
		state:       params.Get("state"),
		scope:       cmp.Or(params.Get("scope"), identityScopes),
		challenge:   params.Get("code_challenge"),
	}
	if a.client == nil || !slices.Contains(a.client.RedirectURIs, a.redirectURI) {
		return noticePage(http.StatusBadRequest, "Cannot sign in", "The app or its redirect address is not registered.")
	}
	if refusal := s.checkAuthorization(a, params); refusal != nil {
		return s.refuseSignIn(a, refusal)
	}
	return proceed(a)
}

func (s *Server) checkAuthorization(a authorization, params url.Values) *oauthError {
	switch {
	case params.Get("response_type") != "code":
		return &oauthError{"unsupported_response_type", "response_type must be code."}
	case params.Get("code_challenge_method") != "S256" || len(a.challenge) < 43 || len(a.challenge) > 128:
		return &oauthError{"invalid_request", "An S256 code_challenge of 43 to 128 characters is required."}
	case params.Get("prompt") == "none":
		return &oauthError{"consent_required", "Consent is always shown."}
	}
	for scope := range strings.FieldsSeq(a.scope) {
		if !hasWord(allScopes, scope) {
			return &oauthError{"invalid_scope", "This client cannot have the scope " + scope + "."}
		}
	}
	return s.checkResources(params)
}

func (s *Server) checkResources(params url.Values) *oauthError {
	for _, resource := range params["resource"] {
		if !strings.HasPrefix(resource+"/", s.opts.URL+"/") {
			return &oauthError{"invalid_target", "resource must be an address on this site."}
		}
	}
	return nil
}

func (s *Server) refuseSignIn(a authorization, e *oauthError) reply {
	return s.returnToClient(a, url.Values{"error": {e.Code}, "error_description": {e.Description}})
}

func (s *Server) returnToClient(a authorization, params url.Values) reply {
	params.Set("iss", s.opts.URL)
	if a.state != "" {
		params.Set("state", a.state)
	}
	separator := "?"
	if strings.Contains(a.redirectURI, "?") {
		separator = "&"
	}
	return redirect(a.redirectURI + separator + params.Encode())
}
