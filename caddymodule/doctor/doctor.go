// Package doctor holds a configuration against the Valkey and the Coline that it names, and changes
// nothing in either.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/caddymodule/doctor/survey"
	"github.com/colineapp/coline-gateway/caddymodule/gateway"
	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
	"github.com/colineapp/coline-gateway/upstream"
)

// TokenVariable is the environment variable that holds a person's access token at Coline.
const TokenVariable = "COLINE_TOKEN"

// stepTimeout keeps one part that hangs from using up the time of the others.
const stepTimeout = 10 * time.Second

// Options say what to examine.
type Options struct {
	// Config has been resolved.
	Config config.Config
	// ServesMCP is whether some site has the coline_mcp directive.
	ServesMCP bool
	// Token and Workspace may be empty.
	Token, Workspace string
}

type examination struct {
	Options
	Report
	valkey *store.Store
	coline *upstream.Client
	rules  *policy.Policy
}

// Misconfigured is the report on a configuration that does not load.
func Misconfigured(err error) Report {
	report := Report{Version: reportVersion}
	for line := range strings.Lines(err.Error()) {
		report.add(found("config.settings", fault, strings.TrimSpace(line)))
	}
	report.clean()
	return report
}

// Examine runs every check, until ctx ends.
func Examine(ctx context.Context, options Options) Report {
	e := &examination{Options: options, Report: Report{Version: reportVersion}}
	if err := e.assemble(); err != nil {
		return Misconfigured(err)
	}
	defer e.valkey.Close()
	defer e.coline.Close()
	e.add(found("config.settings", passed, "valid"))
	if !e.ServesMCP {
		e.add(found("config.site", warning, "no site serves MCP").advising("Add the directive coline_mcp to the site of " + e.Config.PublicURL + "."))
	}
	e.add(inTime(ctx, e.checkValkey)...)
	e.add(inTime(ctx, e.checkMetadata)...)
	e.add(inTime(ctx, e.checkClient), inTime(ctx, e.checkRedirect))
	description := inTime(ctx, e.readDescription)
	result := survey.Take(ctx, e.coline, e.Token, e.Workspace, description)
	e.add(e.checkReads(result), inTime(ctx, e.checkImports))
	e.judge(result)
	e.clean(e.Token, e.Config.ClientSecret)
	return e.Report
}

func inTime[T any](ctx context.Context, step func(context.Context) T) T {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return step(ctx)
}

// assemble builds a whole gateway, without starting it, so as to refuse what caddy run would.
func (e *examination) assemble() error {
	settings, err := store.SettingsFrom(e.Config)
	if err != nil {
		return err
	}
	if e.valkey, err = store.New(settings); err != nil {
		return err
	}
	whole, err := gateway.New(gateway.Options{
		Config: e.Config, Store: e.valkey, Log: zap.NewNop(), Now: time.Now,
		ClientAddress: func(*http.Request) netip.Addr { return netip.Addr{} },
	})
	if err != nil {
		return err
	}
	whole.Close()
	if e.rules, err = policy.New(e.Config.Policy, catalog.BuiltIn(), &approval.Store{}); err != nil {
		return err
	}
	e.coline, err = upstream.New(e.Config)
	return err
}

func (e *examination) descriptionPath() string {
	return cmp.Or(e.Config.Catalog.OpenAPIURL, e.Config.APIPrefix+upstream.DescriptionPath)
}

// readDescription returns nil if Coline serves none.
func (e *examination) readDescription(ctx context.Context) (description *survey.Description) {
	const id = "api.description"
	text, err := e.coline.Document(ctx, e.descriptionPath())
	if err == nil {
		description, err = survey.ReadDescription(e.coline, text, e.Config.APIPrefix)
	}
	if err != nil {
		e.add(found(id, unchecked, e.descriptionPath()+": "+upstream.Summary(err)).
			advising("No write can be checked without it. If Coline serves it elsewhere, set openapi_url in the catalog block."))
		return nil
	}
	e.add(found(id, passed, fmt.Sprintf("%s covers %d of the gateway's routes", e.descriptionPath(), description.Covers())))
	return description
}

func (e *examination) checkReads(result *survey.Survey) Check {
	const id = "api.reads"
	switch err := result.Stopped; {
	case e.Token == "":
		return found(id, unchecked, "no token was given").advising("Put a person's Coline access token in " + TokenVariable + " or --token-file; docs/doctor.md says how to get one.")
	case err == nil:
		return found(id, passed, fmt.Sprintf("tried with %d requests", result.Requests()))
	case errors.Is(err, upstream.ErrSignedOut):
		return found(id, fault, "Coline refuses the token").advising("Give a person's access token (col_at_…). One lasts an hour.")
	case errors.Is(err, survey.ErrNoSuchWorkspace) && e.Workspace != "":
		return found(id, fault, err.Error()).advising("Give --workspace the slug of one of the person's workspaces.")
	case errors.Is(err, survey.ErrNoSuchWorkspace):
		return found(id, fault, "list_workspaces gave no workspace to try them in").advising("Use the token of a workspace member, with the scope workspace.read.")
	case errors.Is(err, survey.ErrBudgetLow) || upstream.HasStatus(err, http.StatusTooManyRequests):
		return found(id, warning, "stopped, because "+survey.ErrBudgetLow.Error()).advising("Run this again in a minute.")
	default:
		return found(id, fault, "the time ran out").advising("See why Coline is slow, or give a longer --timeout.")
	}
}

func (e *examination) checkImports(ctx context.Context) Check {
	const id = "api.imports"
	if settings := e.Config.Catalog; settings.OpenAPIURL+settings.OpenAPIFile == "" {
		return found(id, passed, "none are configured")
	}
	imports := catalog.New(catalog.Options{Config: e.Config, Policy: e.rules, Coline: e.coline, Log: zap.NewNop()})
	defer imports.Close()
	count, waiting, err := imports.ImportOnce(ctx)
	if err != nil {
		return found(id, fault, "the description cannot be imported: "+upstream.Summary(err)).advising("Correct openapi_url or openapi_file in the catalog block.")
	}
	slices.Sort(waiting)
	if e.WaitingWrites = waiting; waiting == nil {
		return found(id, passed, fmt.Sprintf("%d imported, and no write waits to be allowed", count))
	}
	return found(id, warning, fmt.Sprintf("%d imported; writes that wait to be allowed: %d", count, len(waiting))).
		advising("Name those that agents may use in the catalog block:").setting("allow_writes " + strings.Join(waiting, " "))
}
