package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// replicated is a server with a replica, in which each call of grow adds a core.
type replicated struct {
	*testenv.Server
	t     *testing.T
	cores int
}

func serveWithReplica(t *testing.T, primary, replica string) *replicated {
	kafka := testenv.Kafka(t)
	return &replicated{t: t, Server: testenv.Serve(t,
		"--kafka", strings.Join(kafka.Brokers, ","), "--topic-prefix", kafka.Prefix, "--postgres", primary, "--postgres-replica", replica)}
}

// grow demands that every way of asking has the new core at once.
func (r *replicated) grow() {
	r.t.Helper()
	r.cores++
	r.Run("record", "node.added", "--cluster", "c", "--time", "2026-03-01", "--node", fmt.Sprint("n", r.cores), "--resources", "cpu=1").Succeeds()
	for _, flags := range [][]string{nil, {"--wait"}, {"--as-of", fmt.Sprint(r.cores)}} {
		var answer report.Result[state.Label]
		must.OK(r.t, json.Unmarshal([]byte(r.Run(append([]string{"labels", "-o", "json"}, flags...)...).Succeeds()), &answer))
		if answer.Sequence != int64(r.cores) || answer.Rows[0].Capacity["cpu"].String() != fmt.Sprint(r.cores) {
			r.t.Fatalf("with %d cores, labels %q gives %+v", r.cores, flags, answer)
		}
	}
}

func (r *replicated) reads(outcome string) (count int) {
	response, err := web.Get(r.URL + "/metrics")
	must.OK(r.t, err)
	defer response.Body.Close()
	metric := regexp.MustCompile(`allocledger_replica_reads_total{outcome="` + outcome + `".*} (\d+)`)
	if match := metric.FindSubmatch(must.Get(io.ReadAll(response.Body))(r.t)); match != nil {
		count, _ = strconv.Atoi(string(match[1]))
	}
	return count
}

// growUntil goes on until one more report has had an outcome.
func (r *replicated) growUntil(outcome string) {
	r.t.Helper()
	before := r.reads(outcome)
	must.Eventually(r.t, func() error {
		r.grow()
		return errorUnless(r.reads(outcome) > before, "no replica was "+outcome)
	})
}

func TestAReplicaAnswersOnlyWhileItIsCurrent(t *testing.T) {
	t.Parallel()
	primary := newPrimary(t)
	standby := primary.newStandby()
	replica := socketURL("ledger", standby)
	r := serveWithReplica(t, socketURL("ledger", primary), replica)
	r.growUntil("answered")

	execute(t, replica, "SELECT pg_wal_replay_pause()")
	r.growUntil("passed_over")
	answered := r.reads("answered")
	if r.grow(); r.reads("answered") != answered {
		t.Error("a replica that is behind has answered")
	}
	execute(t, replica, "SELECT pg_wal_replay_resume()")
	r.Run("rebuild").Succeeds()
	r.growUntil("answered")

	standby.stop()
	r.growUntil("passed_over")
	standby.startPostgres()
	r.growUntil("answered")
}

func TestAnotherLedgerIsNoReplica(t *testing.T) {
	t.Parallel()
	other := testenv.Postgres(t)
	stranger := serveWithReplica(t, other, other)
	for range 5 {
		stranger.Run("record", "node.added", "--cluster", "c", "--node", "large", "--resources", "cpu=100").Succeeds()
	}
	r := serveWithReplica(t, testenv.Postgres(t), other)
	if r.grow(); r.reads("answered") > 0 || !strings.Contains(r.Process.Output(), "it holds another ledger") {
		t.Errorf("the server said:\n%s", r.Process.Output())
	}
}

func TestAFileIsSentOnceThoughItsReplicaFailsAfterIt(t *testing.T) {
	s := newSite(t, begin(t))
	relay, replica := s.relayPostgres()
	r := serveWithReplica(t, s.postgres, replica)
	r.grow()
	download := func() []byte {
		response, err := web.Get(r.URL + "/v1/spans/file?month=2026-03")
		must.OK(t, err)
		defer response.Body.Close()
		return must.Get(io.ReadAll(response.Body))(t)
	}
	want := download()
	cut := relay.set(sends("commit\x00"), (*link).cut, func(*link) {})
	must.Eventually(t, func() error {
		if got := download(); !bytes.Equal(got, want) {
			t.Fatalf("the file had %d bytes, and now has %d", len(want), len(got))
		}
		select {
		case <-cut:
			return nil
		default:
			return errors.New("the replica has not been asked")
		}
	})
}
