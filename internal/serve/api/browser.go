package api

import (
	"net"
	"net/http"
	"slices"
	"strings"
)

func setSafetyHeaders(header http.Header) {
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'") // The console widens it for its own files.
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

// Hosts says which Host headers are answered, beside the loopback ones. Without that check, a web page
// could point its own name at the server's address and then count as the same origin.
type Hosts struct {
	Names     []string
	Addresses bool // any IP address, which no page can point elsewhere
	All       bool
}

func (h Hosts) check(address string) error {
	host := hostOf(address)
	named := slices.ContainsFunc(h.Names, func(name string) bool { return strings.EqualFold(hostOf(name), host) })
	if h.All || named || IsLoopback(host) || (h.Addresses && net.ParseIP(host) != nil) {
		return nil
	}
	return forbidden("this server does not answer to the host %q; if that is a name of its own, give it to `allocledger serve --allow-host`", host)
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return strings.TrimSuffix(strings.Trim(address, "[]"), ".")
}

// IsLoopback reports whether a host, with or without a port, names only this machine.
func IsLoopback(address string) bool {
	host := hostOf(address)
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

var crossOrigin = http.NewCrossOriginProtection()

func checkOrigin(request *http.Request, isPage bool) error {
	if isPage && request.Header.Get("Sec-Fetch-Mode") == "navigate" {
		return nil
	}
	// The library lets every read through, but here a read can tie the server up, so each is judged as a write.
	if crossOrigin.Check(&http.Request{Method: http.MethodPost, Host: request.Host, URL: request.URL, Header: request.Header}) != nil {
		return forbidden("a web page of another origin may not use the ledger")
	}
	return nil
}
