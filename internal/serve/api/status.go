package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

const (
	probeLimit = 3 * time.Second
	// A person who asks for status can wait longer than a load balancer, but not for as long as a report may take.
	statusPatience = 20 * time.Second
)

func (a *API) status(c *call, params report.Question) error {
	if params.Wait {
		if err := a.waitForEnd(c.Context()); err != nil {
			return err
		}
	}
	if err := a.reachPostgres(c.Context(), statusPatience); err != nil {
		return err
	}
	status := report.Status{
		Version: a.Version, Kafka: a.LocalKafka, Postgres: a.LocalPostgres, Projector: "standby",
		Topics: report.Topics{Events: a.Kafka.Events().Name(), Anomalies: a.Kafka.Anomalies().Name()},
	}
	nextOffset, err := ask(a, c, func(v *query.View) (nextOffset int64, err error) {
		books := v.Head
		if status.Sequence, status.HeadHash = books.Sequence, books.HeadHash; books.Sequence > 0 {
			status.RecordedAt = books.RecordedAt
		}
		status.Rules.Log, status.Rules.Program = books.Rules, events.LatestRules
		var errs [3]error
		status.Clusters, errs[0] = v.Statuses()
		status.BillingZone, errs[1] = v.BillingZone()
		status.Closed, errs[2] = v.Closed()
		return books.NextOffset, cmp.Or(errs[:]...)
	})
	if err != nil {
		return err
	}
	var misjudged events.Rules
	if misjudged, status.Rules.Unknown, err = a.Store.RefusedAdoptions(c.Context()); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(c.Context(), probeLimit)
	defer cancel()
	stray, strayErr := a.Kafka.Events().StrayRecords(ctx)
	end, problems := a.probe(ctx)
	if err := a.PublishingProblem(); err != nil && len(problems) == 0 { // Any other problem is likely its cause.
		problems = append(problems, "anomalies are not reaching their topic: "+err.Error())
	}
	if status.Problems = problems; end >= nextOffset {
		status.Lag = new(end - nextOffset)
	}
	if misjudged > 0 {
		status.Problems = append(status.Problems, fmt.Sprintf("an older allocledger rejected the log's adoption of rules %d; "+
			"reports lack what it rejected until the rebuild that mends this has ended", misjudged))
	}
	if strayErr == nil && stray > 0 {
		status.Problems = append(status.Problems, fmt.Sprintf("%d RECORDS ARE NOT IN THE BOOKS: they are on partitions that someone added to %s. "+
			"Only partition 0 is the log; send them again to that one", stray, a.Kafka.Events().Name()))
	}
	if health := a.Projector.Health(); health.Broken != nil || health.Failure != nil {
		status.Projector = "halted"
	} else if health.Leading {
		status.Projector = "active"
	}
	if who := c.caller; a.Guard.Tokens != nil {
		status.Token = &report.Token{Name: who.Name, Role: string(who.Role), Clusters: who.Clusters, Teams: who.Teams}
	}
	return c.answer(http.StatusOK, c.caller.visibleStatus(status))
}

func (a *API) reachPostgres(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := a.Store.Read(ctx, func(*projections.Snapshot) error { return nil }); err != nil {
		return &outage{"Postgres cannot be reached", err}
	}
	return nil
}

// probe returns the log's end, or -1, and what keeps events from being recorded and projected.
func (a *API) probe(ctx context.Context) (end int64, problems []string) {
	problems = []string{}
	end, err := a.Kafka.Events().End(ctx)
	var unwritable error
	if err != nil {
		end = -1
	} else {
		unwritable = a.Kafka.Events().CheckWritable(ctx)
	}
	// This comes last, since it reads a record, and a consumer quota may hold that up for all the time that is left.
	if err == nil || errors.Is(err, kafkalog.ErrNoTopic) {
		_ = a.Projector.CheckLog(ctx) // Health has the result.
	}
	switch health := a.Projector.Health(); {
	case health.Broken != nil:
		problems = append(problems, health.Broken.Error())
	case err != nil:
		problems = append(problems, kafkaDown(err).Error())
	case unwritable != nil:
		problems = append(problems, "Kafka is not taking writes: "+unwritable.Error())
	case health.Failure != nil:
		problems = append(problems, "projection has stopped, and is being tried again: "+health.Failure.Error())
	case health.Stalled != nil:
		problems = append(problems, health.Stalled.Error())
	}
	return end, problems
}

func healthz(c *call) error { return c.send(plainText, []byte("ok\n")) }

// Upgrading answers in place of the API while the database is being upgraded.
func Upgrading(w http.ResponseWriter, r *http.Request) {
	if setSafetyHeaders(w.Header()); r.URL.Path == "/healthz" {
		_, _ = w.Write([]byte("ok\n"))
		return
	}
	w.Header().Set("Retry-After", "30")
	problem := report.NewProblem(http.StatusServiceUnavailable, "the database is being upgraded; the server's log shows the progress")
	_ = writeJSON(w, problem.Status, "application/problem+json", problem)
}

func (a *API) readyz(c *call) error {
	if err := a.reachPostgres(c.Context(), probeLimit); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Context(), probeLimit)
	defer cancel()
	if _, problems := a.probe(ctx); len(problems) > 0 {
		return report.NewProblem(http.StatusServiceUnavailable, strings.Join(problems, "; "))
	}
	return healthz(c)
}
