package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func start(t *testing.T, kafka kafkalog.Config) *Server {
	t.Helper()
	s, err := Start(t.Context(), Config{Kafka: kafka, Postgres: testenv.Postgres(t), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	must.OK(t, err)
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		must.OK(t, s.Close())
	})
	return s
}

func TestLagGrowsBehindAnOpenTransaction(t *testing.T) {
	kafka := testenv.Kafka(t)
	s := start(t, kafka)
	producer, err := kgo.NewClient(kgo.SeedBrokers(kafka.Brokers...), kgo.TransactionalID(kafka.Prefix))
	must.OK(t, err)
	defer producer.Close()
	sentAt := time.Now().Add(-10 * time.Minute).Truncate(time.Millisecond)
	must.OK(t, producer.BeginTransaction())
	must.OK(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: s.kafka.Events().Name(), Timestamp: sentAt}).FirstErr())

	response, err := http.Get(s.URL() + "/metrics")
	must.OK(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must.OK(t, err)
	sample := regexp.MustCompile(`\nallocledger_lag_seconds (.*)`).FindSubmatch(page)
	if sample == nil {
		t.Fatal("the metrics have no lag in seconds")
	}
	if lag, _ := strconv.ParseFloat(string(sample[1]), 64); lag < 600 || lag > time.Since(sentAt).Seconds() {
		t.Errorf("the lag is %s s, want the held record's age", sample[1])
	}
}

// Restoring an older export under the same prefix leaves such a topic, and so does starting afresh.
func TestAnomaliesArePublishedAfterThoseOfALongerLog(t *testing.T) {
	kafka := testenv.Kafka(t)
	earlier := kafkalog.Open(kafka)
	defer earlier.Close()
	topic := earlier.Anomalies()
	must.OK(t, topic.Ensure(t.Context(), true))
	left, err := anomalyRecord(report.Anomaly{ID: "old", RaisedSequence: 1000}, false)
	must.OK(t, err)
	_, err = topic.Append(t.Context(), []kafkalog.Record{left})
	must.OK(t, err)

	ledger := client.Client{Server: start(t, kafka).URL()}
	sent, err := ledger.Send(t.Context(), [][]byte{[]byte(`{"specversion":"1.0","id":"1","source":"rm1","subject":"prod",` +
		`"type":"node.removed","time":"2025-03-01T00:00:00Z","data":{"node":"absent"}}`)}, report.SendOptions{Wait: true})
	must.OK(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var page kafkalog.Page
	for len(page.Records) == 0 {
		page, err = topic.Fetch(ctx, 1, time.Second)
		must.OK(t, err)
	}
	var published anomalyEvent
	must.OK(t, json.Unmarshal(page.Records[0].Value, &published))
	if want := fmt.Sprint(sent.Rows[0].Anomalies[0].ID, ".raised"); published.ID != want {
		t.Errorf("%s was published, want %s", published.ID, want)
	}
}
