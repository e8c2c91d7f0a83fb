package faults

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

// site is one ledger: its topics, its database, its instances and the load on them.
type site struct {
	t         *testing.T
	seed      uint64
	dice      model.Dice
	kafka     kafkalog.Config
	postgres  string
	instances []*instance
	load      *load
}

// newSite uses the package's shared servers, unless it is given others.
func newSite(t *testing.T, seed uint64, adjust ...func(*site)) *site {
	s := &site{t: t, seed: seed, dice: model.NewDice(seed, 1), kafka: kafkalog.Config{Prefix: kafkalog.DefaultPrefix}}
	s.load = newLoad(t, seed)
	for _, change := range adjust {
		change(s)
	}
	if s.kafka.Brokers == nil {
		s.kafka = testenv.Kafka(t)
	}
	if s.postgres == "" {
		s.postgres = testenv.Postgres(t)
	}
	return s
}

func onPostgres(url string) func(*site) { return func(s *site) { s.postgres = url } }

func onKafka(brokers ...string) func(*site) { return func(s *site) { s.kafka.Brokers = brokers } }

// add returns an instance that has not started.
func (s *site) add(brokers []string, postgres string) *instance {
	in := &instance{t: s.t, flags: []string{"--kafka=" + strings.Join(brokers, ","), "--postgres=" + postgres, "--topic-prefix=" + s.kafka.Prefix}}
	s.instances = append(s.instances, in)
	return in
}

// run starts an instance and puts it under load.
func (s *site) run(in *instance) *instance {
	s.t.Helper()
	in.start()
	s.load.drive(in)
	return in
}

// serve runs instances that connect straight to the servers, and returns the last.
func (s *site) serve(count int) (last *instance) {
	s.t.Helper()
	for range count {
		last = s.run(s.add(s.kafka.Brokers, s.postgres))
	}
	s.awaitProgress(last)
	return last
}

// dawdle makes the next fault come at a random moment.
func (s *site) dawdle(longest time.Duration) {
	time.Sleep(time.Duration(s.dice.Int64N(int64(longest))))
}

// awaitProgress returns once an instance has acknowledged new events and reports on them.
func (s *site) awaitProgress(in *instance) {
	s.t.Helper()
	s.load.awaitWrites(in, 12)
	must.Eventually(s.t, func() error {
		_, err := in.api().Status(s.t.Context(), true)
		return err
	})
}

// leader waits until just one of the instances that are serving says that it projects.
func (s *site) leader() (leader *instance) {
	s.t.Helper()
	must.Eventually(s.t, func() error {
		var leaders []*instance
		for _, in := range s.instances {
			if in.serving.Load() == nil {
				continue
			}
			status, err := in.status()
			if err != nil {
				return err
			}
			leading := "allocledger_projector_leading 0"
			if status.Projector == "active" {
				leaders, leading = append(leaders, in), "allocledger_projector_leading 1"
			}
			if err := in.hasMetrics(leading); err != nil {
				return err
			}
		}
		if len(leaders) != 1 {
			return fmt.Errorf("%d instances say that they project", len(leaders))
		}
		leader = leaders[0]
		return nil
	})
	return leader
}

// finish ends a case: every instance must be well and at work, and the books right.
func (s *site) finish() {
	s.t.Helper()
	for _, in := range s.instances {
		s.awaitProgress(in)
	}
	s.load.stop()
	for _, in := range s.instances {
		in.awaitHealth(healthy)
	}
	s.stopAndAudit()
}

func (s *site) stopAndAudit() {
	s.t.Helper()
	s.load.stop()
	must.OK(s.t, s.newAudit().run())
}

// expectNoFailures demands that no request to an instance that the test left alone has failed.
func (s *site) expectNoFailures() {
	s.t.Helper()
	s.load.mutex.Lock()
	defer s.load.mutex.Unlock()
	if failures := s.load.failures; len(failures) > 0 {
		s.t.Errorf("%d requests failed, the first of them:\n%v", len(failures), errors.Join(failures[:min(5, len(failures))]...))
	}
}

// expectOnlyOutages demands that every failure was a 503, which tells a client to try again, and named the server at fault.
func (s *site) expectOnlyOutages(server string) {
	s.t.Helper()
	s.load.mutex.Lock()
	defer s.load.mutex.Unlock()
	for _, err := range s.load.failures {
		problem, ok := errors.AsType[*report.Problem](err)
		if !ok || problem.Status != http.StatusServiceUnavailable || !strings.Contains(problem.Detail, server) {
			s.t.Fatalf("a request failed with %s (%v), want a 503 that names %s", line(problem), err, server)
		}
	}
}
