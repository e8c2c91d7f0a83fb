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
	server := shell{t: t}.serve(append(installation(t), "--tls-cert-file", own.CertFile, "--tls-key-file", own.KeyFile)...)
	server.run(append(addNode, "--server-ca-file", own.CertFile)...).exits(0)
	server.with("ALLOCLEDGER_SERVER_CA_FILE="+own.CertFile).run("nodes").exits(0, "n1")
	server.run("nodes").exits(1, "--server-ca-file")
	server.run("nodes", "--server-ca-file", other.CertFile).exits(1, "unknown authority")
	server.run("nodes", "--server-ca-file", own.KeyFile).exits(1, "no PEM certificate")
	server.run("nodes", "--server", strings.Replace(server.url, "https", "http", 1)).exits(2, "call it as https://")

	scheduler := httptest.NewServer(http.NotFoundHandler())
	defer scheduler.Close()
	collect := []string{"collect", "storm", "--cluster", "prod", "--once", "--url", scheduler.URL}
	server.run(append(collect, "--server-ca-file", own.KeyFile)...).exits(1, "the ledger's authorities")
	server.with("ALLOCLEDGER_SERVER_CA_FILE="+own.KeyFile).run(collect...).exits(1, "the ledger's authorities")
	server.run(append(collect, "--server-ca-file", own.CertFile)...).exits(1, "404")
}

// securedKafka is the broker of test/kafka/run.
type securedKafka struct {
	shell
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
	return securedKafka{shell{t: t}, secrets, strings.TrimSpace(string(password))}
}

// empty returns the flags of an empty ledger, reached through one of the broker's listeners.
func (k securedKafka) empty(listener string, flags ...string) []string {
	return append([]string{
		"--kafka", os.Getenv("ALLOCLEDGER_TEST_KAFKA_" + listener), "--topic-prefix", testenv.Kafka(k.t).Prefix, "--postgres", testenv.Postgres(k.t),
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
			first := k.serve(k.empty(way[0], flags...)...)
			first.run(addNode...).exits(0)
			first.run("export", export).exits(0)
			first.run("status", "-o", "json").exits(0).hides(k.password)
			first.stop().hides(k.password)

			place := k.empty(way[0], flags...)
			k.run(append([]string{"restore", export}, place...)...).exits(0, "Restored 1 record")
			second := k.serve(place...)
			second.run("nodes", "--wait").exits(0, "n1")
			second.run("verify").exits(0)
		})
	}
}

func TestKafkaRefusalsAreExplained(t *testing.T) {
	t.Parallel()
	k, stranger := newSecuredKafka(t), certstest.New(t)
	trust := []string{"--kafka-ca-file", k.secrets + "/ca.pem"}
	serve := func(listener string, flags ...string) outcome {
		return k.run(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, k.empty(listener, flags...))...)
	}
	serve("TLS").exits(1, "TLS")
	serve("TLS", "--kafka-tls").exits(1, "unknown authority")
	serve("MUTUAL_TLS", trust...).exits(1, "Kafka")
	serve("MUTUAL_TLS", append(trust, "--kafka-cert-file", stranger.CertFile, "--kafka-key-file", stranger.KeyFile)...).exits(1, "Kafka")
	serve("SASL", trust...).exits(1, "SASL")
	k.shell = k.with("ALLOCLEDGER_KAFKA_PASSWORD=not-the-password")
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		serve("SASL", append(trust, "--kafka-sasl", mechanism, "--kafka-user", "u1")...).exits(1, "Authentication").hides("not-the-password")
	}
}
