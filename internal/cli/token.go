package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/tokens"
)

func newTokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "Add, list and remove the API's tokens",
		Long:    "Keep the file that `allocledger serve --tokens` reads. A running server follows each change at once.",
		Example: "  allocledger token add ops --role admin --tokens tokens.json",
		Args:    noArgs,
		RunE:    func(*cobra.Command, []string) error { return usagef("token needs one of add, list and remove") },
	}
	cmd.AddCommand(newTokenAddCommand(), newTokenListCommand(), newTokenRemoveCommand())
	return cmd
}

// onTokenFile has a command run on the file that --tokens names.
func onTokenFile(cmd *cobra.Command, run func(path string, args []string) error) *cobra.Command {
	path := cmd.Flags().String("tokens", "", "the `FILE` of tokens (required)")
	bindEnvironment(cmd.Flags(), "tokens")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *path == "" {
			return usagef("--tokens is required: it names the file that `allocledger serve --tokens` reads")
		}
		return run(*path, args)
	}
	return cmd
}

func newTokenAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a token, and print its secret once",
		Long: `Make a token and print its secret, of which the file keeps only a hash. NAME is the sender in the audit trail.

The role read may get reports and metrics. write may also record, import and collect.
admin may also void, verify, rebuild and export, and change terms and statements.`,
		Example: `  allocledger token add ops --role admin --tokens tokens.json > ops.token
  allocledger token add prod-collector --role write --cluster prod --tokens tokens.json`,
		Args: oneArg("a NAME"),
	}
	role := cmd.Flags().String("role", "", "the `ROLE`: read, write or admin (required)")
	complete(cmd, "role", string(tokens.Read), string(tokens.Write), string(tokens.Admin))
	clusters := cmd.Flags().StringArray("cluster", nil, "limit the token to the cluster of this `NAME`; may be repeated")
	teams := cmd.Flags().StringArray("team", nil, "limit the token to the bills, budgets, usage and containers of the team of this `NAME`; may be repeated")
	return onTokenFile(cmd, func(path string, args []string) error {
		token := tokens.Token{Name: args[0], Role: tokens.Role(*role), Clusters: *clusters, Teams: *teams, CreatedAt: time.Now().UTC().Truncate(time.Second)}
		if *role == "" {
			return usagef("--role is required: read, write or admin")
		}
		if err := token.Check(); err != nil {
			return usageError{err}
		}
		secret, err := tokens.Add(path, token)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Added %s, with the role %s on %s. Its secret cannot be shown again.\n", token.Name, token.Role, scopeOf(token))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
		return err
	})
}

// scopeOf names the clusters and the teams that a token is limited to.
func scopeOf(token tokens.Token) string {
	quoted := report.Map(token.Clusters, func(cluster string) string { return `"` + render.Escape(cluster) + `"` })
	return cmp.Or(strings.Join(quoted, ", "), "all clusters") + render.If(token.Teams != nil, render.Escape(fmt.Sprintf(", for the teams %q", token.Teams)))
}

func newTokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens", Example: "  allocledger token list --tokens tokens.json", Args: noArgs}
	output := addOutputFlag(cmd)
	return onTokenFile(cmd, func(path string, _ []string) error {
		list, err := tokens.List(path)
		if err != nil {
			return err
		}
		if output.format == render.JSON {
			return render.WriteJSON(cmd.OutOrStdout(), map[string][]tokens.Token{"rows": list})
		}
		return writeTokens(cmd.OutOrStdout(), list)
	})
}

func writeTokens(out io.Writer, list []tokens.Token) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tCREATED\tCLUSTERS")
	for _, token := range list {
		created := "-"
		if !token.CreatedAt.IsZero() {
			created = token.CreatedAt.Format(time.RFC3339)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", token.Name, token.Role, created, scopeOf(token))
	}
	return table.Flush()
}

func newTokenRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Remove a token", Example: "  allocledger token remove ops --tokens tokens.json", Args: oneArg("a NAME"),
	}
	return onTokenFile(cmd, func(path string, args []string) error {
		if err := tokens.Remove(path, args[0]); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", args[0])
		return err
	})
}
