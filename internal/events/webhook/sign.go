package webhook

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	secretPrefix = "whsec_"
	minKeySize   = 24
	maxKeySize   = 64
)

var errBadSecret = errors.New("the secret must be whsec_ followed by 24 to 64 bytes in standard base64")

// CheckSecret reports whether a secret has the form that Standard Webhooks asks for.
func CheckSecret(secret string) error {
	_, err := signer(secret)
	return err
}

func signer(secret string) (*standardwebhooks.Webhook, error) {
	encoded, prefixed := strings.CutPrefix(secret, secretPrefix)
	if !prefixed || len(encoded) > base64.StdEncoding.EncodedLen(maxKeySize) {
		return nil, errBadSecret
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil || len(key) < minKeySize || len(key) > maxKeySize {
		return nil, errBadSecret
	}
	return standardwebhooks.NewWebhookRaw(key)
}

func sign(header http.Header, message Message, now time.Time) error {
	signatures := make([]string, len(message.Secrets))
	for i, secret := range message.Secrets {
		hook, err := signer(secret)
		if err != nil {
			return err
		}
		if signatures[i], err = hook.Sign(message.ID, now, message.Body); err != nil {
			return err
		}
	}
	header["Webhook-Id"] = []string{message.ID}
	header["Webhook-Timestamp"] = []string{strconv.FormatInt(now.Unix(), 10)}
	header["Webhook-Signature"] = []string{strings.Join(signatures, " ")}
	return nil
}
