// Command allocledger keeps an event-sourced ledger of what shared compute clusters allocate.
package main

import (
	"os"

	"github.com/allocledger/allocledger/internal/cli"
	"github.com/allocledger/allocledger/internal/local"
)

func main() {
	local.RunChild()
	os.Exit(cli.Main(os.Args[1:]))
}
