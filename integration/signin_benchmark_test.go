package integration

import (
	"testing"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// BenchmarkSignIn times what a client does before its first call, and each hour after.
func BenchmarkSignIn(b *testing.B) {
	s := newStack(b, setup{})
	s.tap.stopRecording()
	client := s.register(redirectURI)
	token := s.signInWith(client, sandbox.Ada)
	for _, step := range []struct {
		name string
		take func()
	}{
		{"refresh", func() {
			var err error
			token, err = s.oauthConfig(client).TokenSource(b.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}).Token()
			must(b, err)
		}},
		{"register", func() { s.register(redirectURI) }},
		{"sign_in", func() { s.signInWith(client, sandbox.Ada) }},
		{"sign_in_with_id_token", func() { s.signInWith(client, sandbox.Ada, "scope", "openid email") }},
	} {
		b.Run(step.name, func(b *testing.B) {
			defer reportCPU(b, s.replica)()
			for b.Loop() {
				step.take()
			}
		})
	}
}
