package monitoring

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/segmentio/kafka-go"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTheBooksAndCountersAreRightAndARebuildMovesNone(t *testing.T) {
	l := newLedger(t)
	node := event("node.added", `{"node":"n1","resources":{"cpu":8,"memory":"4Gi"}}`)
	l.send(node, node,
		event("node.added", `{"node":"n2","label":"a\"b\\c\nd","resources":{"gpu":2}}`),
		event("container.allocated", `{"container":"c1","node":"n1","resources":{"cpu":2.5,"memory":"5Gi"}}`),
		event("container.reserved", `{"container":"c2","node":"n1","resources":{"cpu":1}}`),
		event("container.requested", `{"container":"c3","resources":{"cpu":3,"gpu":1}}`),
		event("resources.removed", `{"node":"n2","resources":{"cpu":1,"memory":1,"gpu":1}}`))
	const onDefault = `{cluster="prod",label="<default>",resource=`
	want := series{
		`label_capacity` + onDefault + `"cpu"}`: 8, `label_allocated` + onDefault + `"cpu"}`: 2.5, `label_available` + onDefault + `"cpu"}`: 5.5,
		`label_reserved` + onDefault + `"cpu"}`: 1, `label_pending` + onDefault + `"cpu"}`: 3, `label_capacity` + onDefault + `"gpu"}`: 0,
		`label_overcommitted` + onDefault + `"memory"}`: 1 << 30, `label_available` + onDefault + `"memory"}`: 0,
		`label_capacity{cluster="prod",label="a\"b\\c\nd",resource="gpu"}`: 1, `label_active_nodes{cluster="prod",label="<default>"}`: 1,
		`records_total{outcome="applied"}`: 6, `records_total{outcome="duplicate"}`: 1, `records_total{outcome="rejected"}`: 0,
		`anomalies_total{kind="clamped"}`: 1, `open_anomalies{kind="clamped"}`: 1, `open_anomalies{kind="overcommitted"}`: 1,
		`clamps_total{resource="cpu"}`: 1, `clamps_total{resource="memory"}`: 1, `clamps_total{resource="gpu"}`: 0,
		`http_request_duration_seconds_count{code="200",route="POST /v1/events"}`: 1,
		`sequence`: 7, `lag_records`: 0, `lag_seconds`: 0, `unpublished_anomalies`: 0, `omitted_series`: 0, `projector_leading`: 1,
	}
	before := l.await(want)
	if before["batch_duration_seconds_sum"] <= 0 {
		t.Error("the batches took no time")
	}

	_, err := l.client.Rebuild(t.Context(), func(report.Progress) {})
	must.OK(t, err)
	// Once this is counted, whatever the rebuild made the projector count has been too.
	l.send(node)
	want[`records_total{outcome="duplicate"}`], want[`sequence`] = 2, 8
	want[`http_request_duration_seconds_count{code="200",route="POST /v1/events"}`] = 2
	l.await(want)
}

func TestNamesAndPathsCannotAddSeriesWithoutEnd(t *testing.T) {
	l := newLedger(t)
	const clamps, labels, resources = 100, 40, 60
	var records [][]byte
	var amounts []string
	for i := range clamps {
		records = append(records, clamp(fmt.Sprint("r", i))...)
	}
	for i := range resources {
		amounts = append(amounts, fmt.Sprintf(`"r%d":1`, i))
	}
	for i := range labels {
		records = append(records, event("node.added", fmt.Sprintf(`{"node":"n%d","label":"l%d","resources":{%s}}`, i, i, strings.Join(amounts, ","))))
		fetch(t, fmt.Sprintf("%s/v1/nothing-%d", l.client.Server, i))
		fetch(t, fmt.Sprintf("%s/console/nothing-%d", l.client.Server, i))
	}
	l.send(records...)
	got := l.await(series{
		`clamps_total{resource="<other>"}`: clamps - 61, `label_active_nodes{cluster="prod",label="<default>"}`: clamps,
		`http_request_duration_seconds_count{code="404",route="unknown"}`: labels,
		`http_request_duration_seconds_count{code="404",route="console"}`: labels,
	})
	if count := got.count("clamps_total"); count != 65 {
		t.Errorf("%d series of clamps, want 64 and one for the rest", count)
	}
	const all = labels*(1+6*resources) + 1 + 6
	if count := got.count("label_"); count > 10_000 || count+int(got["omitted_series"]) != all {
		t.Errorf("%d series of labels and %v omitted, want at most 10000 of %d", count, got["omitted_series"], all)
	}
}

