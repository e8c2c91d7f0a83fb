package importer

import (
	"net/http"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// load imports a text, and also returns the notes.
func load(t *testing.T, ledger *client.Client, options Options, content string) (*Summary, string) {
	t.Helper()
	var notes strings.Builder
	options.Stdin, options.Note = strings.NewReader(content), func(note string) { notes.WriteString(note + "\n") }
	summary, err := Run(t.Context(), ledger, []string{"-"}, options)
	if err != nil {
		t.Fatal(err)
	}
	return summary, notes.String()
}

// lookUps counts the requests that make the server search for known events.
type lookUps int

func (count *lookUps) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/plan") || strings.HasSuffix(request.URL.Path, "/check") {
		*count++
	}
	return http.DefaultTransport.RoundTrip(request)
}

func TestKnownEventsAreSoughtOnlyInAKnownCluster(t *testing.T) {
	ledger, count := collecttest.Start(t).Client, new(lookUps)
	ledger.HTTP = &http.Client{Transport: count}
	for _, step := range []struct {
		cluster, source string
		sought          lookUps
		known           int64
	}{{"a", "s", 0, 0}, {"a", "s", 1, 2}, {"b", "t", 0, 0}, {"a", "t", 1, 0}, {"a", "t", 1, 2}} {
		options := testOptions()
		options.Cluster, options.Source, *count = step.cluster, step.source, 0
		summary, _ := load(t, ledger, options, "node,cpu\nm,1\nn,2\n")
		if *count != step.sought || *summary.Known != step.known || *summary.New != 2-step.known {
			t.Errorf("%+v: got %d look-ups, %d known and %d new", step, *count, *summary.Known, *summary.New)
		}
	}
}
