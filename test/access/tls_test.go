package access

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/serve/certs/certstest"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestHTTPS(t *testing.T) {
	t.Parallel()
	own, other := certstest.New(t), certstest.New(t)
	server := testenv.Serve(t, "--tls-cert-file", own.CertFile, "--tls-key-file", own.KeyFile)
	server.Run(append(addNode, "--server-ca-file", own.CertFile)...).Exits(0)
	server.With("ALLOCLEDGER_SERVER_CA_FILE="+own.CertFile).Run("nodes").Exits(0, "n1")
	server.Run("nodes").Exits(1, "--server-ca-file")
	server.Run("nodes", "--server-ca-file", other.CertFile).Exits(1, "unknown authority")
	server.Run("nodes", "--server-ca-file", own.KeyFile).Exits(1, "no PEM certificate")
	server.Run("nodes", "--server", strings.Replace(server.URL, "https", "http", 1)).Exits(2, "call it as https://")

	scheduler := httptest.NewServer(http.NotFoundHandler())
	defer scheduler.Close()
	collect := []string{"collect", "storm", "--cluster", "prod", "--once", "--url", scheduler.URL}
	server.Run(append(collect, "--server-ca-file", own.KeyFile)...).Exits(1, "the ledger's authorities")
	server.With("ALLOCLEDGER_SERVER_CA_FILE="+own.KeyFile).Run(collect...).Exits(1, "the ledger's authorities")
	server.Run(append(collect, "--server-ca-file", own.CertFile)...).Exits(1, "404")
}

// securedKafka is the broker of test/kafka/run.
type securedKafka struct {
	testenv.Shell
	secrets, password string
}

func newSecuredKafka(t *testing.T) securedKafka {
	t.Helper()
	secrets := os.Getenv("ALLOCLEDGER_TEST_KAFKA_SECRETS")
	if secrets == "" {
		t.Skip("skipped: needs Apache Kafka; use test/kafka/run go test ./test/access")
	}
	password, err := os.ReadFile(secrets + "/password")
	must.OK(t, err)
	return securedKafka{testenv.NewShell(t), secrets, strings.TrimSpace(string(password))}
}

// empty returns the flags of an empty ledger, reached through one of the broker's listeners.
func (k securedKafka) empty(listener string, flags ...string) []string {
	return append([]string{
		"--kafka", os.Getenv("ALLOCLEDGER_TEST_KAFKA_" + listener), "--topic-prefix", testenv.Kafka(k.T).Prefix, "--postgres", testenv.Postgres(k.T),
	}, flags...)
}

func TestServeAndRestoreThroughEverySecuredListener(t *testing.T) {
	t.Parallel()
	secrets := newSecuredKafka(t).secrets
	login := func(mechanism string) []string {
		return []string{"SASL", "--kafka-sasl", mechanism, "--kafka-user", "u1", "--kafka-password-file", secrets + "/password"}
	}
	for name, way := range map[string][]string{
		"tls":           {"TLS"},
		"mutual-tls":    {"MUTUAL_TLS", "--kafka-cert-file", secrets + "/client.pem", "--kafka-key-file", secrets + "/client.key"},
		"plain":         login("plain"),
		"scram-sha-256": login("scram-sha-256"),
		"scram-sha-512": login("SCRAM-SHA-512"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := newSecuredKafka(t)
			flags, export := slices.Concat(way[1:], []string{"--kafka-ca-file", secrets + "/ca.pem"}), t.TempDir()+"/export"
			first := k.Serve(k.empty(way[0], flags...)...)
			first.Run(addNode...).Exits(0)
			first.Run("export", export).Exits(0)
			first.Run("status", "-o", "json").Exits(0).Hides(k.password)
			first.Stop().Hides(k.password)

			place := k.empty(way[0], flags...)
			k.Run(append([]string{"restore", export}, place...)...).Exits(0, "Restored 1 record")
			second := k.Serve(place...)
			second.Run("nodes", "--wait").Exits(0, "n1")
			second.Run("verify").Exits(0)
		})
	}
}

func TestKafkaRefusalsAreExplained(t *testing.T) {
	t.Parallel()
	k, stranger := newSecuredKafka(t), certstest.New(t)
	trust := []string{"--kafka-ca-file", k.secrets + "/ca.pem"}
	serve := func(listener string, flags ...string) testenv.Outcome {
		return k.Run(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, k.empty(listener, flags...))...)
	}
	serve("TLS").Exits(1, "TLS")
	serve("TLS", "--kafka-tls").Exits(1, "unknown authority")
	serve("MUTUAL_TLS", trust...).Exits(1, "Kafka")
	serve("MUTUAL_TLS", append(trust, "--kafka-cert-file", stranger.CertFile, "--kafka-key-file", stranger.KeyFile)...).Exits(1, "Kafka")
	serve("SASL", trust...).Exits(1, "SASL")
	k.Shell = k.With("ALLOCLEDGER_KAFKA_PASSWORD=not-the-password")
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		serve("SASL", append(trust, "--kafka-sasl", mechanism, "--kafka-user", "u1")...).Exits(1, "Authentication").Hides("not-the-password")
	}
}
