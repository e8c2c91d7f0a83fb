package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"

	"github.com/allocledger/allocledger/internal/peer"
	"github.com/allocledger/allocledger/internal/serve/api"
	"github.com/allocledger/allocledger/internal/serve/certs"
	"github.com/allocledger/allocledger/internal/serve/tokens"
)

// Access says who may reach the API. The zero value allows the user who runs the server, and root.
type Access struct {
	TokenFile         string
	Insecure          bool     // allows anyone who can connect, if there are no tokens
	Hosts             []string // further names that the server answers to
	CertFile, KeyFile string
}

// loadedAccess is an Access with its files read.
type loadedAccess struct {
	guard api.Guard
	tls   *tls.Config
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
	exposed, ownerOnly := !api.IsLoopback(listen), a.TokenFile == "" && !a.Insecure
	if ownerOnly && exposed {
		return nil, fmt.Errorf("%s is not a loopback address, and callers from other machines need tokens; "+
			"give --tokens, or --insecure to let anyone who can connect read, write and void", listen)
	}
	if ownerOnly && peer.Available() != nil {
		return nil, fmt.Errorf("%w; give --tokens, or --insecure to let in every user of this machine", peer.Available())
	}
	loaded := &loadedAccess{guard: api.Guard{
		Insecure: a.Insecure, Hosts: a.hosts(listen), Advice: "others need a token, and a ledger that was started with --tokens",
	}}
	if loaded.guard.Tokens, err = a.openTokens("--tokens", logger); err != nil {
		return nil, err
	}
	if a.CertFile != "" {
		identity, err := certs.LoadIdentity(a.CertFile, a.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
		}
		loaded.tls = identity.Server()
	}
	if a.Insecure && a.TokenFile == "" {
		logger.Warn("there are no tokens, so anyone who can connect may read, write and void", "listen", listen)
	} else if exposed && loaded.tls == nil {
		logger.Warn("there is no TLS, so tokens cross the network in the clear unless a proxy encrypts them", "listen", listen)
	}
	return loaded, nil
}

// openTokens returns nil if there is no file of them.
func (a Access) openTokens(flag string, logger *slog.Logger) (*tokens.Keeper, error) {
	if a.TokenFile == "" {
		return nil, nil
	}
	keeper, err := tokens.Open(a.TokenFile, logger)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; `allocledger token add` makes the file", flag, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return keeper, nil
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

func (a *loadedAccess) scheme() string {
	if a.tls != nil {
		return "https"
	}
	return "http"
}
