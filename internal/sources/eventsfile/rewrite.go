package eventsfile

import (
	"bytes"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources/dates"
)

// rewriter applies Options to the events of one file.
type rewriter struct {
	Options
	dates dates.Parser

	firstCluster, firstSource string
	merged                    string // says which different names were replaced by one
}

// stampAndDecode does what most events need, which is only an import. Decode refuses any for which that was not enough,
// and those are left to edit. It is safe for concurrent use.
func (r *rewriter) stampAndDecode(l *line) {
	if r.Cluster != "" || r.Source != "" || !bytes.HasSuffix(l.record, []byte("}")) || bytes.Contains(l.record, []byte(`import"`)) {
		return
	}
	stamped := l.record
	if r.Import != "" {
		const key = `,"import":`
		stamped = append(append(make([]byte, 0, len(stamped)+len(key)+len(r.Import)+2), stamped[:len(stamped)-1]...), key...)
		stamped, _ = jsontext.AppendQuote(stamped, r.Import) // It mends invalid UTF-8.
		stamped = append(stamped, '}')
	}
	if event, err := events.Decode(stamped); err == nil {
		l.event, l.record = event, stamped
	}
}

func (r *rewriter) edit(record []byte) (*events.Event, []byte, error) {
	o, ok := membersOf(record)
	if !ok {
		event, err := events.Decode(record)
		return event, record, err
	}
	r.replace(&o, "subject", r.Cluster, &r.firstCluster)
	r.replace(&o, "source", r.Source, &r.firstSource)
	if r.Source != "" && o.text("type") == string(events.EventVoided) {
		// A void must go on naming the event whose source has just been replaced.
		if data, ok := membersOf(o.value("data")); ok && data.text("source") != "" {
			data.setText("source", r.Source)
			o.set("data", data.json)
		}
	}
	if own := o.text("import"); r.Import != "" && own != "" {
		o.setText("import", r.Import+"/"+own)
	} else if r.Import != "" {
		o.setText("import", r.Import)
	}
	event, err := events.Decode(o.json)
	if date := o.text("time"); err != nil && date != "" { // The fault may be only how the time is spelt.
		var instant time.Time
		if instant, err = r.dates.Instant(date); err != nil {
			return nil, nil, fmt.Errorf("time: %w", err)
		}
		o.setText("time", instant.UTC().Format(time.RFC3339Nano))
		event, err = events.Decode(o.json)
	}
	return event, o.json, err
}

func (r *rewriter) replace(o *object, name, replacement string, first *string) {
	if replacement == "" {
		return
	}
	if own := o.text(name); *first == "" {
		*first = own
	} else if own != *first && own != "" && r.merged == "" {
		r.merged = fmt.Sprintf("the %ss %q and %q both became %q", name, *first, own, replacement)
	}
	o.setText(name, replacement)
}