func TestLagIsTheAgeOfTheFirstRecordThatWaits(t *testing.T) {
	l := newLedger(t)
	l.await(series{"projector_leading": 1, "lag_seconds": 0})
	database, err := pgx.Connect(t.Context(), l.config.Postgres)
	must.OK(t, err)
	defer database.Close(t.Context())
	var journal string
	must.OK(t, database.QueryRow(t.Context(), `SELECT schemaname || '.records' FROM pg_tables WHERE tablename = 'records'`).Scan(&journal))
	_, err = database.Exec(t.Context(), `BEGIN; LOCK TABLE `+journal+` IN SHARE MODE`)
	must.OK(t, err)

	producer := kafkalog.Open(l.config.Kafka)
	defer producer.Close()
	recordedAt, records := time.Now().Add(-10*time.Minute).Truncate(time.Millisecond), clamp("cpu")
	_, err = producer.Events().Append(t.Context(), []kafkalog.Record{{Time: recordedAt.UnixMilli(), Value: records[0]}, {Value: records[1]}})
	must.OK(t, err)
	if lag := l.await(series{"lag_records": 2})["lag_seconds"]; lag < 600 || lag > time.Since(recordedAt).Seconds() {
		t.Errorf("the lag is %v s, want the first record's age", lag)
	}

	_, err = database.Exec(t.Context(), `ROLLBACK`)
	must.OK(t, err)
	l.await(series{"lag_records": 0, "lag_seconds": 0, "sequence": 2})
}

func TestAnomaliesCountAsUnpublishedWhileTheirTopicRefusesThem(t *testing.T) {
	l := newLedger(t)
	limitRecordsTo := func(bytes string) {
		transport := new(kafka.Transport)
		defer transport.CloseIdleConnections()
		admin := kafka.Client{Addr: kafka.TCP(l.config.Kafka.Brokers...), Transport: transport}
		answer, err := admin.IncrementalAlterConfigs(t.Context(), &kafka.IncrementalAlterConfigsRequest{
			Resources: []kafka.IncrementalAlterConfigsRequestResource{{
				ResourceType: kafka.ResourceTypeTopic, ResourceName: l.config.Kafka.Prefix + ".anomalies",
				Configs: []kafka.IncrementalAlterConfigsRequestConfig{{Name: "max.message.bytes", Value: bytes}},
			}},
		})
		must.OK(t, err)
		must.OK(t, answer.Resources[0].Error)
	}
	l.send(clamp("cpu")...)
	l.await(series{"unpublished_anomalies": 0, `open_anomalies{kind="clamped"}`: 1})

	limitRecordsTo("100")
	l.send(event("container.released", `{"container":"c1"}`), event("container.released", `{"container":"c2"}`))
	l.await(series{"unpublished_anomalies": 2})
	limitRecordsTo("1000000")
	l.await(series{"unpublished_anomalies": 0})
}

func TestAStandbyWithoutKafkaGivesTheBooksAndLeavesOutWhatItCannotKnow(t *testing.T) {
	l := newLedger(t)
	l.send(clamp("memory")...)
	// A broker that hangs up on everyone.
	broker, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must.OK(t, err)
	t.Cleanup(func() { _ = broker.Close() })
	go func() {
		for conn, err := broker.Accept(); err == nil; conn, err = broker.Accept() {
			_ = conn.Close()
		}
	}()
	config := l.config
	config.Kafka.Brokers = []string{broker.Addr().String()}
	got := startLedger(t, config).await(series{
		`dependency_up{dependency="kafka"}`: 0, `dependency_up{dependency="postgres"}`: 1, `projector_leading`: 0,
		`label_capacity{cluster="prod",label="<default>",resource="cpu"}`: 1, `records_total{outcome="applied"}`: 0,
	})
	for _, name := range []string{"lag_records", "lag_seconds", "stray_records", "unpublished_anomalies"} {
		if value, ok := got[name]; ok {
			t.Errorf("%s is given as %v", name, value)
		}
	}
}
