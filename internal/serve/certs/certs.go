// Package certs makes TLS settings from PEM files.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"sync"
	"time"
)

// renewalDelay is how long a renewed certificate may go unnoticed.
const renewalDelay = time.Second

// Client trusts only the authorities in a file, or the system's if no file is named.
func Client(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	text, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}

// Identity is a certificate and its key. It follows their files, so a renewal needs no restart.
type Identity struct {
	certFile, keyFile string

	mutex    sync.Mutex
	pair     *tls.Certificate
	loadedAt time.Time
}

// LoadIdentity reads a certificate and its unencrypted key.
func LoadIdentity(certFile, keyFile string) (*Identity, error) {
	identity := &Identity{certFile: certFile, keyFile: keyFile}
	return identity, identity.load()
}

func (i *Identity) load() error {
	i.loadedAt = time.Now()
	pair, err := tls.LoadX509KeyPair(i.certFile, i.keyFile)
	if err == nil {
		i.pair = &pair
	}
	return err
}

func (i *Identity) current() *tls.Certificate {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if time.Since(i.loadedAt) > renewalDelay {
		_ = i.load() // Halfway through a renewal the files do not match, and the last pair still serves.
	}
	return i.pair
}

// Server returns the settings of a server that shows this identity.
func (i *Identity) Server() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return i.current(), nil },
	}
}

// Offer has a client show this identity to servers that ask.
func (i *Identity) Offer(client *tls.Config) {
	client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return i.current(), nil }
}
