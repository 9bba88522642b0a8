package grant

import (
	"encoding/binary"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

const (
	renewalMargin = time.Minute
	timestampSize = 8
)

// colineAccess is Coline's access token and the Unix time from which to replace it.
type colineAccess struct {
	token   string
	renewAt int64
}

func (c colineAccess) due(now time.Time) bool {
	return now.Unix() >= c.renewAt
}

func (s *Store) newColineAccess(tokens upstream.Tokens) colineAccess {
	life := time.Until(tokens.Expiry)
	return colineAccess{token: tokens.Access, renewAt: s.Now().Add(life - min(renewalMargin, life/10)).Unix()}
}

// colineFields are a token pair as it is stored. The version counts pairs: unlike the sealed values,
// it stays the same when they are resealed.
func (s *Store) colineFields(r ref, access colineAccess, refreshToken string, version int) record {
	plaintext := append(binary.BigEndian.AppendUint64(nil, uint64(access.renewAt)), access.token...)
	return record{
		fieldColineAccess:  s.seal(r, fieldColineAccess, plaintext),
		fieldColineRefresh: s.seal(r, fieldColineRefresh, []byte(refreshToken)),
		fieldColineVersion: strconv.Itoa(version),
	}
}

func (s *Store) openColineAccess(r ref, sealed []byte) (colineAccess, error) {
	plaintext, err := s.open(r, fieldColineAccess, sealed)
	if err != nil {
		return colineAccess{}, err
	}
	return colineAccess{token: string(plaintext[timestampSize:]), renewAt: int64(binary.BigEndian.Uint64(plaintext))}, nil
}
