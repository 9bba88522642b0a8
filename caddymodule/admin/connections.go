package admin

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant"
)

// Connections is a listing, the most recently used first.
type Connections struct {
	Connections []Connection `json:"connections"`
	Extent
}

// Connection is one client's access for one person.
type Connection struct {
	Person     string    `json:"person"`
	Client     string    `json:"client"`
	ClientName string    `json:"client_name"`
	Scopes     []string  `json:"scopes"`
	SignIns    int       `json:"sign_ins"`
	Connected  time.Time `json:"connected"`
	LastUsed   time.Time `json:"last_used"`
}

func (a API) connections(ctx context.Context, q query) (Answer, error) {
	selected, err := a.Grants.Select(ctx, q.Filter)
	var list Connections
	selected, list.Extent = cutTo(q.limit, selected)
	for _, c := range selected {
		list.Connections = append(list.Connections, describe(c))
	}
	return list, err
}

func describe(c grant.Connection) Connection {
	return Connection{
		Person: c.PersonID, Client: c.ClientID, ClientName: Printable(c.ClientName), Scopes: c.Scopes.Names(),
		SignIns: c.SignIns, Connected: c.Connected.UTC(), LastUsed: c.LastUsed.UTC(),
	}
}

// Text implements [Answer].
func (l Connections) Text() string {
	return table("connections", l.Connections, l.Extent, "PERSON\tNAME\tSIGN-INS\tCONNECTED\tLAST USED\tCLIENT", func(c Connection) []any {
		return []any{c.Person, c.ClientName, c.SignIns, c.Connected, c.LastUsed, c.Client}
	})
}

// Ended is the answer to a disconnection.
type Ended struct {
	grant.Ended
}

func (a API) disconnect(ctx context.Context, q query) (Answer, error) {
	switch filtered := q.Filter != (grant.Filter{}); {
	case !filtered && !q.all:
		return nil, refuse(http.StatusBadRequest, "say whose connections to end: person, client, or all for everyone's")
	case filtered && q.all:
		return nil, refuse(http.StatusBadRequest, "all cannot be combined with person or client")
	}
	ended, err := a.Grants.EndSelected(ctx, q.Filter)
	if err != nil {
		return nil, fmt.Errorf("stopped after ending %s; run it again to finish: %w", counted(ended.Connections, "connection"), err)
	}
	return Ended{ended}, nil
}

// Text implements [Answer].
func (e Ended) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Ended %s (%s).\n", counted(e.Connections, "connection"), counted(e.SignIns, "sign-in"))
	for _, line := range []struct {
		count int
		what  string
	}{
		{e.Revoked, "Revoked at Coline"},
		{e.Revoking, "Still being revoked at Coline, in the background"},
		{e.NotRevoked, "Not revoked, because Coline failed, and left to lapse there"},
		{e.Unreadable, "Not revoked, because no configured key unseals them, and left to lapse at Coline"},
	} {
		if line.count > 0 {
			fmt.Fprintf(&text, "%s: %d.\n", line.what, line.count)
		}
	}
	if e.Unreplicated {
		text.WriteString("A Valkey replica did not confirm. If Valkey fails over before it catches up, run this again.\n")
	}
	return text.String()
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
