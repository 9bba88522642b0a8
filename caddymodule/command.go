package caddymodule

import (
	"fmt"
	"io"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/internal/release"
	"github.com/colineapp/coline-gateway/internal/secret"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  appName,
		Short: "Checks and manages Coline Gateway",
		CobraFunc: func(parent *cobra.Command) {
			// Without these two, a misspelt subcommand would print the help and succeed.
			parent.Args = cobra.NoArgs
			parent.RunE = func(*cobra.Command, []string) error { return parent.Help() }
			parent.AddCommand(doctorCommand(),
				printingCommand("keygen", "Prints a new value for secret_key", secret.New),
				printingCommand("version", "Prints the gateway's version", func() string { return release.Version }))
			parent.AddCommand(adminCommands()...)
		},
	})
}

func printingCommand(name, short string, line func() string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		_, err := fmt.Fprintln(command.OutOrStdout(), line())
		return err
	}}
}

// addCommonFlags adds the flags of a command that reads the configuration and prints an answer.
func addCommonFlags(command *cobra.Command, configUsage string) {
	flags := command.Flags()
	flags.StringP("config", "c", "", configUsage)
	flags.StringP("adapter", "a", "", "Name of config adapter to apply")
	flags.Bool("json", false, "Print the answer as JSON")
}

func printAnswer(command *cobra.Command, answer admin.Answer) error {
	if asJSON, _ := command.Flags().GetBool("json"); asJSON {
		return json.MarshalEncode(jsontext.NewEncoder(command.OutOrStdout(), jsontext.WithIndent("  ")), answer)
	}
	_, err := io.WriteString(command.OutOrStdout(), answer.Text())
	return err
}
