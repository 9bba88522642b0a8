package grant

import "context"

// AfterEnd names a function to call when one of a person's grants has ended. It must be set before the
// store is used. A grant that lapses calls nothing.
func (s *Store) AfterEnd(tidy func(ctx context.Context, personID string) error) {
	s.afterEnd = tidy
}

// Standing gives, by agent id, the access with which background work may act for each of a person's
// apps that is still connected to /mcp. It is that of the grant used last.
func (s *Store) Standing(ctx context.Context, personID string) (map[string]*Access, error) {
	grants, err := s.grantsOf(ctx, personID)
	standing := map[string]*Access{}
	for _, g := range grants {
		if terms := g.terms(); g.redeemed() && terms.Endpoint == MCP && standing[g.agent] == nil {
			standing[g.agent] = &Access{
				GrantID: g.grant, AgentID: g.agent, PersonID: personID, ClientID: terms.ClientID, Scopes: terms.Scopes,
				grants: s, sealed: []byte(g.record[fieldColineAccess]),
			}
		}
	}
	return standing, err
}
