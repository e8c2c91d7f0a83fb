package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"

	"golang.org/x/net/netutil"

	"github.com/allocledger/allocledger/internal/serve/api"
	"github.com/allocledger/allocledger/internal/serve/certs"
	"github.com/allocledger/allocledger/internal/serve/tokens"
)

// maxConnections bounds the memory of requests that wait. Further connections wait in the kernel.
const maxConnections = 4096

// Access says who may reach the API. The zero value allows anyone on this machine, and nobody else.
type Access struct {
	TokenFile         string
	Insecure          bool     // allows an address other than loopback without tokens
	Hosts             []string // further names that the server answers to
	CertFile, KeyFile string
}

// loadedAccess is an Access with its files read.
type loadedAccess struct {
	tokens *tokens.Keeper
	hosts  api.Hosts
	tls    *tls.Config
}

// Check finds what Start would refuse, without starting or binding anything.
func (a Access) Check(listen string) error {
	_, err := a.load(listen, slog.New(slog.DiscardHandler))
	return err
}

func (a Access) load(listen string, logger *slog.Logger) (_ *loadedAccess, err error) {
	if _, _, err := net.SplitHostPort(listen); err != nil {
		return nil, fmt.Errorf("--listen: %q is not HOST:PORT", listen)
	}
	exposed := !api.IsLoopback(listen)
	if exposed && a.TokenFile == "" && !a.Insecure {
		return nil, fmt.Errorf("%s is not a loopback address, so anyone who can reach it could read and write the ledger; "+
			"give --tokens, or --insecure if that is what you want", listen)
	}
	loaded := &loadedAccess{hosts: a.hosts(listen)}
	if a.TokenFile != "" {
		if loaded.tokens, err = tokens.Open(a.TokenFile, logger); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("--tokens: %w; `allocledger token add` makes the file", err)
		} else if err != nil {
			return nil, fmt.Errorf("--tokens: %w", err)
		}
	}
	if a.CertFile != "" {
		identity, err := certs.LoadIdentity(a.CertFile, a.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
		}
		loaded.tls = identity.Server()
	}
	if exposed && loaded.tokens == nil {
		logger.Warn("there are no tokens, so anyone who can connect may read, write and void", "listen", listen)
	} else if exposed && loaded.tls == nil {
		logger.Warn("there is no TLS, so tokens cross the network in the clear unless a proxy encrypts them", "listen", listen)
	}
	return loaded, nil
}

// hosts allows any name to a server that is meant to be reached and has tokens, since a web page has no token.
func (a Access) hosts(listen string) api.Hosts {
	if api.IsLoopback(listen) {
		return api.Hosts{Names: a.Hosts}
	}
	names := slices.Concat(a.Hosts, []string{listen})
	if own, err := os.Hostname(); err == nil {
		names = append(names, own)
	}
	return api.Hosts{Names: names, Addresses: true, All: a.TokenFile != "" && len(a.Hosts) == 0}
}

func (a *loadedAccess) listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	if listener = netutil.LimitListener(listener, maxConnections); a.tls != nil {
		listener = tls.NewListener(listener, a.tls)
	}
	return listener, nil
}

func (a *loadedAccess) scheme() string {
	if a.tls != nil {
		return "https"
	}
	return "http"
}
