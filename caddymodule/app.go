// Package caddymodule plugs Coline Gateway into Caddy: the coline app, and the directives that
// mount it on sites.
package caddymodule

import (
	"errors"
	"net/http"
	"net/netip"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/colineapp/coline-gateway/caddymodule/gateway"
	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
)

const appName = "coline"

func init() {
	caddy.RegisterModule(App{})
}

// App holds the state and background work that Coline Gateway's handlers share. Its text settings
// take global placeholders, such as {env.NAME} and {file./path}.
type App struct {
	config.Config

	gateway  *gateway.Gateway
	handOver *handOver
	storeKey *store.Settings
}

// stores outlive a configuration, so that a reload keeps its connections to Valkey.
var stores = caddy.NewUsagePool()

type pooledStore struct {
	*store.Store
}

func (p pooledStore) Destruct() error {
	p.Close()
	return nil
}

// CaddyModule returns the Caddy module information.
func (App) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: appName, New: func() caddy.Module { return new(App) }}
}

// Provision checks the configuration and builds the gateway. It touches no network.
func (a *App) Provision(ctx caddy.Context) error {
	cfg, err := a.resolve()
	if err != nil {
		return err
	}
	settings, err := store.SettingsFrom(cfg)
	if err != nil {
		return err
	}
	pooled, _, err := stores.LoadOrNew(settings, func() (caddy.Destructor, error) {
		opened, err := store.New(settings)
		return pooledStore{opened}, err
	})
	if err != nil {
		return err
	}
	a.storeKey = &settings
	a.gateway, err = gateway.New(gateway.Options{
		Config: cfg, Store: pooled.(pooledStore).Store, Log: ctx.Logger(), ClientAddress: clientAddress, RequestID: requestID, Now: time.Now,
	})
	if err != nil {
		return err
	}
	if err := metrics.Register(ctx.GetMetricsRegistry(), a.gateway.Collectors()...); err != nil {
		return err
	}
	a.handOver = &handOver{gateway: a.gateway}
	return a.handOver.subscribe(ctx)
}

func (a *App) resolve() (config.Config, error) {
	replacer := caddy.NewReplacer()
	return a.Resolve(func(written string) string { return replacer.ReplaceKnown(written, "") })
}

// clientAddress is the address that Caddy settled on, by its trusted_proxies setting.
func clientAddress(r *http.Request) netip.Addr {
	text, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	address, _ := netip.ParseAddr(text) // callers on a Unix socket have none, and count as one
	return address
}

// requestID is Caddy's own, which asking for also puts in the access log.
func requestID(r *http.Request) string {
	id, _ := r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer).GetString("http.request.uuid")
	return id
}

func configuredApp(ctx caddy.Context) (*App, error) {
	app, err := ctx.AppIfConfigured(appName)
	if errors.Is(err, caddy.ErrNotConfigured) {
		return nil, errors.New("the coline app is not configured; add a coline { … } block to the global options, or apps.coline to the JSON")
	}
	if err != nil {
		return nil, err
	}
	return app.(*App), nil
}

var (
	_ caddy.App          = (*App)(nil)
	_ caddy.Provisioner  = (*App)(nil)
	_ caddy.CleanerUpper = (*App)(nil)
)
