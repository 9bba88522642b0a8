package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
)

func init() {
	caddy.RegisterModule(Admin{})
}

// Admin adds routes under /coline/ to Caddy's admin API, which list and end connections, show
// subscriptions and their deliveries, and explain the policy. It needs no configuration.
type Admin struct{}

// CaddyModule returns the Caddy module information.
func (Admin) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api." + appName, New: func() caddy.Module { return new(Admin) }}
}

// Routes returns the admin routes.
func (Admin) Routes() []caddy.AdminRoute {
	return []caddy.AdminRoute{{Pattern: admin.Path, Handler: caddy.AdminHandlerFunc(serveAdmin)}}
}

// serveAdmin finds the app at each request. Caddy replaces the admin server before it loads the apps, so
// after a failed reload the server's own context is not the one that is running.
func serveAdmin(w http.ResponseWriter, r *http.Request) error {
	running := caddy.ActiveContext()
	if running.Context == nil {
		return caddy.APIError{HTTPStatus: http.StatusServiceUnavailable, Message: "Caddy has not loaded a configuration yet"}
	}
	app, err := configuredApp(running)
	if err != nil {
		return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: err}
	}
	if err := app.gateway.ServeAdmin(w, r); err != nil {
		return caddy.APIError{HTTPStatus: admin.Status(err), Err: err}
	}
	return nil
}

var _ caddy.AdminRouter = Admin{}
