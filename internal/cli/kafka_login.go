package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/serve/certs"
)

const kafkaPasswordVariable = "ALLOCLEDGER_KAFKA_PASSWORD"

// kafkaLogin holds the flags that say how to connect to Kafka, and after load, what they stand for.
type kafkaLogin struct {
	cmd                           *cobra.Command
	useTLS                        bool
	caFile, certFile, keyFile     string
	mechanism, user, passwordFile string

	tls  *tls.Config
	sasl sasl.Mechanism
}

var kafkaLoginTexts = []string{"kafka-ca-file", "kafka-cert-file", "kafka-key-file", "kafka-sasl", "kafka-user", "kafka-password-file"}

func addKafkaLoginFlags(cmd *cobra.Command) *kafkaLogin {
	k, flags := &kafkaLogin{cmd: cmd}, cmd.Flags()
	flags.BoolVar(&k.useTLS, "kafka-tls", false, "connect to Kafka with TLS; --kafka-ca-file and --kafka-cert-file imply it")
	flags.StringVar(&k.caFile, "kafka-ca-file", "", "a PEM `FILE` of the authorities that vouch for Kafka, in place of the system's")
	flags.StringVar(&k.certFile, "kafka-cert-file", "", "show Kafka the PEM certificate in this `FILE`")
	flags.StringVar(&k.keyFile, "kafka-key-file", "", "the PEM `FILE` of that certificate's key")
	flags.StringVar(&k.mechanism, "kafka-sasl", "", "log in to Kafka with this `MECHANISM`: plain, scram-sha-256 or scram-sha-512")
	flags.StringVar(&k.user, "kafka-user", "", "the `NAME` to log in to Kafka as")
	flags.StringVar(&k.passwordFile, "kafka-password-file", "", "a `FILE` with that user's password, in place of $"+kafkaPasswordVariable)
	bindEnvironment(flags, append([]string{"kafka-tls"}, kafkaLoginTexts...)...)
	complete(cmd, "kafka-sasl", "plain", "scram-sha-256", "scram-sha-512")
	return k
}

func (k *kafkaLogin) load(local bool) (err error) {
	if err := refuseEmpty(k.cmd, kafkaLoginTexts...); err != nil {
		return err
	}
	useTLS := k.useTLS || k.caFile != "" || k.certFile != "" || k.keyFile != ""
	useSASL := k.mechanism != "" || k.user != "" || k.passwordFile != ""
	switch {
	case local && (useTLS || useSASL):
		return usagef("the --kafka-* flags need --kafka; local mode's broker has no TLS or login")
	case (k.certFile == "") != (k.keyFile == ""):
		return usagef("--kafka-cert-file and --kafka-key-file go together")
	case useSASL && (k.mechanism == "" || k.user == ""):
		return usagef("a login to Kafka needs both --kafka-sasl and --kafka-user")
	}
	if useTLS {
		k.tls, err = k.loadTLS()
	}
	if useSASL && err == nil {
		k.sasl, err = k.loadSASL()
	}
	return err
}

func (k *kafkaLogin) loadTLS() (*tls.Config, error) {
	config, err := certs.Client(k.caFile)
	if err != nil {
		return nil, fmt.Errorf("--kafka-ca-file: %w", err)
	}
	if k.certFile != "" {
		identity, err := certs.LoadIdentity(k.certFile, k.keyFile)
		if err != nil {
			return nil, fmt.Errorf("--kafka-cert-file and --kafka-key-file: %w", err)
		}
		identity.Offer(config)
	}
	return config, nil
}

func (k *kafkaLogin) loadSASL() (sasl.Mechanism, error) {
	name := strings.ToLower(k.mechanism)
	algorithm := map[string]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}[name]
	if algorithm == nil && name != "plain" {
		return nil, usagef("--kafka-sasl: %q is not plain, scram-sha-256 or scram-sha-512", k.mechanism)
	}
	password, err := secretFrom("kafka-password-file", k.passwordFile, kafkaPasswordVariable)
	if err != nil {
		return nil, err
	}
	if algorithm == nil {
		return plain.Mechanism{Username: k.user, Password: password}, nil
	}
	mechanism, err := scram.Mechanism(algorithm, k.user, password)
	if err != nil {
		// The library's message may quote the password.
		return nil, errors.New("the Kafka user or password has a character that SCRAM does not allow")
	}
	return mechanism, nil
}
