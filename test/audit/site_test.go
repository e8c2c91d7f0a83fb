package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is one installation, and its server while that runs.
type site struct {
	*testing.T
	kafka    kafkalog.Config
	postgres string
	server   *inprocess.Server
	ledger   *client.Client
}

func emptySite(t *testing.T) *site {
	t.Helper()
	return &site{T: t, kafka: testenv.Kafka(t), postgres: testenv.Postgres(t)}
}

func runningSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := emptySite(t)
	s.start()
	return s
}

// busySite has a generated log with every kind of event, anomaly and unreadable record.
func busySite(t *testing.T) *site {
	t.Helper()
	s := runningSite(t)
	s.appendGenerated()
	return s
}

func (s *site) appendGenerated() {
	s.Helper()
	var records []kafkalog.Record
	for _, record := range model.Generate(7, 150).Records {
		records = append(records, kafkalog.Record{Time: record.Time, Value: record.Value})
	}
	s.append(records...)
}

func (s *site) config() server.Config {
	return server.Config{Kafka: s.kafka, Postgres: s.postgres, Listen: "127.0.0.1:0"}
}

func (s *site) start() {
	s.Helper()
	s.server = inprocess.Serve(s, s.config())
	s.ledger = &client.Client{Server: s.server.URL, User: "u1"}
}

func (s *site) stop() { s.server.Stop() }

func (s *site) topics() *kafkalog.Client {
	topics := kafkalog.Open(s.kafka)
	s.Cleanup(topics.Close)
	return topics
}

// append writes as a foreign producer would, and waits for the reports.
func (s *site) append(records ...kafkalog.Record) {
	s.Helper()
	_, err := s.topics().Events().Append(s.Context(), records)
	must.OK(s, err)
	s.status(true)
}

func (s *site) status(wait bool) *report.Status {
	s.Helper()
	status, err := s.ledger.Status(s.Context(), wait)
	must.OK(s, err)
	return status
}

// event is of the cluster c, at so many minutes into March 2026.
func event(id, kind string, minute int, data string) []byte {
	at := time.Date(2026, 3, 1, 0, minute, 0, 0, time.UTC).Format(time.RFC3339)
	return fmt.Appendf(nil, `{"specversion":"1.0","id":%q,"source":"s","subject":"c","type":%q,"time":%q,"data":%s}`, id, kind, at, data)
}

func (s *site) send(events ...[]byte) *report.Sent {
	s.Helper()
	sent, err := s.ledger.Send(s.Context(), events, report.SendOptions{Wait: true})
	must.OK(s, err)
	return sent
}

func rows[Row any](s *site, spec report.Spec, query string) []Row {
	s.Helper()
	values, err := url.ParseQuery(query)
	must.OK(s, err)
	result, err := client.Get[Row](s.Context(), s.ledger, spec, values)
	must.OK(s, err)
	return result.Rows
}

func (s *site) mustRun(args ...string) string {
	s.Helper()
	return s.server.Run(args...).Succeeds()
}

func (s *site) connect() *pgx.Conn {
	s.Helper()
	conn, err := pgx.Connect(s.Context(), s.postgres)
	must.OK(s, err)
	s.Cleanup(func() { _ = conn.Close(s.Context()) })
	return conn
}

// tamper runs SQL in the live tables, which must change something.
func (s *site) tamper(sql string) {
	s.Helper()
	conn := s.connect()
	_, err := conn.Exec(s.Context(), `SELECT set_config('search_path', 'allocledger_books_' || generation, false) FROM allocledger_control.pointer`)
	must.OK(s, err)
	changed, err := conn.Exec(s.Context(), sql)
	if must.OK(s, err); changed.RowsAffected() == 0 {
		s.Fatalf("%s changed nothing", sql)
	}
}

// administer sends a request that the product itself never makes.
func (s *site) administer(request kmsg.Request) {
	s.Helper()
	admin, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Brokers...))
	must.OK(s, err)
	defer admin.Close()
	response, err := admin.Request(s.Context(), request)
	must.OK(s, err)
	if text, _ := json.Marshal(response); bytes.Count(text, []byte(`"ErrorCode":`)) != bytes.Count(text, []byte(`"ErrorCode":0`)) {
		s.Fatalf("Kafka refused: %s", text)
	}
}

func (s *site) eventsTopic() string { return s.kafka.Prefix + ".events" }

func (s *site) deleteTopic() {
	s.Helper()
	s.administer(&kmsg.DeleteTopicsRequest{
		TimeoutMillis: 30_000, TopicNames: []string{s.eventsTopic()}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: new(s.eventsTopic())}},
	})
}

func (s *site) awaitProblem(text string) {
	s.Helper()
	must.Eventually(s, func() error {
		if problems := s.status(false).Problems; !strings.Contains(strings.Join(problems, "\n"), text) {
			return fmt.Errorf("status says %q, want %q", problems, text)
		}
		return nil
	})
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one that says %q", err, text)
	}
}
