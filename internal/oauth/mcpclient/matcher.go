package mcpclient

import "strings"

// Matcher returns a test for the clients that some names select, written as in allow_clients.
func Matcher(setting string, names []string) (func(clientID, redirectURI string) bool, error) {
	parsed, err := parseRules(setting, names)
	return func(clientID, redirectURI string) bool {
		u, ok := parseURI(redirectURI)
		return len(parsed.documents) > 0 && parsed.matchesDocument(clientID) || ok && parsed.matchesRedirect(u)
	}, err
}

// IsRegisteredID reports whether a name is meant as the id of a client that registered here.
func IsRegisteredID(name string) bool {
	return strings.HasPrefix(name, idPrefix)
}
