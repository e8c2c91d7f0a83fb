package certs

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allocledger/allocledger/internal/serve/certs/certstest"
)

func TestRenewalTakesEffectOnceBothFilesAreNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, renewed := certstest.New(t), certstest.New(t)
		identity, err := LoadIdentity(files.CertFile, files.KeyFile)
		if err != nil {
			t.Fatal(err)
		}
		first := identity.current().Leaf
		changesWith := func(from, to string) bool {
			if err := os.Rename(from, to); err != nil {
				t.Fatal(err)
			}
			time.Sleep(2 * renewalDelay)
			return !identity.current().Leaf.Equal(first)
		}
		if changesWith(renewed.CertFile, files.CertFile) {
			t.Error("a certificate was taken without its key")
		}
		if !changesWith(renewed.KeyFile, files.KeyFile) {
			t.Error("the renewal went unnoticed")
		}
	})
}
