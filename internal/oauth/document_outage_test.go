package oauth_test

import (
	"net/http"
	"testing"
	"time"
)

func TestAMaintenancePageAtTheClientsHostSignsNobodyOut(t *testing.T) {
	p := newPublisher(t)
	d := deploy(t, p.reachable)
	client := p.publish(d, "/client", "")
	held := client.refresh(client.refresh(client.signIn().Refresh).tokens().Refresh).tokens() // both replicas now have a copy
	d.advance(2 * time.Hour)

	for _, standIn := range []http.HandlerFunc{
		answerWith(http.StatusOK, "\n<!doctype html><h1>Back soon</h1>"),
		http.RedirectHandler("/maintenance", http.StatusFound).ServeHTTP,
	} {
		p.serve("/client", standIn)
		held = client.refresh(held.Refresh).tokens()
	}
	p.serve("/client", http.NotFound)
	client.refresh(held.Refresh).refused(http.StatusUnauthorized, "invalid_client")
}
