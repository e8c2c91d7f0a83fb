package eventsfile

import (
	"bytes"
	"fmt"
	"strings"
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

	stamped []byte // reused for each record
}

// rewrite returns an event and its bytes, which last until the next call.
func (r *rewriter) rewrite(record []byte) (*events.Event, []byte, error) {
	// Most events need only an import, and Decode refuses any for which that was not enough.
	if r.Cluster == "" && r.Source == "" && bytes.HasSuffix(record, []byte("}")) && !bytes.Contains(record, []byte(`import"`)) {
		stamped := r.stamp(record)
		if event, err := events.Decode(stamped); err == nil {
			return event, stamped, nil
		}
	}
	return r.edit(record)
}

// stamp adds the import before the closing brace, without reading the rest.
func (r *rewriter) stamp(record []byte) []byte {
	if r.Import == "" {
		return record
	}
	r.stamped = append(append(r.stamped[:0], record[:len(record)-1]...), `,"import":`...)
	r.stamped, _ = jsontext.AppendQuote(r.stamped, r.Import) // It mends invalid UTF-8.
	r.stamped = append(r.stamped, '}')
	return r.stamped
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
	if date := o.text("time"); err != nil && date != "" && strings.HasPrefix(err.Error(), "time: ") {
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
