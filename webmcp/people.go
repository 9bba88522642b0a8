package webmcp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/colineapp/coline-gateway/internal/cache"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	signInLife, userIDLife = time.Minute, time.Hour
	// maxCached counts memberships, in each cache.
	maxCached = 100_000
)

// person is whom a browser's cookies belong to.
type person struct {
	// id is a substitute if the person is unidentified.
	id           string
	unidentified bool
	workspaces   []upstream.Workspace
}

// people remembers what Coline has said of cookies. It decides whose limits, directories and rules
// apply. Coline still checks the cookies on each call.
type people struct {
	byCookies cache.Cache[string, *person]
	// userIDs are by membership, which never passes to another person.
	userIDs cache.Cache[string, string]
}

func newPeople() people {
	return people{byCookies: cache.New[string, *person](maxCached), userIDs: cache.New[string, string](maxCached)}
}

func (p people) close() {
	p.byCookies.Close()
	p.userIDs.Close()
}

// ask finds out whose the cookies with this digest are now, and gives nil if nobody's. That answer is
// not kept, because a sign-in need not change the cookies.
func (p people) ask(ctx context.Context, coline *upstream.Session, digest string) (*person, error) {
	memberships, err := coline.Workspaces().Read(ctx)
	var id string
	if err == nil {
		id, err = p.userID(ctx, coline, memberships)
	}
	switch {
	case errors.Is(err, upstream.ErrSignedOut):
		p.byCookies.Delete(digest)
		return nil, nil
	case err != nil:
		return nil, err
	}
	found := &person{id: cmp.Or(id, membershipName(memberships), "cookies:"+digest), unidentified: id == "", workspaces: memberships}
	p.byCookies.Set(digest, found, len(memberships), signInLife)
	return found, nil
}

// membershipName names a person by their first membership. It is empty if Coline does not give that an id.
func membershipName(memberships []upstream.Workspace) string {
	if len(memberships) == 0 || memberships[0].MemberID == "" {
		return ""
	}
	return "member:" + secret.Digest(memberships[0].ID+"\n"+memberships[0].MemberID)
}

// userID is the id that the person has on /mcp. It is empty if Coline does not show it.
func (p people) userID(ctx context.Context, coline *upstream.Session, memberships []upstream.Workspace) (string, error) {
	membership := membershipName(memberships)
	if id, ok := p.userIDs.Get(membership); ok || membership == "" {
		return id, nil
	}
	member, err := coline.FindSelf(ctx, memberships)
	if member.ID != "" {
		p.userIDs.Set(membership, member.ID, 0, userIDLife)
	}
	return member.ID, err
}

// handle lets a page tell one person from another, without learning their id.
func (p *person) handle() string {
	return secret.Digest("webmcp\n" + p.id)
}
