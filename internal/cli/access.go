package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/api"
	"github.com/allocledger/allocledger/internal/certs"
	"github.com/allocledger/allocledger/internal/client"
	"github.com/allocledger/allocledger/internal/server"
)

// addAccessFlags adds the flags that say who may reach a server, and how much they may ask of it.
func addAccessFlags(cmd *cobra.Command, config *server.Config) {
	access, flags := &config.Access, cmd.Flags()
	flags.StringVar(&access.TokenFile, "tokens", "", "demand one of the tokens in this `FILE`, which allocledger token keeps")
	flags.BoolVar(&access.Insecure, "insecure", false, "allow --listen beyond loopback without tokens, so that anyone who can connect may do anything")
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

// trustFlags name the authorities that vouch for the ledger.
type trustFlags struct{ file, collectorFile string }

const trustHelp = "a PEM `FILE` of the authorities that vouch for the ledger, in place of the system's"

func addTrustFlags(cmd *cobra.Command) *trustFlags {
	t := new(trustFlags)
	cmd.PersistentFlags().StringVar(&t.file, "ca-file", "", trustHelp)
	bindEnvironment(cmd.PersistentFlags(), "ca-file")
	return t
}

// forCollector gives the flag another name, since a collector's --ca-file is its scheduler's.
func (t *trustFlags) forCollector(cmd *cobra.Command) {
	usual := cmd.PersistentFlags().Lookup("ca-file")
	usual.Hidden = true
	cmd.Flags().StringVar(&t.collectorFile, "server-ca-file", "", usual.Usage)
	cmd.Flags().Lookup("server-ca-file").Annotations = usual.Annotations
}

// apply finishes a client, unless making it has failed.
func (t *trustFlags) apply(ledger *client.Client, err error) (*client.Client, error) {
	file := cmp.Or(t.collectorFile, t.file)
	if err != nil || file == "" {
		return ledger, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = certs.Client(file); err != nil {
		return nil, fmt.Errorf("the ledger's authorities: %w", err)
	}
	ledger.HTTP = &http.Client{Transport: transport}
	return ledger, nil
}

// withoutLogin makes an address safe to quote even if it cannot be parsed.
func withoutLogin(address string) string {
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		return "..." + address[at:]
	}
	return address
}
