package scaling

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// boundMiB leaves room for the garbage collector, which aims at 512.
const boundMiB = 640

type site struct {
	*testenv.Server
	kafka kafkalog.Config
}

func serve(t testing.TB) site {
	kafka := testenv.Kafka(t)
	return site{testenv.NewShell(t).WithinMiB(boundMiB).Serve(
		"--kafka", strings.Join(kafka.Brokers, ","), "--topic-prefix", kafka.Prefix, "--postgres", testenv.Postgres(t)), kafka}
}

func (s site) call(method, path, body string) (status int, answer string) {
	request := must.Get(http.NewRequestWithContext(s.T.Context(), method, s.URL+path, strings.NewReader(body)))(s.T)
	response, err := http.DefaultClient.Do(request)
	must.OK(s.T, err)
	defer response.Body.Close()
	return response.StatusCode, string(must.Get(io.ReadAll(response.Body))(s.T))
}

func (s site) send(l log, perRequest int) {
	s.T.Helper()
	for some := range slices.Chunk(l, perRequest) {
		if status, answer := s.call(http.MethodPost, "/v1/events", strings.Join(some, "\n")); status != http.StatusOK {
			s.T.Fatal(status, answer)
		}
	}
	s.Run("status", "--wait").Succeeds()
}

// produce goes past the API, which would have adopted the rules that have the limits.
func (s site) produce(l log) {
	topics := kafkalog.Open(s.kafka)
	defer topics.Close()
	records := make([]kafkalog.Record, len(l))
	for i, event := range l {
		records[i].Value = []byte(event)
	}
	must.Get(topics.Events().Append(s.T.Context(), records))(s.T)
	s.Run("status", "--wait").Succeeds()
}

func (s site) expect(command, want string) {
	s.T.Helper()
	got := s.Run(strings.Fields(command)...).Succeeds()
	if strings.HasSuffix(command, "json") || strings.Contains(command, "-o json") {
		got = strings.Join(strings.Fields(got), "")
	}
	if _, after, found := strings.Cut(got, want); !found || strings.IndexAny(after, "0123456789") == 0 {
		s.T.Errorf("%s lacks %s: %.600s", command, want, got)
	}
}

func TestAwkwardLogsGiveTheRightBooksInBoundedMemory(t *testing.T) {
	t.Parallel()
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			var l log
			command, want := w.make(&l, 2000)
			s := serve(t)
			s.send(l, 5000)
			s.expect(command, want)
		})
	}
}

func BenchmarkAwkwardLogs(b *testing.B) {
	for _, w := range workloads {
		for _, n := range []int{500, 5000} {
			b.Run(fmt.Sprint(w.name, "/", n), func(b *testing.B) {
				var l log
				command, want := w.make(&l, n)
				var took time.Duration
				for b.Loop() {
					s, began := serve(b), time.Now()
					s.send(l, 5000)
					s.expect(command, want)
					took += time.Since(began)
					s.Stop()
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(took.Microseconds())/float64(b.N*len(l)), "µs/event")
			})
		}
	}
}

func removals(containers, removals int) (l log) {
	l.node("n")
	for c := range containers {
		l.start(0, c)
	}
	for i := removals; i > 0; i-- {
		l.add(i, "node.removed", `"node":"n"`)
	}
	return l
}

func TestRemovalsNewestFirstMeetTheLimit(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.send(removals(1000, 1000), 5000)
	s.expect(cores("allocated", 1000, 1000*801))
	s.expect("status -o json", `"rejected":800`)
}

// The first rules have no limits, so only memory is bounded. The ledger then adopts the limits by itself.
func TestTheFirstRulesAreHeldToBoundedMemory(t *testing.T) {
	t.Parallel()
	s, l := serve(t), removals(1000, 260)
	for i := range 60 {
		l.add(i, "resources.added", `"container":"c0","resources":{%s}`, names(fmt.Sprint("r", i), 64))
	}
	s.produce(l)
	s.expect(cores("allocated", 1000, 1000))
	must.Eventually(t, func() error {
		if adoptions := s.Run("history", "--type", "rules.adopted").Succeeds(); !strings.Contains(adoptions, "applied") {
			return fmt.Errorf("no rules were adopted: %s", adoptions)
		}
		return nil
	})
}

func TestWideRowsAreStreamedPagedOrRefused(t *testing.T) {
	t.Parallel()
	const rows = 5000
	long := strings.Repeat("x", 480)
	tags := strings.ReplaceAll(names(long, 32), ":1", `:"`+long+`"`)
	var l log
	for i := range rows {
		l.in([]string{"c", "few"}[min(1, i/(rows-1000))], 0, "container.allocated", `"container":"c%d","app":"a%[1]d","tags":{%s},"resources":{%s}`, i, tags, names(long, 64))
	}
	s := serve(t)
	s.send(l, 100)
	for path, want := range map[string]string{
		"/v1/containers":                 "narrow it with filters",
		"/v1/containers?from=2026-03-01": "narrow it with filters",
		"/v1/usage?by=app":               "narrow it with filters",
		"/v1/usage?by=app&cluster=few":   `"app":"a4999"`,
		"/v1/containers?cluster=few":     `"container":"c4999"`,
		"/v1/history?limit=5000":         `"next":"`,
	} {
		if _, answer := s.call(http.MethodGet, path, ""); !strings.Contains(answer, want) {
			t.Errorf("%s lacks %s: %.300s", path, want, answer)
		}
	}
}

func TestAnAnswerWithAColumnForEachRowIsRefused(t *testing.T) {
	t.Parallel()
	var l log
	for i := range 4000 {
		l.add(0, "container.allocated", `"container":"c%d","app":"a%[1]d","resources":{"r%[1]d":1}`, i)
	}
	s := serve(t)
	s.send(l, 5000)
	s.Run("containers", "-o", "csv").Exits(1, "ask for JSON")
	s.Run("usage", "--by", "app").Exits(1, "narrow it with filters")
	s.Run("usage", "--by", "app", "--top", "3").Succeeds()
}
