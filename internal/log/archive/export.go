package archive

import (
	"context"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/projections"
)

// Export writes the journal as Postgres holds it. It needs no Kafka. Check tells whether the result is whole.
func Export(ctx context.Context, snapshot *projections.Snapshot, out io.Writer) error {
	compressed := gzip.NewWriter(out)
	lines := jsontext.NewEncoder(compressed)
	if err := json.MarshalEncode(lines, header{formatName, formatVersion, Summary{snapshot.Sequence, snapshot.HeadHash}}); err != nil {
		return err
	}
	rows, err := snapshot.Tx.Query(ctx, `SELECT j.sequence, j.recorded_at, o.sender, j.hash, j.record
		FROM journal j JOIN origins o ON o.id = j.origin ORDER BY j.sequence`, pgx.QueryExecModeDescribeExec)
	if err != nil {
		return err
	}
	var entry journal.Entry
	var hash []byte
	_, err = pgx.ForEachRow(rows, []any{&entry.Sequence, &entry.RecordedAt, &entry.Sender, &hash, &entry.Bytes}, func() error {
		copy(entry.Hash[:], hash)
		return json.MarshalEncode(lines, lineOf(&entry))
	})
	if err != nil {
		return err
	}
	return compressed.Close()
}
