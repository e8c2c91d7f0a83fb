package sacct

import (
	"testing"

	"github.com/allocledger/allocledger/internal/sources/rows/rowstest"
)

func TestPendingMemory(t *testing.T) {
	const header = "JobID|Submit|Start|End|ReqMem|ReqTRES|ReqCPUS|NNodes|NodeList|AllocTRES\n"
	for cells, want := range map[string]string{
		"3Mn|cpu=4,node=2||5|":       "cpu=4,memory=6291456",
		"3Mn|cpu=4||5|":              "cpu=4,memory=15728640",
		"3Mn|cpu=4|||n[1-3]":         "cpu=4,memory=9437184",
		"3Mn|cpu=4|||None assigned":  "cpu=4",
		"1.50Gc|cpu=4,node=2|||":     "cpu=4,memory=6442450944",
		"2252800K||2|1|":             "cpu=2,memory=2306867200",
		"2147486648Mn|cpu=8|||":      "cpu=8,memory=25165824000", // 3000 MiB for each CPU
		"3Mn|cpu=4,mem=1M,node=2|||": "cpu=4,memory=1048576",
		"0n|cpu=4,node=2|||":         "cpu=4",
		"4G?|cpu=4,node=2|||":        "cpu=4",
	} {
		var sink rowstest.Sink
		err := Read(rowstest.File(dated(header+"7|T01:00:00|None|T02:00:00|"+cells+"|\n")), utc, &sink)
		sink.Expect(t, err, "01:00:00 requested 7@010000Z/wait "+want+"\n02:00:00 released 7@010000Z/wait")
	}

	var sink rowstest.Sink
	jobs := "7|T00:30:00|T01:00:00||1Mc|cpu=2||||cpu=2\n8|T00:30:00|T01:00:00||lots|cpu=2||||cpu=2\n"
	err := Read(rowstest.File(dated(header+jobs)), utc, &sink)
	sink.Expect(t, err, "00:30:00 requested 7@010000Z cpu=2,memory=2097152\n01:00:00 allocated 7@010000Z cpu=2", `invalid f:3: ReqMem: "lots"`)
}
