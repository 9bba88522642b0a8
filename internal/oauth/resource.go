package oauth

import (
	"net/url"
	"strings"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/scope"
)

const toolScopes = scope.ToolsRead | scope.ToolsWrite

// namedEndpoint reads RFC 8707's resource parameters. The bare origin, like none, names no endpoint.
func namedEndpoint(issuer string, resources []string) (grant.Endpoint, error) {
	named := grant.AnyEndpoint
	for _, resource := range resources {
		if resource == "" {
			continue
		}
		u, err := url.Parse(resource)
		if err != nil || config.Origin(u) != issuer || u.User != nil || strings.ContainsAny(resource, "?#") {
			return "", foreignResource(issuer)
		}
		switch endpoint := grant.Endpoint(strings.TrimSuffix(u.Path, "/")); {
		case endpoint == grant.AnyEndpoint:
		case endpoint != grant.MCP && endpoint != grant.Catalog:
			return "", foreignResource(issuer)
		case named != grant.AnyEndpoint && named != endpoint:
			return "", oautherr.New(oautherr.InvalidTarget, "Name one resource at a time.")
		default:
			named = endpoint
		}
	}
	return named, nil
}

func foreignResource(issuer string) error {
	return oautherr.New(oautherr.InvalidTarget, "resource must be an endpoint of this server, such as %s%s.", issuer, grant.MCP)
}

// offer decides what a request is granted. Clients often guess too few scopes, so it is seldom what
// they asked for.
func offer(named grant.Endpoint, asked scope.Set) (grant.Endpoint, scope.Set) {
	identity, tools := asked&scope.Identity, asked&toolScopes
	forCatalog := named == grant.Catalog || named == grant.AnyEndpoint && tools != scope.None && asked&scope.Workspace == scope.None
	if tools.Has(scope.ToolsWrite) || forCatalog && tools == scope.None {
		tools = toolScopes
	}
	if forCatalog {
		return grant.Catalog, identity | tools
	}
	return grant.MCP, identity | scope.Workspace | tools
}
