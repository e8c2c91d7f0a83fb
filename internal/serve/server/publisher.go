package server

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

const (
	cursorHeader = "allocledger-position"
	publishPage  = 1000
	// eventContentType tells CloudEvents SDKs that a record's value is the whole event.
	eventContentType = "application/cloudevents+json"
)

// publisher copies the anomalies' changes to their topic, in order and at least once. It keeps its place in the
// topic's own last record, so neither a rebuild nor a new database makes it publish old changes again.
type publisher struct {
	store      *projections.Store
	log, topic *kafkalog.Topic
	cursor     *query.ChangeCursor // nil until it is read from the topic
	// published outlasts a failure, so that the metrics can say how much is waiting.
	published *atomic.Pointer[query.ChangeCursor]
}

// anomalyEvent is a record of the anomalies topic, as a CloudEvent.
type anomalyEvent struct {
	SpecVersion string         `json:"specversion"`
	ID          string         `json:"id"`
	Source      string         `json:"source"`
	Subject     string         `json:"subject,omitempty"`
	Type        string         `json:"type"`
	Time        time.Time      `json:"time"`
	Abridged    bool           `json:"abridged,omitempty"` // Data lacks its amounts and reason
	Data        report.Anomaly `json:"data"`
}

func (p *publisher) publish(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			p.cursor = nil // Some of the records may have arrived.
		}
	}()
	if p.cursor == nil {
		if err := p.topic.Ensure(ctx, true); err != nil {
			return err
		}
		if err := p.resume(ctx); err != nil {
			return err
		}
	}
	for {
		p.published.Store(new(*p.cursor))
		changes, err := p.waiting(ctx, publishPage)
		if err != nil || len(changes) == 0 {
			return err
		}
		if err := p.send(ctx, changes); err != nil {
			return err
		}
		*p.cursor = query.CursorOf(&changes[len(changes)-1])
	}
}

// send abridges a change that the topic refuses for its size, so that it holds up none of the others.
func (p *publisher) send(ctx context.Context, changes []report.Anomaly) (err error) {
	records := make([]kafkalog.Record, len(changes))
	for i := range changes {
		if records[i], err = anomalyRecord(changes[i], false); err != nil {
			return err
		}
	}
	for sent, abridged := 0, -1; ; abridged = sent {
		offsets, err := p.topic.Append(ctx, records[sent:])
		if sent += len(offsets); !errors.Is(err, kafkalog.ErrTooLarge) || sent == abridged {
			return err
		}
		if records[sent], err = anomalyRecord(changes[sent], true); err != nil {
			return err
		}
	}
}

// waiting returns the first changes that the topic lacks.
func (p *publisher) waiting(ctx context.Context, limit int) ([]report.Anomaly, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	return projections.Ask(ctx, p.store, report.Question{}, func(v *query.View) ([]report.Anomaly, error) {
		return v.AnomalyChanges(*p.cursor, limit)
	})
}

// resume starts over where the topic's last record gives no place in this log, which repeats changes but loses none.
func (p *publisher) resume(ctx context.Context) error {
	last, _, err := p.topic.Last(ctx)
	if err != nil {
		return err
	}
	end, err := p.log.End(ctx)
	p.cursor = new(query.ChangeCursor)
	for _, header := range last.Headers {
		// Every sequence takes an offset, so a place past the end is one of a longer log that had this name before.
		var place query.ChangeCursor
		if header.Key == cursorHeader && json.Unmarshal(header.Value, &place) == nil && place.Sequence <= end {
			p.cursor = &place
		}
	}
	return err
}

func anomalyRecord(anomaly report.Anomaly, abridged bool) (kafkalog.Record, error) {
	anomaly.Sentence = "" // It would double the size of a record, whose readers are programs.
	if abridged {
		anomaly.Requested, anomaly.Applied, anomaly.Shortfall, anomaly.Lost, anomaly.Reason = nil, nil, nil, nil, ""
	}
	change := "raised"
	if anomaly.Resolved {
		change = "resolved"
	}
	event, err := json.Marshal(anomalyEvent{
		SpecVersion: "1.0", ID: anomaly.ID + "." + change, Source: "allocledger", Subject: anomaly.Cluster,
		Type: "anomaly." + change, Time: anomaly.Time, Abridged: abridged, Data: anomaly,
	})
	if err != nil {
		return kafkalog.Record{}, err
	}
	cursor, err := json.Marshal(query.CursorOf(&anomaly))
	headers := []kafkalog.Header{{Key: cursorHeader, Value: cursor}, {Key: "content-type", Value: []byte(eventContentType)}}
	return kafkalog.Record{Key: []byte(anomaly.ID), Value: event, Headers: headers}, err
}
