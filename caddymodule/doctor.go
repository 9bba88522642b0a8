package caddymodule

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/colineapp/coline-gateway/caddymodule/doctor"
	"github.com/colineapp/coline-gateway/config"
)

const maxTokenSize = 8 << 10

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Checks the configuration, Valkey and Coline, and says which tools will work",
		Long: `Checks the configuration, Valkey and Coline's sign-in. With a person's Coline
access token in ` + doctor.TokenVariable + ` or --token-file, it also tries Coline's read
routes and says which tools and events will work. It changes nothing, and
exits with status 1 if it finds a fault.`,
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
	flags.String("token-file", "", "File that holds a person's Coline access token")
	flags.String("workspace", "", "Slug of the workspace to read (default: the person's first team workspace)")
	flags.Duration("timeout", 2*time.Minute, "Longest that the whole run may take")
	return command
}

func runDoctor(command *cobra.Command, _ []string) error {
	flags := caddycmd.Flags{FlagSet: command.Flags()}
	ctx, cancel := context.WithTimeout(command.Context(), flags.Duration("timeout"))
	defer cancel()
	var report doctor.Report
	if options, err := doctorOptions(flags); err != nil {
		report = doctor.Misconfigured(err)
	} else {
		report = doctor.Examine(ctx, options)
	}
	if err := printAnswer(command, &report); err != nil || report.Faults == 0 {
		return err
	}
	command.SilenceErrors = true // the report has said it
	return errors.New("faults were found")
}

func doctorOptions(flags caddycmd.Flags) (options doctor.Options, err error) {
	if flags.Duration("timeout") <= 0 {
		return options, errors.New("--timeout must be more than 0s")
	}
	var loaded caddy.Config
	if options.Config, loaded, err = loadConfiguration(flags); err != nil {
		return options, err
	}
	options.ServesMCP = bytes.Contains(loaded.AppsRaw["http"], []byte(`"`+MCP{}.CaddyModule().ID.Name()+`"`))
	options.Workspace = strings.TrimSpace(flags.String("workspace"))
	options.Token, err = readToken(flags.String("token-file"))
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

// loadEnvFiles borrows the environ command, with its output thrown away, because Caddy does not export
// its reader of these files and they must mean just what they mean to caddy run.
func loadEnvFiles(flags caddycmd.Flags) error {
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func(stdout *os.File) { os.Stdout, _ = stdout, discard.Close() }(os.Stdout)
	os.Stdout = discard
	var environ, carrier cobra.Command
	caddycmd.Commands()["environ"].CobraFunc(&environ)
	carrier.Flags().AddFlagSet(flags.FlagSet)
	return environ.RunE(&carrier, nil)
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
