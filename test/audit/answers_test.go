package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// answer returns all that the API says to a question such as "usage?by=user", with a line for each field.
func (s *site) answer(question string) string {
	s.Helper()
	response, err := http.Get(s.ledger.Server + "/v1/" + question)
	must.OK(s, err)
	defer response.Body.Close()
	body := must.Get(io.ReadAll(response.Body))(s)
	if response.StatusCode != http.StatusOK {
		s.Fatalf("%s: %s", question, body)
	}
	var text bytes.Buffer
	must.OK(s, json.Indent(&text, body, "", " "))
	return text.String()
}

// questions cover all of the past that the tests use, with and without its start, as of now and as of the middle of the log.
func (s *site) questions() (all []string) {
	s.Helper()
	status := s.status(false)
	const end = "to=2026-06-01"
	const window = "from=2010-01-01&" + end
	keys := "cluster,label,queue,user"
	if s.server.Run("usage", "--by", "tag.team").Status == 0 { // Not every test's ledger has the tag.
		keys += ",tag.team"
	}
	for _, pin := range []string{"", fmt.Sprint("&as-of=", status.Sequence/2)} {
		for _, span := range []string{window, end} {
			all = append(all, "usage?"+span+"&by="+keys+pin, "usage?"+span+"&by=app,node"+pin,
				"usage?"+span+"&step=month&tz=Asia/Kolkata"+pin, "containers?"+span+pin)
		}
		all = append(all, "diff?"+window+pin, "anomalies?all=true"+pin, "history?limit=10000"+pin, "imports?"+pin)
		for _, cluster := range status.Clusters {
			middle := cluster.FirstTime.Add(cluster.LastTime.Sub(cluster.FirstTime) / 2)
			for _, name := range []string{"labels", "nodes", "containers", "queues", "headroom"} {
				if !cluster.FirstTime.IsZero() {
					all = append(all, name+"?at="+middle.UTC().Format(time.RFC3339)+pin)
				}
			}
		}
	}
	return all
}

// reports returns the whole answer to each of the questions, and the head of the chain.
func (s *site) reports() map[string]string {
	s.Helper()
	status := s.status(false)
	all := map[string]string{"head": fmt.Sprint(status.Sequence, ":", status.HeadHash)}
	for _, question := range s.questions() {
		all[question] = s.answer(question)
	}
	return all
}

func (s *site) expectReports(want map[string]string) {
	s.Helper()
	if diff := cmp.Diff(want, s.reports()); diff != "" {
		s.Errorf("the reports differ (-before +after):\n%.3000s", diff)
	}
}
