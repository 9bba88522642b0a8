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

// refusalHeader, in a request, asks for a refusal as the same header of an empty reply. The commands use it, because
// Caddy's client for the admin API gives the body of a refusal only as part of an error's text.
const refusalHeader = "Coline-Refusal"

func serveAdmin(w http.ResponseWriter, r *http.Request) error {
	err := serveRunningApp(w, r)
	if err != nil && r.Header.Get(refusalHeader) != "" {
		w.Header().Set(refusalHeader, err.Error())
		return nil
	}
	return err
}

// serveRunningApp finds the app at each request. Caddy replaces the admin server before it loads the apps, so
// after a failed reload the server's own context is not the one that is running.
func serveRunningApp(w http.ResponseWriter, r *http.Request) error {
	running := caddy.ActiveContext()
	if running.Context == nil {
		return caddy.APIError{HTTPStatus: http.StatusServiceUnavailable, Message: "Caddy has not loaded a configuration yet"}
	}
	app, err := configuredApp(running)
	if err != nil {
		return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: err}
	}
	return app.gateway.ServeAdmin(w, r)
}

var _ caddy.AdminRouter = Admin{}
