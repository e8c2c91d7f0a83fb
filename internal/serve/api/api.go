// Package api is the ledger's HTTP interface.
package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/connections"
	"github.com/allocledger/allocledger/projections"
)

// API serves one ledger.
type API struct {
	Store     *projections.Store
	Replicas  *projections.Replicas
	Kafka     *kafkalog.Client
	Projector *projections.Projector
	Metrics   http.Handler
	Logger    *slog.Logger
	Version   string
	// PublishingProblem says why anomalies are not reaching their topic, if they are not.
	PublishingProblem func() error
	// LocalKafka and LocalPostgres are shown by status in local mode.
	LocalKafka, LocalPostgres string
	Guard                     Guard
	QueryTimeout              time.Duration
	// Stopping is closed when the server shuts down, which ends the answers that would go on for ever.
	Stopping <-chan struct{}

	lanes  lanes
	spools spoolSpaces
}

// call is one request to a route.
type call struct {
	*http.Request
	args   report.Args
	out    http.ResponseWriter
	caller caller
	spools *spoolSpace // the caller's

	permits   []*permit
	reporting bool // one of the permits is a report's
}

// Handler returns the handler of every route, for a server on a listener of package connections. It is called once.
func (a *API) Handler() http.Handler {
	a.QueryTimeout = cmp.Or(a.QueryTimeout, DefaultQueryTimeout)
	a.lanes = newLanes(min(longestQueue, a.QueryTimeout))
	a.spools.memory = semaphore.NewWeighted(spoolMemoryBytes)
	mux := http.NewServeMux()
	methods := map[string]string{}
	for _, route := range a.routes() {
		methods[strings.TrimSuffix(route.path, "{$}")] = route.method
		mux.Handle(route.method+" "+route.path, a.guarded(route.allows, route.serve))
	}
	mux.Handle("/", a.guarded(anyone, func(c *call) error {
		if method, known := methods[c.URL.Path]; known {
			c.out.Header().Set("Allow", method)
			return report.NewProblem(http.StatusMethodNotAllowed, c.URL.Path+" takes "+method)
		}
		return report.NewProblem(http.StatusNotFound, fmt.Sprintf("there is no route %q; /openapi.json lists them", c.URL.Path))
	}))
	return mux
}

// guarded is the one way in.
func (a *API) guarded(allowed policy, handle func(*call) error) http.HandlerFunc {
	return func(out http.ResponseWriter, request *http.Request) {
		setSafetyHeaders(out.Header())
		client := pacedWriter{out, connections.Of(request)}
		c := &call{Request: request, out: client}
		if err := a.Guard.admit(c, allowed); err != nil {
			a.refuse(c, err)
			return
		}
		// Anyone may call a public route, so it gets neither a spool nor a hold on its connection.
		if allowed.public {
			a.run(c, handle)
			return
		}
		defer client.conn.Working()()
		c.spools = a.spools.of(c.caller.verifiedName())
		answer := &spooledAnswer{pacedWriter: client, spool: spool{space: c.spools}}
		defer answer.spool.discard()
		c.out = answer
		a.run(c, handle)
		if answer.send() != nil {
			abortAnswer()
		}
	}
}

// run makes the answer, and then releases the permits that it took.
func (a *API) run(c *call, handle func(*call) error) {
	defer func() {
		for _, held := range c.permits {
			held.release()
		}
	}()
	if err := handle(c); err != nil {
		a.refuse(c, err)
	}
}

func (r route) serve(c *call) error {
	if !r.takesEvents && !r.takesYAML && r.body == nil {
		if err := c.refuseBody(); err != nil {
			return err
		}
	}
	// A page's query string is for its script.
	if !r.allows.page {
		if err := c.readParams(r.params); err != nil {
			return err
		}
	}
	return r.handle(c)
}

func (c *call) readParams(allowed []report.Param) error {
	values, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		return report.Invalid("the query string cannot be read: " + err.Error())
	}
	c.args = values
	if err := report.Check(values, allowed); err != nil {
		return err
	}
	for _, name := range []string{"by", "without"} {
		if count := strings.Count(strings.Join(values[name], ","), ",") + 1; count > maxListItems {
			return report.Invalid(fmt.Sprintf("%s: has %d keys, over the limit of %d", name, count, maxListItems))
		}
	}
	if team := values.Get("team"); team != "" && c.caller.Teams != nil && !slices.Contains(c.caller.Teams, team) {
		return forbidden("the token %q is only for the teams %q", c.caller.Name, c.caller.Teams)
	}
	for _, cluster := range values["cluster"] {
		if err := c.caller.checkCluster(cluster); err != nil {
			return err
		}
	}
	return nil
}

// taking gives a handler its parameters.
func taking[P any](handle func(*call, P) error) func(*call) error {
	return func(c *call) error {
		params, err := report.Decode[P](c.args)
		if err != nil {
			return err
		}
		return handle(c, params)
	}
}

func (c *call) answer(status int, body any) error {
	return writeJSON(c.out, status, "application/json", body)
}

// writeLine sends one line of an answer at once.
func (c *call) writeLine(line any) {
	c.out.Header().Set("Content-Type", jsonLines)
	_ = json.NewEncoder(c.out).Encode(line) // The request's context tells of a client that has gone.
	_ = http.NewResponseController(c.out).Flush()
}

func writeJSON(out http.ResponseWriter, status int, contentType string, body any) error {
	if result, hasRows := body.(interface{ Stream(io.Writer) error }); hasRows && status == http.StatusOK {
		out.Header().Set("Content-Type", contentType)
		if result.Stream(out) != nil {
			abortAnswer()
		}
		return nil
	}
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	out.Header().Set("Content-Type", contentType)
	out.WriteHeader(status)
	_, _ = out.Write(append(text, '\n')) // A client that has gone needs no answer.
	return nil
}
