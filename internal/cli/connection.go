package cli

import (
	"fmt"
	"net/url"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/client"
)

const (
	defaultListen = "127.0.0.1:8420"
	tokenVariable = "ALLOCLEDGER_TOKEN"
)

// connection holds the flags of a command that calls the API.
type connection struct {
	server    string
	tokenFile string
	trust     *trustFlags
}

// addConnectionFlags adds --server and --token-file to a command and its children.
func addConnectionFlags(cmd *cobra.Command) *connection {
	c, flags := new(connection), cmd.PersistentFlags()
	flags.StringVar(&c.server, "server", "http://"+defaultListen, "the ledger's `URL`")
	flags.StringVar(&c.tokenFile, "token-file", "", "a `FILE` with the API token, in place of $"+tokenVariable)
	bindEnvironment(flags, "server", "token-file")
	c.trust = addTrustFlags(cmd)
	return c
}

// client returns a client of the server that the flags name.
func (c *connection) client() (*client.Client, error) {
	address := c.server
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, usagef("--server: %q is not a URL such as http://%s", withoutLogin(c.server), defaultListen)
	}
	token, err := c.token()
	return c.trust.apply(&client.Client{Server: address, User: userName(), Token: token}, err)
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
