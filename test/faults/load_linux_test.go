package faults

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

const (
	writersPerInstance = 2
	writePause         = 25 * time.Millisecond
	readPause          = 50 * time.Millisecond
)

// load writes and reads as clients do, and remembers all that it was told.
type load struct {
	t       *testing.T
	seed    uint64
	rounds  atomic.Uint64
	running sync.WaitGroup
	going   context.Context
	cancel  context.CancelFunc

	mutex        sync.Mutex
	acknowledged []acknowledgement
	writes       map[*instance]int
	answers      []answer
	failures     []error
}

type acknowledgement struct {
	offset int64
	value  []byte
}

func newLoad(t *testing.T, seed uint64) *load {
	l := &load{t: t, seed: seed, writes: map[*instance]int{}}
	l.going, l.cancel = context.WithCancel(t.Context())
	t.Cleanup(l.stop)
	return l
}

// stop lets the requests in flight finish.
func (l *load) stop() {
	l.cancel()
	l.running.Wait()
}

// round returns a generated log under cluster names of its own. The model's cost is quadratic in a cluster's records,
// so a long load is many short ones.
func (l *load) round() (values [][]byte) {
	number := l.rounds.Add(1)
	for _, record := range model.Generate(l.seed<<20+number, 25).Records {
		values = append(values, bytes.ReplaceAll(record.Value, []byte(`"subject":"`), fmt.Appendf(nil, `"subject":"r%d-`, number)))
	}
	return values
}

func isInvalid(value []byte) bool {
	event, err := events.Decode(value)
	return err != nil || event.Needs > events.FirstRules // The log may not have adopted any other.
}

func (l *load) drive(in *instance) {
	for range writersPerInstance {
		l.running.Go(func() { l.write(in) })
	}
	l.running.Go(func() { l.read(in) })
}

// pacer spaces one client's requests. It eases off when answers are slow and as the log grows:
// at a steady rate, a busy machine would have ever more to replay.
type pacer struct {
	least time.Duration
	began time.Time
}

// pace waits its turn, and then for the instance to be serving. It returns nil once the load has stopped.
func (l *load) pace(in *instance, p *pacer) *endpoint {
	defer func() { p.began = time.Now() }()
	l.mutex.Lock()
	forSize := time.Duration(len(l.acknowledged)) * p.least / 200
	l.mutex.Unlock()
	for pause := min(max(p.least, 4*time.Since(p.began)), 20*p.least) + forSize; ; pause = p.least {
		select {
		case <-l.going.Done():
			return nil
		case <-time.After(pause):
		}
		if to := in.serving.Load(); to != nil {
			return to
		}
	}
}

// write sends each batch until it is acknowledged.
func (l *load) write(in *instance) {
	for turns := (&pacer{writePause, time.Now()}); ; {
		for batch := range slices.Chunk(slices.DeleteFunc(l.round(), isInvalid), 1+int(l.rounds.Load()%5)) {
			for sent := false; !sent; {
				to := l.pace(in, turns)
				if to == nil {
					return
				}
				sent = l.send(in, to, batch)
			}
		}
	}
}

func (l *load) send(in *instance, to *endpoint, batch [][]byte) bool {
	sent, err := to.Send(l.t.Context(), batch, report.SendOptions{})
	if err != nil {
		l.failed(to, err)
		return false
	}
	for i, receipt := range sent.Rows {
		l.acknowledge(in, *receipt.Offset, batch[i])
	}
	return true
}

func (l *load) acknowledge(in *instance, offset int64, value []byte) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.acknowledged = append(l.acknowledged, acknowledgement{offset, value})
	l.writes[in]++
}

func (l *load) failed(at *endpoint, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !at.doomed.Load() {
		l.failures = append(l.failures, err)
	}
}

// read asks about the cluster that was last written to, whose books are the likeliest to be changing.
func (l *load) read(in *instance) {
	turns := &pacer{readPause, time.Now()}
	for turn := 0; ; turn++ {
		from := l.pace(in, turns)
		if from == nil {
			return
		}
		cluster := l.lastCluster()
		if cluster == "" {
			continue
		}
		got, err := reports[turn%len(reports)].ask(l.t.Context(), from.Client, cluster)
		if client.IsInvalid(err) && strings.Contains(err.Error(), "never seen the cluster") {
			continue // Its first event is not in the reports yet.
		} else if err != nil {
			l.failed(from, err)
			continue
		}
		l.mutex.Lock()
		l.answers = append(l.answers, got)
		l.mutex.Unlock()
	}
}

func (l *load) lastCluster() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.acknowledged) == 0 {
		return ""
	}
	return events.ClusterOf(l.acknowledged[len(l.acknowledged)-1].value)
}

// awaitWrites returns once an instance has acknowledged so many more events.
func (l *load) awaitWrites(in *instance, more int) {
	l.t.Helper()
	count := func() (int, error) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if len(l.failures) > 0 {
			return l.writes[in], l.failures[len(l.failures)-1]
		}
		return l.writes[in], nil
	}
	before, _ := count()
	must.Eventually(l.t, func() error {
		if now, lastFailure := count(); now < before+more {
			return fmt.Errorf("only %d of %d events were acknowledged; the last failure: %w", now-before, more, lastFailure)
		}
		return nil
	})
}
