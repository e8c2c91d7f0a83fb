package server

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/allocledger/allocledger/internal/serve/tokens"
)

// Check binds nothing, so these addresses are only judged.
func TestOnlyLoopbackIsAllowedByDefault(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens.json")
	if _, err := tokens.Add(file, tokens.Token{Name: "ops", Role: tokens.Admin}); err != nil {
		t.Fatal(err)
	}
	secured, insecure := Access{TokenFile: file}, Access{Insecure: true}
	for address, loopback := range map[string]bool{
		"127.0.0.1:0": true, "localhost:8420": true, "[::1]:8420": true,
		":8420": false, "0.0.0.0:8420": false, "[::]:8420": false, "192.0.2.1:8420": false, "localhost.test:8420": false,
	} {
		if err := (Access{}).Check(address); (err == nil) != loopback {
			t.Errorf("%s by default: %v", address, err)
		}
		if secured.Check(address) != nil || insecure.Check(address) != nil {
			t.Errorf("%s is refused even with tokens or --insecure", address)
		}
		if insecure.hosts(address).All || secured.hosts(address).All == loopback || insecure.hosts(address).Addresses == loopback {
			t.Errorf("%s answers to %+v with tokens, and %+v without", address, secured.hosts(address), insecure.hosts(address))
		}
	}
	secured.Hosts = []string{"ledger.test"}
	if hosts := secured.hosts(":8420"); hosts.All || !slices.Contains(hosts.Names, "ledger.test") {
		t.Errorf("with --allow-host: %+v", hosts)
	}
}
