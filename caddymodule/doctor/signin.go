package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/upstream"
)

func (e *examination) checkMetadata(ctx context.Context) []Check {
	metadata, err := e.coline.Metadata(ctx)
	if err != nil {
		return []Check{found("oauth.metadata", fault, e.Config.Upstream+upstream.MetadataPath+": "+upstream.Summary(err)).
			advising("Check that upstream, or else site_url, is Coline, and that this machine reaches it.")}
	}
	issuer := found("oauth.issuer", passed, e.Config.SiteURL)
	if metadata.Issuer != e.Config.SiteURL {
		issuer = found(issuer.ID, fault, fmt.Sprintf("Coline calls itself %s, and site_url is %s", suggest.Quote(metadata.Issuer), e.Config.SiteURL)).
			advising("Set site_url to the address at which people sign in to Coline.")
	}
	const askColine = "The gateway cannot sign people in without it; ask Coline to offer it."
	return slices.Concat([]Check{issuer}, e.checkEndpoints(metadata), []Check{
		checkOffered("oauth.pkce", metadata.ChallengeMethods, []string{"S256"}, askColine),
		checkOffered("oauth.grants", metadata.GrantTypes, []string{"authorization_code", "refresh_token"}, askColine),
		checkOffered("oauth.client_auth", metadata.AuthMethods, []string{"client_secret_post"}, askColine),
		checkOffered("oauth.scopes", metadata.Scopes, e.coline.Scopes(), "Every sign-in would fail. Take out of extra_scopes what Coline does not offer."),
	})
}

func checkOffered(id string, offered, needed []string, advice string) Check {
	lacking := without(needed, offered)
	switch {
	case offered == nil:
		return found(id, unchecked, "the metadata does not say").advising("The gateway needs " + strings.Join(needed, ", ") + ".")
	case len(lacking) > 0:
		return found(id, fault, "Coline does not offer "+strings.Join(lacking, ", ")).advising(advice)
	}
	return found(id, passed, strings.Join(needed, ", "))
}

func without(all, taken []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(taken, name) })
}

func (e *examination) checkEndpoints(metadata upstream.Metadata) (checks []Check) {
	const id = "oauth.endpoints"
	for _, endpoint := range e.coline.SignInEndpoints(metadata) {
		name := endpoint.Route.Name
		switch endpoint.Announced {
		case endpoint.Using:
		case "":
			checks = append(checks, found(id, unchecked, "the metadata does not name "+name).advising("The gateway uses "+endpoint.Using+"."))
		default:
			check := found(id, fault, fmt.Sprintf("%s is at %s, and the gateway uses %s", name, suggest.Quote(endpoint.Announced), endpoint.Using)).
				advising("Correct site_url or api_prefix.")
			announced, err := url.Parse(endpoint.Announced)
			if path, under := strings.CutPrefix(endpoint.Announced, e.Config.SiteURL+e.Config.APIPrefix+"/"); under && err == nil && announced.RawQuery == "" {
				check = check.advising("Add:").setting(fmt.Sprintf("route %s %s /%s", name, endpoint.Route.Method, path))
			}
			checks = append(checks, check)
		}
	}
	if checks == nil {
		return []Check{found(id, passed, "where the gateway expects them")}
	}
	return checks
}

func (e *examination) checkClient(ctx context.Context) Check {
	const id = "oauth.client"
	switch err := e.coline.CheckClient(ctx); {
	case err == nil:
		return found(id, passed, "Coline accepts client_id and client_secret")
	case errors.Is(err, upstream.ErrClientRefused):
		return found(id, fault, err.Error()).advising("Copy client_id and client_secret from Coline's developer console.")
	default:
		return found(id, unchecked, upstream.Summary(err)).advising("The first sign-in will show whether client_id and client_secret are right.")
	}
}

func (e *examination) checkRedirect(ctx context.Context) Check {
	const id = "oauth.redirect_url"
	address := e.Config.PublicURL + upstream.CallbackPath
	register := "In Coline's developer console, the client must have exactly this redirect URL: " + address
	switch err := e.coline.CheckRedirect(ctx); {
	case err == nil:
		return found(id, passed, address+" is registered")
	case errors.Is(err, upstream.ErrRedirectRefused):
		return found(id, fault, err.Error()).advising(register)
	default:
		return found(id, unchecked, upstream.Summary(err)).advising(register)
	}
}
