package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

type spanRow struct {
	Cluster   string `parquet:"cluster"`
	Book      string `parquet:"book"`
	Container string `parquet:"container"`
	Node      string `parquet:"node"`
	Label     string `parquet:"label"`
	App       string `parquet:"app"`
	User      string `parquet:"user_name"`
	Queue     string `parquet:"queue"`
	Length    int64  `parquet:"milliseconds"`
}

func (s site) spans(question string) []spanRow {
	s.t.Helper()
	file := s.do("GET /v1/spans/file?" + question).is(http.StatusOK).text
	return must.Get(parquet.Read[spanRow](strings.NewReader(file), int64(len(file))))(s.t)
}

func TestAFileOfSpansHasOnlyItsTokensClusters(t *testing.T) {
	t.Parallel()
	s := start(t, withTokens)
	s.as("admin").record(append(story("prod"), story("classified")...)...)
	s.as("admin").record(node("prod", "late"), node("classified", "late"))
	// The spans are read in one way as of the end, and in others as of a late and an early sequence.
	s.as("admin").record(slices.Repeat([]string{node("prod", "late")}, 100)...)
	for _, question := range []string{day, day + "&as-of=100", day + "&as-of=26"} {
		all := s.as("read").spans(question)
		want := slices.DeleteFunc(slices.Clone(all), func(row spanRow) bool { return row.Cluster != "prod" })
		if len(want) == 0 || len(want) == len(all) {
			t.Fatalf("%s: the whole ledger's file should have both clusters, and has %v", question, all)
		}
		if got := s.as("prod-read").spans(question); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", question, got, want)
		}
	}
	s.as("prod-read").do("GET /v1/spans/file?cluster=classified&" + day).is(http.StatusForbidden)
}
