package property

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

// action is what follows a record. Records with none between them are appended together.
type action string

const (
	carryOn action = ""
	settle  action = "wait for the reports"
	restart action = "restart without waiting"
	reload  action = "wait for the reports and restart"
	rebuild action = "rebuild"
)

type step struct {
	model.Record
	then      action
	batch     int // of a server that starts at this record
	questions []question
}

// script is a log, how it is delivered, and what is asked on the way.
type script []step

func newScript(a asker) script {
	var s script
	dice, records, pauses := a.Dice, a.Records, model.Pick(a.Dice, 3, 15, 40)
	for i, record := range records {
		next := step{Record: record, batch: model.Pick(dice, 1, 2, 7, 1000, 1000)}
		a.sent = i + 1
		switch {
		case i+1 == len(records):
			next.then, next.questions = model.Pick(dice, settle, settle, settle, reload, rebuild), a.finalQuestions()
		case dice.IntN(len(records)) < 3:
			next.then = model.Pick(dice, restart, restart, reload, reload, reload, reload, reload, rebuild)
		case dice.Chance(pauses):
			next.then, next.questions = settle, a.questions(1)
		}
		s = append(s, next)
	}
	return s
}

func (s script) records() []model.Record {
	var records []model.Record
	for _, step := range s {
		records = append(records, step.Record)
	}
	return records
}

func (s script) String() string {
	var text strings.Builder
	for i, step := range s {
		if i == 0 || s[i-1].then == restart || s[i-1].then == reload {
			fmt.Fprintf(&text, "    (batches of %d)\n", step.batch)
		}
		fmt.Fprintf(&text, "%3d at %d: %#.600q\n", i+1, step.Time, step.Value)
		if step.then != carryOn {
			fmt.Fprintf(&text, "    (%s)\n", step.then)
		}
	}
	return text.String()
}

// failure is a question that the ledger and the model answered differently at the end of a script.
type failure struct {
	script     script
	question   question
	difference string
}

// installation is a server with a database and topics of its own.
type installation struct {
	*testing.T
	config server.Config
	kafka  *kafkalog.Client
	server *inprocess.Server
	api    *client.Client
}

func (in *installation) start(batch int) {
	in.config.BatchRecords = batch
	in.server = inprocess.Serve(in, in.config)
	in.api = in.server.Client
}

func (in *installation) stop() {
	if in.server != nil {
		in.server.Stop()
		in.server = nil
	}
}

func (in *installation) perform(then action, unsent []kafkalog.Record) {
	_, err := in.kafka.Events().Append(in.Context(), unsent)
	must.OK(in, err)
	if then == rebuild {
		result, err := in.api.Rebuild(in.Context(), func(report.Progress) {})
		must.OK(in, err)
		if !result.Switched || len(result.Differences) > 0 {
			in.Errorf("a rebuild must switch and find no difference: %+v", result)
		}
	}
	if then != restart {
		_, err := in.api.Status(in.Context(), true)
		must.OK(in, err)
	}
	if then == restart || then == reload {
		in.stop()
	}
}

// play runs a script in a new installation, and returns the first failure of each check.
func play(t *testing.T, s script) []failure {
	in := &installation{T: t, config: server.Config{Kafka: testenv.Kafka(t), Postgres: testenv.Postgres(t)}}
	in.kafka = kafkalog.Open(in.config.Kafka)
	defer in.kafka.Close()
	defer in.stop()
	in.start(s[0].batch)

	var failures []failure
	var unsent []kafkalog.Record
	whole := model.Replay(s.records())
	for i, step := range s {
		if unsent = append(unsent, kafkalog.Record{Time: step.Time, Value: step.Value}); step.then == carryOn {
			continue
		}
		in.perform(step.then, unsent)
		if unsent = nil; in.server == nil {
			in.start(s[min(i+1, len(s)-1)].batch)
		}
		for _, q := range step.questions {
			if slices.ContainsFunc(failures, func(f failure) bool { return f.question.check == q.check }) {
				continue
			}
			if difference := q.check.compare(in, whole.AsOf(int64(i+1)), q); difference != "" {
				failures = append(failures, failure{s[:i+1], q, difference})
			}
		}
	}
	return failures
}
