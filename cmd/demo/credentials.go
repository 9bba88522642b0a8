package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/upstream"
)

// credentials are what a restart needs to find and open its sign-ins.
type credentials struct {
	upstream.Registration
	SecretKey string `json:"secret_key"`
	KeyPrefix string `json:"key_prefix"`
}

func newKeys() credentials {
	return credentials{SecretKey: rand.Text() + rand.Text(), KeyPrefix: "coline-demo-" + rand.Text()[:6]}
}

var notInFileNames = regexp.MustCompile(`[^\w.-]+`)

// credentialsFile differs by address too, because a registration holds the redirect URL.
func credentialsFile(coline, address string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("finding a folder for the registration: %w", err)
	}
	return filepath.Join(dir, "coline-gateway", notInFileNames.ReplaceAllString(coline+" at "+address, "_")+".json"), nil
}

// obtainCredentials registers only if Coline knows no saved client: it allows 30 registrations an hour.
func obtainCredentials(ctx context.Context, file, coline, callback string) (credentials, error) {
	saved, err := loadCredentials(file)
	if err != nil {
		return saved, fmt.Errorf("reading %s: %w; delete it to register again", file, err)
	}
	if saved.Registration, err = register(ctx, coline, callback, saved.Registration); err != nil {
		return saved, err
	}
	if err := saved.save(file); err != nil {
		return saved, fmt.Errorf("saving the registration: %w", err)
	}
	return saved, nil
}

// loadCredentials gives new keys and no client if there is no file.
func loadCredentials(file string) (credentials, error) {
	saved := newKeys()
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	}
	if err == nil && json.Unmarshal(text, &saved) != nil {
		err = errors.New("it is not the JSON that the demo wrote") // the decoder's error could quote a secret
	}
	return saved, err
}

// save replaces the file whole, with one that only the user can read.
func (c credentials) save(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(file), "unfinished-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(next.Name()) }() // gone already, unless something failed
	if err := errors.Join(json.MarshalWrite(next, c, jsontext.Multiline(true)), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), file)
}
