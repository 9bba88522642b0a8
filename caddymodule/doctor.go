package caddymodule

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/cli/browser"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/colineapp/coline-gateway/caddymodule/doctor"
	"github.com/colineapp/coline-gateway/config"
)

const maxTokenSize = 8 << 10

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Checks the configuration, Valkey and Coline, and says which tools will work",
		Long: `Checks the configuration, Valkey and Coline's sign-in. With --sign-in, or a
person's Coline access token in ` + doctor.TokenVariable + ` or --token-file, it also tries
Coline's read routes and says which tools and events will work. It changes
nothing in Coline without --write, and exits with status 1 if it finds a fault.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // cobra's own message would quote what may be a token
				return errors.New("doctor takes no argument; put a token in " + doctor.TokenVariable + " or --token-file")
			}
			return nil
		},
		RunE: runDoctor,
	}
	addCommonFlags(command, "Configuration file")
	flags := command.Flags()
	flags.StringSlice("envfile", nil, "Environment file(s) to load")
	flags.Bool("sign-in", false, "Open the browser to get a token, which is revoked afterwards")
	flags.String("write", "", "Slug of a workspace in which to try the write tools on scratch items, after asking")
	flags.String("report", "", "File to write the form of Coline's replies to, without content or secrets")
	flags.String("token-file", "", "File that holds a person's Coline access token")
	flags.String("workspace", "", "Slug of the workspace to read (default: the person's first team workspace)")
	flags.Duration("timeout", 2*time.Minute, "Longest that the checks may take")
	return command
}

func runDoctor(command *cobra.Command, _ []string) error {
	flags := caddycmd.Flags{FlagSet: command.Flags()}
	options, err := doctorOptions(flags)
	if err != nil {
		return printReport(command, doctor.Misconfigured(err))
	}
	if options.Write && !agrees(command, doctor.WritePlan(options.Config.SiteURL, options.Workspace)) {
		return errors.New("nothing was done, since the answer was not yes")
	}
	if flags.Bool("sign-in") {
		options.OpenBrowser = func(address string) { openBrowser(command.ErrOrStderr(), address) }
	}
	// The first interrupt lets doctor clean up, and a second ends it.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	report := doctor.Examine(ctx, options)
	saveErr := saveAttachment(flags.String("report"), report.Attachment)
	err = printReport(command, report)
	command.SilenceErrors = command.SilenceErrors && saveErr == nil
	return cmp.Or(saveErr, err)
}

func printReport(command *cobra.Command, report doctor.Report) error {
	if err := printAnswer(command, &report); err != nil || report.Faults == 0 {
		return err
	}
	command.SilenceErrors = true // the report has said it
	return errors.New("faults were found")
}

func saveAttachment(path string, attachment *doctor.Attachment) error {
	if attachment == nil {
		return nil
	}
	text, err := json.Marshal(attachment, json.Deterministic(true), jsontext.WithIndent("  "))
	if err == nil {
		err = os.WriteFile(path, append(text, '\n'), 0o644)
	}
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return nil
}

// agrees asks on standard error, which leaves standard output to the report.
func agrees(command *cobra.Command, plan string) bool {
	command.PrintErr(plan, "Go on? [y/N] ")
	answer := bufio.NewScanner(command.InOrStdin())
	return answer.Scan() && slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer.Text())))
}

func openBrowser(terminal io.Writer, address string) {
	_, _ = fmt.Fprintf(terminal, "Sign in to Coline in your browser. If it does not open, go to this address on this machine:\n%s\n", address)
	browser.Stdout, browser.Stderr = nil, nil
	go func() { _ = browser.OpenURL(address) }() // some browsers do not return until they are closed
}

func doctorOptions(flags caddycmd.Flags) (options doctor.Options, err error) {
	options.Timeout, options.Write, options.Attach = flags.Duration("timeout"), flags.Changed("write"), flags.Changed("report")
	toRead, toWrite := strings.TrimSpace(flags.String("workspace")), strings.TrimSpace(flags.String("write"))
	options.Workspace = cmp.Or(toWrite, toRead)
	switch {
	case options.Timeout <= 0:
		return options, errors.New("--timeout must be more than 0s")
	case options.Write && (toWrite == "" || strings.HasPrefix(toWrite, "-")):
		return options, errors.New("--write needs the slug of a workspace")
	case toRead != "" && !strings.EqualFold(toRead, options.Workspace):
		return options, errors.New("--write and --workspace name different workspaces; give only --write")
	case options.Attach && (flags.String("report") == "" || strings.HasPrefix(flags.String("report"), "-")):
		return options, errors.New("--report needs the name of a file")
	case flags.Bool("sign-in") && flags.Changed("token-file"):
		return options, errors.New("give either --sign-in or --token-file")
	}
	var loaded caddy.Config
	if options.Config, loaded, err = loadConfiguration(flags); err != nil {
		return options, err
	}
	options.ServesMCP = bytes.Contains(loaded.AppsRaw["http"], []byte(`"`+mcpDirective+`"`))
	if flags.Bool("sign-in") {
		return options, nil
	}
	if options.Token, err = readToken(flags.String("token-file")); err == nil && options.Write && options.Token == "" {
		err = errors.New("--write needs --sign-in, or a token in " + doctor.TokenVariable + " or --token-file")
	}
	return options, err
}

// loadConfiguration reads the configuration as caddy run would, and starts nothing.
func loadConfiguration(flags caddycmd.Flags) (cfg config.Config, loaded caddy.Config, err error) {
	if err := loadEnvFiles(flags); err != nil {
		return cfg, loaded, err
	}
	whole, _, _, err := caddycmd.LoadConfig(flags.String("config"), flags.String("adapter"))
	if err != nil {
		return cfg, loaded, err
	}
	if len(whole) == 0 {
		return cfg, loaded, errors.New("found no configuration; name a Caddyfile or JSON file with --config")
	}
	if err := caddy.StrictUnmarshalJSON(caddy.RemoveMetaFields(whole), &loaded); err != nil {
		return cfg, loaded, err
	}
	if loaded.AppsRaw[appName] == nil {
		return cfg, loaded, errors.New("the configuration has no coline block in its global options, or no apps.coline in its JSON")
	}
	var app App
	if err := caddy.StrictUnmarshalJSON(loaded.AppsRaw[appName], &app); err != nil {
		return cfg, loaded, err
	}
	cfg, err = app.resolve()
	return cfg, loaded, err
}

// loadEnvFiles has Caddy read the files, since they must mean just what they mean to caddy run. Its reader is not
// exported, but its validate command calls that first, and is then stopped by a configuration that cannot exist.
func loadEnvFiles(flags caddycmd.Flags) error {
	files, err := flags.GetStringSlice("envfile")
	if err != nil || len(files) == 0 {
		return err
	}
	// Caddy would log that stop as an error. The first buffer takes the entry, and the second replaces it unread.
	_, terminal, _ := caddy.BufferedLog()
	defer func() {
		caddy.BufferedLog()
		caddy.UnbufferDefaultLogger(terminal)
	}()
	nowhere := filepath.Join(os.DevNull, "nowhere")
	var validate, carrier cobra.Command
	caddycmd.Commands()["validate"].CobraFunc(&validate)
	carrier.Flags().StringSlice("envfile", files, "")
	carrier.Flags().String("config", nowhere, "")
	carrier.Flags().String("adapter", "", "")
	if err := validate.RunE(&carrier, nil); err != nil && !strings.Contains(err.Error(), nowhere) {
		return err
	}
	return nil
}

func readToken(path string) (string, error) {
	text := os.Getenv(doctor.TokenVariable)
	if path != "" {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", errors.Unwrap(err)) // without the path, which may be a token
		}
		defer func() { _ = file.Close() }()
		content, err := io.ReadAll(io.LimitReader(file, maxTokenSize+1))
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		text = string(content)
	}
	words := strings.Fields(strings.TrimPrefix(text, "\ufeff"))
	if len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	if len(text) > maxTokenSize || len(words) > 1 || len(words) == 0 && path != "" {
		return "", errors.New(doctor.TokenVariable + " or --token-file must hold one access token and nothing else")
	}
	return strings.Join(words, ""), nil
}
