// Package e2e drives the built command against real servers.
package e2e

import (
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
