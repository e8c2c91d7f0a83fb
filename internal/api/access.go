package api

import (
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/allocledger/allocledger/internal/report"
)

const maxUserBytes = 128

var crossOrigin = http.NewCrossOriginProtection()

// admit keeps web pages out, and returns the name that the journal will give as the sender.
func (a *API) admit(request *http.Request) (sender string, err error) {
	if !a.AnyHost && !IsLoopback(request.Host) {
		return "", report.NewProblem(http.StatusForbidden, fmt.Sprintf("this server answers only to localhost, not to the host %q", request.Host))
	}
	if err := crossOrigin.Check(request); err != nil {
		return "", report.NewProblem(http.StatusForbidden, "a web page of another origin may not write to the ledger")
	}
	user := request.Header.Get(report.SenderHeader)
	if user == "" {
		return "anonymous", nil
	}
	return "unverified:" + strings.ToValidUTF8(user[:min(len(user), maxUserBytes)], ""), nil
}

// IsLoopback reports whether a host, with or without a port, names only this machine.
func IsLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
