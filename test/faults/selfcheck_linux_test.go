package faults

import (
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTheAuditNoticesWhatIsWrong(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.serve(1)
	s.load.awaitWrites(in, 100)
	must.Eventually(t, func() error {
		s.load.mutex.Lock()
		defer s.load.mutex.Unlock()
		return errorUnless(len(s.load.answers) > 0, "no report was answered")
	})
	s.load.stop()
	a := s.newAudit()
	must.OK(t, a.run())

	s.load.acknowledge(in, 0, []byte("never stored"))
	s.load.answers[0].lines = append(s.load.answers[0].lines, "an extra row")
	execute(t, s.postgres, `UPDATE allocledger_books_1.records SET outcome = 'duplicate' WHERE sequence = 1`)
	err := a.run()
	for _, want := range []string{"lost: offset 0", "+1 an extra row", "history: 2 lines", "verify:"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the audit gave %v, want %q in it", err, want)
		}
	}
	if _, _, err := a.checkAnomaliesTopic(nil); err == nil {
		t.Error("the audit took the published anomalies for none")
	}
}
