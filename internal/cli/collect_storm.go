package cli

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/sources/storm"
)

func newCollectStormCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "storm",
		Short: "Follow the supervisors and workers of a Storm cluster",
		Long: `Follow a Storm cluster through its UI's REST API.

Supervisors are nodes, workers are containers, and topologies are applications. Storm states uptimes rather than times,
so every time is inferred.`,
		Example: "  allocledger collect storm --cluster streams --url http://storm-ui:8080",
		Args:    cobra.NoArgs,
	}
	common := addCollectFlags(cmd, storm.Source)
	address := cmd.Flags().String("url", "", "the Storm UI's `URL` (required)")
	caFile := cmd.Flags().String("ca-file", "", "a PEM `FILE` of the authorities to trust, in place of the system's")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := common.config(cmd)
		if err != nil {
			return err
		}
		base, err := url.Parse(*address)
		if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
			return usagef("--url: must be the Storm UI's URL, such as http://storm-ui:8080")
		}
		client, err := schedulerClient(*caFile)
		if err != nil {
			return err
		}
		config.Scheduler = storm.New(base, client)
		return common.run(cmd, config)
	}
	return cmd
}

// schedulerClient trusts the authorities in a PEM file, or with "" the system's.
func schedulerClient(caFile string) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	if caFile != "" {
		text, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("--ca-file: %s holds no PEM certificate", caFile)
		}
	}
	return &http.Client{Transport: transport, Timeout: time.Minute}, nil
}
