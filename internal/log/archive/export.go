package archive

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/projections/query"
)

// Export writes the journal as Postgres holds it. It needs no Kafka. Check tells whether the result is whole.
func Export(books *query.View, out io.Writer) error {
	compressed := gzip.NewWriter(out)
	lines := jsontext.NewEncoder(compressed)
	if err := json.MarshalEncode(lines, header{formatName, formatVersion, Summary{books.Head.Sequence, books.Head.HeadHash}}); err != nil {
		return err
	}
	if err := books.Journal(func(entry *journal.Entry) error { return json.MarshalEncode(lines, lineOf(entry)) }); err != nil {
		return err
	}
	return compressed.Close()
}
