// Command allocledger keeps an event-sourced ledger of what shared compute clusters allocate.
package main

import (
	"os"

	"github.com/allocledger/allocledger/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
