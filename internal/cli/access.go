package cli

import (
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/serve/api"
	"github.com/allocledger/allocledger/internal/serve/server"
)

// addAccessFlags adds the flags that say who may reach a server, and how much they may ask of it.
func addAccessFlags(cmd *cobra.Command, config *server.Config) {
	access, flags := &config.Access, cmd.Flags()
	flags.StringVar(&access.TokenFile, "tokens", "", "demand one of the tokens in this `FILE`, which allocledger token keeps")
	flags.BoolVar(&access.Insecure, "insecure", false, "without --tokens, let anyone who can connect do anything, and not only this user and root")
	flags.StringSliceVar(&access.Hosts, "allow-host", nil, "further names that the server answers to, as `HOST,...`")
	flags.StringVar(&access.CertFile, "tls-cert-file", "", "serve HTTPS with the PEM certificate in this `FILE`")
	flags.StringVar(&access.KeyFile, "tls-key-file", "", "the PEM `FILE` of that certificate's key")
	flags.DurationVar(&config.QueryTimeout, "query-timeout", api.DefaultQueryTimeout, "stop a report after this `DURATION`")
	bindEnvironment(flags, "tokens", "insecure", "allow-host", "tls-cert-file", "tls-key-file", "query-timeout")
}

// checkAccess runs before local mode starts its servers.
func checkAccess(cmd *cobra.Command, config *server.Config) error {
	if err := refuseEmpty(cmd, "tokens", "tls-cert-file", "tls-key-file"); err != nil {
		return err
	}
	switch access := config.Access; {
	case (access.CertFile == "") != (access.KeyFile == ""):
		return usagef("--tls-cert-file and --tls-key-file go together")
	case config.QueryTimeout <= 0:
		return usagef("--query-timeout: must be more than zero")
	}
	return config.Access.Check(config.Listen)
}
