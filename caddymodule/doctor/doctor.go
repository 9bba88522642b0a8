// Package doctor holds a configuration against the Valkey and the Coline that it names. It removes
// what it makes in either.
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
	"github.com/colineapp/coline-gateway/internal/store"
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
	// OpenBrowser, unless it is nil, has a person sign in at an address, for a token in place of Token.
	OpenBrowser func(address string)
	// Write means that a person has agreed to [WritePlan] for Workspace.
	Write bool
	// Attach asks for [Report.Attachment].
	Attach bool
	// Timeout does not count the time that a person takes to sign in.
	Timeout time.Duration
}

type examination struct {
	Options
	Report
	valkey  *store.Store
	coline  *upstream.Client
	gateway *gateway.Gateway
	survey  *survey.Survey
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

// Examine runs every check. If ctx ends, it still removes what it has made and revokes its token.
func Examine(ctx context.Context, options Options) Report {
	e := &examination{Options: options, Report: Report{Version: reportVersion}}
	if err := e.assemble(); err != nil {
		return Misconfigured(err)
	}
	defer e.valkey.Close()
	defer e.gateway.Close()
	defer e.coline.Close()
	e.add(found("config.settings", passed, "valid"))
	if !e.ServesMCP {
		e.add(found("config.site", warning, "no site serves MCP").advising("Add the directive coline_mcp to the site of " + e.Config.PublicURL + "."))
	}
	var revoke func() Check
	if e.OpenBrowser != nil {
		var err error
		if revoke, err = e.signIn(ctx); err != nil {
			e.add(found(signInCheck, fault, err.Error()).advising("Run this again, or give a token in " + TokenVariable + "."))
		}
	}
	outlines := e.runChecks(ctx)
	if revoke != nil {
		e.add(revoke())
	}
	e.sortChecks()
	e.judge()
	e.clean(e.Token, e.Config.ClientSecret)
	if e.Attach {
		e.Attachment = e.attachment(outlines)
	}
	return e.Report
}

func (e *examination) runChecks(ctx context.Context) (outlines map[*upstream.Route]survey.Outline) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	valkey := withStepTimeout(ctx, e.checkValkey)
	e.add(valkey...)
	e.add(withStepTimeout(ctx, e.checkMetadata)...)
	e.add(withStepTimeout(ctx, e.checkClient), withStepTimeout(ctx, e.checkRedirect))
	e.survey = survey.Take(ctx, e.coline, e.Token, e.Workspace, withStepTimeout(ctx, e.readDescription))
	if e.Write {
		e.add(e.checkWrites(ctx, takesCommands(valkey))...)
	}
	links := withStepTimeout(ctx, e.checkLinks)
	if e.Attach {
		outlines = e.survey.Outlines(ctx)
	}
	e.add(e.checkReads(), links, withStepTimeout(ctx, e.checkImports), withStepTimeout(ctx, e.checkWebhooks))
	return outlines
}

func (e *examination) readsWorked() bool {
	return e.Token != "" && e.survey.Stopped == nil
}

// uninterruptible is for a step that must be taken even if the run has been interrupted or has timed out.
func uninterruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
}

func withStepTimeout[T any](ctx context.Context, step func(context.Context) T) T {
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
	e.gateway, err = gateway.New(gateway.Options{
		Config: e.Config, Store: e.valkey, Log: zap.NewNop(), Now: time.Now,
		ClientAddress: func(*http.Request) netip.Addr { return netip.Addr{} },
	})
	if err != nil {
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

func (e *examination) checkReads() Check {
	const id = "api.reads"
	switch err := e.survey.Stopped; {
	case e.Token == "":
		return found(id, unchecked, "no token was given").advising("Add --sign-in, or put a person's Coline access token in " + TokenVariable + " or --token-file.")
	case err == nil:
		return found(id, passed, fmt.Sprintf("tried with %d requests", e.survey.Requests()))
	case errors.Is(err, upstream.ErrSignedOut):
		return found(id, fault, "Coline refuses the token").advising("Give a person's access token (col_at_…). One lasts an hour.")
	case errors.Is(err, survey.ErrNoSuchWorkspace) && e.Workspace != "":
		return found(id, fault, err.Error()).advising("Give --workspace the slug of one of the person's workspaces.")
	case errors.Is(err, survey.ErrNoSuchWorkspace):
		return found(id, fault, "list_workspaces gave no workspace to try them in").advising("Use the token of a workspace member, with the scope workspace.read.")
	case errors.Is(err, survey.ErrBudgetLow) || upstream.HasStatus(err, http.StatusTooManyRequests):
		return found(id, warning, "stopped, because "+survey.ErrBudgetLow.Error()).advising("Run this again in a minute.")
	case errors.Is(err, context.Canceled):
		return found(id, fault, "interrupted")
	default:
		return found(id, fault, "the time ran out").advising("See why Coline is slow, or give a longer --timeout.")
	}
}

func (e *examination) checkImports(ctx context.Context) Check {
	const id = "api.imports"
	if settings := e.Config.Catalog; settings.OpenAPIURL+settings.OpenAPIFile == "" {
		return found(id, passed, "none are configured")
	}
	count, waiting, err := e.gateway.Admin().Catalog.ImportOnce(ctx)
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
