package console

import (
	"fmt"
	"strconv"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func event(cluster, id, clock, eventType, data string) []byte {
	return eventAt(cluster, id, "2026-02-01T"+clock+"Z", eventType, data)
}

func eventAgo(cluster, id string, ago time.Duration, eventType, data string) []byte {
	return eventAt(cluster, id, time.Now().Add(-ago).Format(time.RFC3339), eventType, data)
}

func eventAt(cluster, id, instant, eventType, data string) []byte {
	return fmt.Appendf(nil, `{"specversion":"1.0","id":%q,"source":"test","subject":%q,"type":%q,"time":%q,"data":%s}`,
		id, cluster, eventType, instant, data)
}

// send returns the last record's sequence, once it is in the reports.
func (tab *tab) send(records ...[]byte) string {
	tab.Helper()
	sent := must.Get(tab.ledger.Client.Send(tab.Context(), records, report.SendOptions{Wait: true}))(tab.T)
	return strconv.FormatInt(sent.Rows[len(records)-1].Sequence, 10)
}
