package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/serve/certs"
)

const (
	defaultListen = "127.0.0.1:8420"
	tokenVariable = "ALLOCLEDGER_TOKEN"
)

// connection holds the flags of a command that calls the API.
type connection struct {
	server    string
	tokenFile string
	caFile    string
}

// addConnectionFlags adds --server and its like to a command and its children.
func addConnectionFlags(cmd *cobra.Command) *connection {
	c, flags := new(connection), cmd.PersistentFlags()
	flags.StringVar(&c.server, "server", "http://"+defaultListen, "the ledger's `URL`")
	flags.StringVar(&c.tokenFile, "token-file", "", "a `FILE` with the API token, in place of $"+tokenVariable)
	flags.StringVar(&c.caFile, "server-ca-file", "", "a PEM `FILE` of the authorities that vouch for the ledger, in place of the system's")
	bindEnvironment(flags, "server", "token-file", "server-ca-file")
	return c
}

// client returns a client of the server that the flags name.
func (c *connection) client() (*client.Client, error) {
	address := c.server
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if httpURL(address) == nil {
		return nil, usagef("--server: %q is not a URL such as http://%s", withoutLogin(c.server), defaultListen)
	}
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	ledger := &client.Client{Server: address, User: userName(), Token: token}
	if c.caFile != "" {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		if transport.TLSClientConfig, err = certs.Client(c.caFile); err != nil {
			return nil, fmt.Errorf("the ledger's authorities: %w", err)
		}
		ledger.HTTP = &http.Client{Transport: transport}
	}
	return ledger, nil
}

// httpURL returns nil unless the address is an HTTP or HTTPS URL with a host.
func httpURL(address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil
	}
	return parsed
}

// withoutLogin makes an address safe to quote even if it cannot be parsed.
func withoutLogin(address string) string {
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		return "..." + address[at:]
	}
	return address
}

func (c *connection) token() (string, error) {
	if c.tokenFile == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), nil
	}
	text, err := readSecretFile("token-file", c.tokenFile)
	if err != nil {
		return "", err
	}
	words := strings.Fields(text)
	if len(words) != 1 {
		return "", fmt.Errorf("--token-file: %s must hold one token and nothing else", c.tokenFile)
	}
	return words[0], nil
}

// userName is empty where the system knows none, as in a container run under a bare user id.
func userName() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	return current.Username
}
