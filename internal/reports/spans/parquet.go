package spans

import (
	"io"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// amount is in thousandths of a core, byte or device. No float or 64-bit number has room for every amount with three places.
type amount = [10]byte

// row is one span. docs/spans.md describes its columns.
type row struct {
	Sequence     int64             `parquet:"sequence,dict"`
	Cluster      string            `parquet:"cluster,dict"`
	Book         string            `parquet:"book,dict"`
	Container    string            `parquet:"container,plain"`
	Name         string            `parquet:"name,dict"`
	Node         string            `parquet:"node,dict"`
	Label        string            `parquet:"label,dict"`
	App          string            `parquet:"app,dict"`
	User         string            `parquet:"user_name,dict"`
	Queue        string            `parquet:"queue,dict"`
	Tags         map[string]string `parquet:"tags" parquet-key:",dict" parquet-value:",dict"`
	Start        int64             `parquet:"start_time,timestamp(millisecond)"`
	End          int64             `parquet:"end_time,timestamp(millisecond)"`
	Milliseconds int64             `parquet:"milliseconds"`
	CPU          amount            `parquet:"cpu,decimal(3:22),dict"`
	Memory       amount            `parquet:"memory,decimal(3:22),dict"`
	GPU          amount            `parquet:"gpu,decimal(3:22),dict"`
	Others       map[string]amount `parquet:"other_resources" parquet-key:",dict" parquet-value:",decimal(3:22),dict"`
}

func rowOf(sequence int64, span *query.Span) row {
	r := row{
		Sequence: sequence, Cluster: span.Cluster, Book: query.BookNames[span.Book], Container: span.Container, Name: span.Name, Node: span.Node,
		Label: span.Label, App: span.App, User: span.User, Queue: span.Queue, Tags: span.Tags,
		Start: span.Since, End: span.Until, Milliseconds: span.Until - span.Since,
	}
	for resource, units := range span.Size {
		if resources.InBytes(resource) {
			units = new(big.Int).Mul(units, big.NewInt(1000))
		}
		var value amount
		units.FillBytes(value[:])
		switch resource {
		case query.Holders:
		case resources.CPU:
			r.CPU = value
		case resources.Memory:
			r.Memory = value
		case resources.GPU:
			r.GPU = value
		default:
			if r.Others == nil {
				r.Others = map[string]amount{}
			}
			r.Others[resource] = value
		}
	}
	return r
}

// groupBytes bounds a row group before it is compressed, and so the memory that a file takes.
const groupBytes = 64 << 20

// Write writes one file with the spans of the question's window, up to now.
func Write(v *query.View, out io.Writer) error {
	from, to, err := v.DefaultWindow()
	if err != nil {
		return err
	}
	to = max(from, min(to, v.Now.UnixMilli()))
	sequence := v.Frame().Sequence
	file := parquet.NewGenericWriter[row](out, parquet.Compression(&parquet.Zstd),
		parquet.KeyValueMetadata("allocledger.sequence", strconv.FormatInt(sequence, 10)),
		parquet.KeyValueMetadata("allocledger.from", v.Time(from).Format(time.RFC3339Nano)),
		parquet.KeyValueMetadata("allocledger.to", v.Time(to).Format(time.RFC3339Nano)))
	var inGroup int
	err = v.SpansWithin(from, to, func(span *query.Span) error {
		if _, err := file.Write([]row{rowOf(sequence, span)}); err != nil {
			return err
		} else if inGroup += span.Bytes; inGroup < groupBytes {
			return nil
		}
		inGroup = 0
		return file.Flush()
	})
	if err != nil {
		return err
	}
	return file.Close()
}

// Count returns how many spans a file has, or fails if it is not whole.
func Count(file io.ReaderAt, size int64) (int64, error) {
	opened, err := parquet.OpenFile(file, size)
	if err != nil {
		return 0, err
	}
	return opened.NumRows(), nil
}
