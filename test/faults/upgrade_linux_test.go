package faults

import (
	"compress/gzip"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// firstFormat returns a site whose database is the first release's sample. Its Kafka has nothing, so only the journal can serve.
func firstFormat(t *testing.T) *site {
	s := newSite(t, begin(t))
	file := must.Get(os.Open("../audit/testdata/format-1/database.sql.gz"))(t)
	defer file.Close()
	execute(t, s.postgres, string(must.Get(io.ReadAll(must.Get(gzip.NewReader(file))(t)))(t)))
	return s
}

// books returns a digest of what the SQL views say of the past, and the generations that there are.
func (s *site) books() (digest, generations string) {
	s.t.Helper()
	conn := must.Get(pgx.Connect(s.t.Context(), s.postgres))(s.t)
	defer conn.Close(s.t.Context())
	must.OK(s.t, conn.QueryRow(s.t.Context(), `SELECT md5(string_agg(line, '' ORDER BY line)) || count(*),
			(SELECT string_agg(right(nspname, 1), ' ' ORDER BY nspname) FROM pg_namespace WHERE nspname LIKE 'allocledger_books%')
		FROM (
			SELECT e::text FROM allocledger.events e UNION ALL SELECT a::text FROM allocledger.anomalies a UNION ALL SELECT n::text FROM allocledger.nodes n
			UNION ALL SELECT u::text FROM allocledger.usage('2026-01-01Z', '2026-06-01 01:23Z') u) lines (line)`).Scan(&digest, &generations))
	return digest, generations
}

func TestKillingAnUpgrade(t *testing.T) {
	s := firstFormat(t)
	before, _ := s.books()
	relay, postgres := s.relayPostgres()
	for _, statement := range []string{
		"CREATE TABLE records", "DROP INDEX", "COPY records", "COPY blocks", "COPY open_spans", "USING hash (container_name) WITH (fillfactor='100')", "ANALYZE blocks",
		"SET retired = true", "SET generation", "COMMENT ON SCHEMA allocledger IS 'Views", "DROP SCHEMA allocledger_books_1",
	} {
		var migrate *testenv.Process
		launched := make(chan struct{})
		killed := relay.on(sends(statement), func() {
			<-launched
			migrate.Kill()
		})
		migrate = testenv.NewShell(t).Start("migrate", "--postgres", postgres)
		close(launched)
		await(t, killed, statement)
		if now, _ := s.books(); now != before {
			t.Fatalf("after a kill at %s, the views have changed", statement)
		}
	}
	testenv.NewShell(t).Run("migrate", "--postgres", s.postgres).Succeeds()
	if now, generations := s.books(); now != before || len(generations) != 1 {
		t.Errorf("the views were %s and are %s, and the generations are %s", before, now, generations)
	}
}

func TestAServerSaysThatItLivesWhileItUpgrades(t *testing.T) {
	s := firstFormat(t)
	conn := must.Get(pgx.Connect(t.Context(), s.postgres))(t)
	defer conn.Close(t.Context())
	must.Get(conn.Exec(t.Context(), "BEGIN; LOCK allocledger_books_1.journal"))(t)
	free := must.Get(net.Listen("tcp", "127.0.0.1:0"))(t)
	must.OK(t, free.Close())
	in := s.add(s.kafka.Brokers, s.postgres)
	server := testenv.NewShell(t).Start(append([]string{"serve", "--listen", free.Addr().String()}, in.flags...)...)
	defer server.Kill()
	answers := func(path string, status int) {
		t.Helper()
		must.Eventually(t, func() error {
			response, err := web.Get("http://" + free.Addr().String() + path)
			if err != nil {
				return err
			}
			return errors.Join(response.Body.Close(), errorUnless(response.StatusCode == status, path+" gives "+response.Status))
		})
	}
	answers("/healthz", http.StatusOK)
	answers("/v1/labels", http.StatusServiceUnavailable)
	must.Get(conn.Exec(t.Context(), "COMMIT"))(t)
	answers("/v1/labels", http.StatusOK)
	if !strings.Contains(server.Output(), "stage=replaying") {
		t.Errorf("the log shows no progress:\n%s", server.Output())
	}
}
