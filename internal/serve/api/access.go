package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/peer"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/connections"
	"github.com/allocledger/allocledger/internal/serve/tokens"
)

const (
	maxUserBytes     = 128
	unverifiedPrefix = "unverified:"
)

// Guard says who gets in. The zero value lets in only the user who runs this process, and root.
type Guard struct {
	// Tokens are demanded of that user too, since a proxy that runs as that user or as root speaks for anyone.
	Tokens *tokens.Keeper
	// Insecure lets in anyone, if there are no tokens.
	Insecure bool
	Hosts    Hosts
	// Advice tells another user who is refused how to be let in.
	Advice string
}

// policy says who may call a route. The zero value lets nobody, so a route cannot be left open by forgetting it.
type policy struct {
	role tokens.Role
	// wholeLedger is for a route that cannot be kept to some clusters.
	wholeLedger bool
	// forTeams is for a route that can be kept to some teams.
	forTeams bool
	// public needs no token, and so must tell nothing of the ledger.
	public bool
	// page may be opened by a link on another site.
	page bool
}

var (
	anyone       = policy{public: true}
	visitors     = policy{public: true, page: true}
	readers      = policy{role: tokens.Read}
	anyToken     = policy{role: tokens.Read, forTeams: true}
	readersOfAll = policy{role: tokens.Read, wholeLedger: true}
	writers      = policy{role: tokens.Write}
	admins       = policy{role: tokens.Admin}
	adminsOfAll  = policy{role: tokens.Admin, wholeLedger: true}
)

// caller is who made a request. Its name is the journal's sender. The zero value may do nothing.
type caller struct{ tokens.Token }

// operates reports whether the caller may learn of what is behind the API: the servers' addresses and their errors.
func (c caller) operates() bool { return c.Role == tokens.Admin && c.Clusters == nil }

// verifiedName is the same for all callers without a token, who may claim any name.
func (c caller) verifiedName() string {
	if strings.HasPrefix(c.Name, unverifiedPrefix) {
		return tokens.Anonymous
	}
	return c.Name
}

func forbidden(format string, arguments ...any) error {
	return report.NewProblem(http.StatusForbidden, fmt.Sprintf(format, arguments...))
}

// admit finds out who calls, and refuses those whom the route is not for.
func (g Guard) admit(c *call, allowed policy) (err error) {
	if err := g.Hosts.check(c.Host); err != nil {
		return err
	}
	if err := checkOrigin(c.Request, allowed.page); err != nil {
		return err
	}
	c.caller, err = g.identify(c.Request)
	switch who := c.caller; {
	case allowed.public:
		return nil
	case err != nil:
		return err
	case !who.Role.Includes(allowed.role):
		return forbidden("%s needs the role %s, and the token %q has the role %s", c.URL.Path, allowed.role, who.Name, who.Role)
	case who.Teams != nil && !allowed.forTeams:
		return forbidden("the token %q is only for the bills, statements, budgets, usage and containers of %q", who.Name, who.Teams)
	case allowed.wholeLedger && who.Clusters != nil:
		return forbidden("%s is about the whole ledger, and the token %q is only for %q", c.URL.Path, who.Name, who.Clusters)
	}
	return nil
}

func (g Guard) identify(request *http.Request) (caller, error) {
	if g.Tokens == nil && !g.Insecure {
		if err := peer.Check(connections.Of(request).TCPConn); err != nil {
			return caller{}, forbidden("only the user who runs this server, and root, may use it, but %v; %s", err, g.Advice)
		}
	}
	if g.Tokens == nil {
		return caller{tokens.Token{Name: unverifiedName(request), Role: tokens.Admin}}, nil
	}
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return caller{}, report.NewProblem(http.StatusUnauthorized,
			"this ledger needs a token: give --token-file or ALLOCLEDGER_TOKEN, or the header Authorization: Bearer TOKEN")
	}
	token, err := g.Tokens.Find(strings.TrimSpace(secret))
	if errors.Is(err, tokens.ErrUnknown) {
		return caller{}, report.NewProblem(http.StatusUnauthorized, err.Error())
	} else if err != nil {
		return caller{}, report.NewProblem(http.StatusServiceUnavailable, "the server cannot read its tokens; its log says why")
	}
	return caller{token}, nil
}

func unverifiedName(request *http.Request) string {
	user := request.Header.Get(report.SenderHeader)
	if user == "" {
		return tokens.Anonymous
	}
	return unverifiedPrefix + strings.ToValidUTF8(user[:min(len(user), maxUserBytes)], "")
}

// checkCluster refuses a cluster that is not the caller's, whether or not it exists.
func (c caller) checkCluster(cluster string) error {
	if c.Covers(cluster) {
		return nil
	}
	return forbidden("the token %q is only for %q, not for the cluster %q", c.Name, c.Clusters, cluster)
}

// visibleStatus leaves out what is not the caller's to know.
func (c caller) visibleStatus(status report.Status) report.Status {
	if c.operates() {
		return status
	}
	status.Kafka, status.Postgres = "", ""
	status.Clusters = slices.DeleteFunc(status.Clusters, func(cluster report.ClusterStatus) bool { return c.Teams != nil || !c.Covers(cluster.Cluster) })
	if len(status.Problems) > 0 {
		status.Problems = []string{"the ledger has a problem, and its reports may be behind" + askAnAdmin}
	}
	return status
}

const askAnAdmin = "; `allocledger status` with an admin's token, or the server's log, says more"
