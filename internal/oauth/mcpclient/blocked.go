package mcpclient

import (
	"errors"

	"github.com/colineapp/coline-gateway/config"
)

func parsePolicy(cfg config.Config) (Policy, error) {
	allow, allowErr := parseRules("allow_clients", cfg.AllowClients)
	block, blockErr := parseRules("block_clients", cfg.BlockClients)
	return Policy{allow: allow, block: block}, errors.Join(allowErr, blockErr)
}

// Blocked returns a function that reports whether the operator shuts out a client that is signed in. It is
// nil if no client is.
func Blocked(cfg config.Config) (func(clientID, redirectURI string) bool, error) {
	policy, err := parsePolicy(cfg)
	if err != nil || len(cfg.AllowClients)+len(cfg.BlockClients) == 0 {
		return nil, err
	}
	return func(clientID, redirectURI string) bool { return policy.Permit(clientID, redirectURI) != nil }, nil
}
