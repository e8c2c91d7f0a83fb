package kafkalog_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTLSAndSASLCoverEveryCall(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	donor.Close()
	trusted := &tls.Config{RootCAs: x509.NewCertPool()}
	trusted.RootCAs.AddCert(donor.Certificate())
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.TLS(&tls.Config{Certificates: donor.TLS.Certificates}),
		kfake.EnableSASL(), kfake.Superuser("PLAIN", "u1", "secret"))
	must.OK(t, err)
	t.Cleanup(cluster.Close)
	connect := func(trust *tls.Config, password string) *fixture {
		return withoutTopic(t, kafkalog.Config{Brokers: cluster.ListenAddrs(), TLS: trust, SASL: plain.Mechanism{Username: "u1", Password: password}})
	}

	f := connect(trusted, "secret")
	must.OK(t, f.Ensure(t.Context(), true))
	f.allFailWith(nil)
	same(t, f.valuesFrom(0), []string{"probe"})

	if err := connect(trusted, "wrong").Ensure(t.Context(), false); err == nil || !strings.Contains(err.Error(), "SASL") {
		t.Errorf("a wrong password gave %v", err)
	}
	err = connect(&tls.Config{RootCAs: x509.NewCertPool()}, "secret").Ensure(t.Context(), false)
	if _, refused := errors.AsType[*tls.CertificateVerificationError](err); !refused {
		t.Errorf("an unknown certificate gave %v", err)
	}
}
