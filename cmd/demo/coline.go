package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/caddymodule"
	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/config"
)

func (d *demo) runWithColine(ctx context.Context) (err error) {
	if !strings.Contains(d.Coline, "://") {
		d.Coline = "https://" + strings.TrimSpace(d.Coline)
	}
	if d.Coline, err = config.ParseOrigin("-coline", d.Coline); err != nil {
		return err
	}
	if d.CredentialsFile, err = credentialsFile(d.Coline, d.MCPAddr); err != nil {
		return err
	}
	if d.credentials, err = obtainCredentials(ctx, d.CredentialsFile, d.Coline, d.callback()); err != nil {
		return err
	}
	return d.serve("coline.txt", func() error {
		<-ctx.Done()
		if d.EmbeddedStore {
			return d.revokeAll()
		}
		return nil
	})
}

// revokeAll ends every sign-in, since Coline's tokens would outlive the store by 90 days. It calls the
// admin route in process, so that no admin port is open.
func (d *demo) revokeAll() error {
	reply := httptest.NewRecorder()
	var ended admin.Ended
	err := caddymodule.Admin{}.Routes()[0].Handler.ServeHTTP(reply, httptest.NewRequest(http.MethodDelete, admin.ConnectionsPath+"?all=true", nil))
	if err == nil {
		err = json.Unmarshal(reply.Body.Bytes(), &ended)
	}
	if left := ended.SignIns - ended.Revoked; err == nil && left > 0 {
		err = fmt.Errorf("%d of %d were not confirmed", left, ended.SignIns)
	}
	if err != nil {
		return fmt.Errorf("revoking the sign-ins: %w; disconnect %q in your settings at %s", err, clientName, d.Coline)
	}
	fmt.Print("\n", ended.Text())
	return nil
}
