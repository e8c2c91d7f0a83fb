package swf

import (
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/rows/rowstest"
)

const (
	start = "; UnixStartTime: 1772323200\n"
	rest  = " -1 -1 -1 -1 -1 -1 -1\n" // all that follows the status
	parts = "1 0 0 10 2 -1 -1 -1 -1 -1 2" + rest + "1 -1 5 20 2 -1 -1 -1 -1 -1 3" + rest
	whole = "1 0 0 30 2 -1 -1 -1 -1 -1 1" + rest
	ran   = "00:00:00 requested 1@000000Z cpu=2\n00:00:00 allocated 1@000000Z cpu=2\n00:00:30 released 1@000000Z reason=completed"
)

var cases = []struct {
	name, content string
	origin        time.Time
	want          string
	says          []string
}{
	{name: "a job", content: start + "; MaxNodes: 4\n; MaxProcs: 16\n; Queue: 1 batch\n1 5 10 60.5 8 -1 99 4 -1 2 0 3 6 -1 1 2 -1 -1\n", want: `
		00:00:00 added machine cpu=16
		00:00:05 requested 1@000015Z cpu=8,memory=16384 user=3 queue=batch group=6 partition=2
		00:00:15 allocated 1@000015Z on machine cpu=8,memory=16384 user=3 queue=batch group=6 partition=2
		00:01:15.5 released 1@000015Z reason=failed`},
	{name: "cancelled while waiting", content: start + "1 0 9 -1 -1 -1 -1 4 -1 -1 5" + rest,
		want: "00:00:00 requested 1@000009Z cpu=4\n00:00:09 released 1@000009Z reason=cancelled"},
	{name: "parts", content: start + parts, want: `
		00:00:00 requested 1@000000Z cpu=2
		00:00:00 allocated 1@000000Z cpu=2
		00:00:10 released 1@000000Z reason=preempted
		00:00:10 requested 1@000015Z cpu=2
		00:00:15 allocated 1@000015Z cpu=2
		00:00:35 released 1@000015Z reason=completed`},
	{name: "parts below their summary", content: start + whole + parts, want: ran},
	{name: "parts that the header says are listed twice", content: start + "; Preemption: Double\n" + parts + whole, want: ran},
	{name: "no start", content: whole, says: []string{"--origin"}},
	{name: "a start that is given", content: whole, origin: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), want: ran, says: []string{"no MaxProcs"}},
	{name: "a start that is not known", content: "; UnixStartTime: unknown\n" + whole, says: []string{"f:2: no UnixStartTime", "--origin"}},
	{name: "a header of unknowns, and a start that is given", content: "; UnixStartTime: N/A\n; MaxProcs: ?\n; UnixStartTime: 1996-01\n" + whole,
		origin: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), want: ran},
	{name: "no processors", content: start + "1 0 0 30 -1 -1 -1 -1 -1 -1 1" + rest, says: []string{"processors is not known"}},
	{name: "bad lines", content: start + "1 0 0\n2 0 0 1,5 2 -1 -1 -1 -1 -1 1" + rest + "3 0 -7 1 2 -1 -1 -1 -1 -1 1" + rest + whole, want: ran,
		says: []string{"f:2: the line has 3 fields", `f:3: field 4: "1,5"`, "f:4: field 3: the time -7 is negative"}},
	{name: "a bad header", content: "; MaxProcs: 1,024\n", says: []string{"f:1: MaxProcs"}},
}

func TestRead(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var sink rowstest.Sink
			err := Read(rowstest.File(c.content), rows.Options{Origin: c.origin}, &sink)
			sink.Expect(t, err, c.want, c.says...)
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		var sink rowstest.Sink
		_ = Read(rowstest.File(content), rows.Options{}, &sink)
		sink.CheckSound(t)
	})
}
