package oauth

import (
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/oauth/jose"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/scope"
)

// resourceMetadata is RFC 9728's.
type resourceMetadata struct {
	Resource      string   `json:"resource"`
	Name          string   `json:"resource_name"`
	Servers       []string `json:"authorization_servers"`
	Scopes        []string `json:"scopes_supported"`
	BearerMethods []string `json:"bearer_methods_supported"`
}

func scopesOf(endpoint grant.Endpoint) scope.Set {
	if endpoint == grant.Catalog {
		return toolScopes
	}
	return scope.Workspace
}

func (s *Server) resourceMetadata(endpoint grant.Endpoint) resourceMetadata {
	return resourceMetadata{
		Resource:      s.issuer + string(endpoint),
		Name:          "Coline",
		Servers:       []string{s.issuer},
		Scopes:        scopesOf(endpoint).Names(),
		BearerMethods: []string{"header"},
	}
}

// serverMetadata is RFC 8414's and OpenID Connect Discovery's in one.
type serverMetadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	UserInfoEndpoint      string   `json:"userinfo_endpoint"`
	KeySetURL             string   `json:"jwks_uri"`
	Scopes                []string `json:"scopes_supported"`
	ResponseTypes         []string `json:"response_types_supported"`
	ResponseModes         []string `json:"response_modes_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	TokenAuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	TokenAuthAlgorithms   []string `json:"token_endpoint_auth_signing_alg_values_supported"`
	RevokeAuthMethods     []string `json:"revocation_endpoint_auth_methods_supported"`
	RevokeAuthAlgorithms  []string `json:"revocation_endpoint_auth_signing_alg_values_supported"`
	SubjectTypes          []string `json:"subject_types_supported"`
	IDTokenAlgorithms     []string `json:"id_token_signing_alg_values_supported"`
	Claims                []string `json:"claims_supported"`
	MetadataDocuments     bool     `json:"client_id_metadata_document_supported"`
	IssuerParameter       bool     `json:"authorization_response_iss_parameter_supported"`
	RequestURIParameter   bool     `json:"request_uri_parameter_supported"` // taken as true when left out
}

func (s *Server) serverMetadata() serverMetadata {
	return serverMetadata{
		Issuer:                s.issuer,
		AuthorizationEndpoint: s.issuer + pathAuthorize,
		TokenEndpoint:         s.issuer + pathToken,
		RegistrationEndpoint:  s.issuer + pathRegister,
		RevocationEndpoint:    s.issuer + pathRevoke,
		UserInfoEndpoint:      s.issuer + pathUserInfo,
		KeySetURL:             s.issuer + pathKeySet,
		Scopes:                append((scope.Identity | scope.Workspace | toolScopes).Names(), "offline_access"),
		ResponseTypes:         []string{"code"},
		ResponseModes:         []string{"query"},
		GrantTypes:            mcpclient.GrantTypes,
		ChallengeMethods:      []string{"S256"},
		TokenAuthMethods:      mcpclient.AuthMethods,
		TokenAuthAlgorithms:   jose.AssertionAlgorithms,
		RevokeAuthMethods:     mcpclient.AuthMethods,
		RevokeAuthAlgorithms:  jose.AssertionAlgorithms,
		SubjectTypes:          []string{"public"},
		IDTokenAlgorithms:     []string{jose.SigningAlgorithm},
		Claims:                claimNames,
		MetadataDocuments:     true,
		IssuerParameter:       true,
	}
}

func (s *Server) keySet(w http.ResponseWriter, r *http.Request) error {
	keys, err := s.signer.PublicKeys(r.Context())
	if err != nil {
		return err
	}
	return writePublic(w, struct {
		Keys []jsontext.Value `json:"keys"`
	}{keys})
}

func writePublic(w http.ResponseWriter, document any) error {
	w.Header().Set("Cache-Control", "public, max-age=300")
	return httpx.WriteJSON(w, http.StatusOK, document)
}

// Challenge returns the WWW-Authenticate value for an endpoint. cause is the error from
// [grant.Store.Admit], or nil when no token was sent.
func (s *Server) Challenge(endpoint grant.Endpoint, cause error) string {
	challenge := `Bearer resource_metadata="` + s.issuer + pathResourceMetadata + string(endpoint) + `", scope="` + scopesOf(endpoint).String() + `"`
	switch {
	case cause == nil:
		return challenge
	case errors.Is(cause, grant.ErrInsufficientScope):
		return challenge + `, error="insufficient_scope", error_description="Sign in again and ask for these scopes."`
	}
	return challenge + `, error="invalid_token", error_description="` + errBadToken.Description + `"`
}
