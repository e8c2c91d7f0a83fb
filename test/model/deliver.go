package model

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
)

// deliver writes drafts to the log, some of them late, among all that can go wrong on the way.
func (g *generator) deliver(drafts []draft) {
	lateness, mishaps := Pick(g.Dice, 0, 10, 30, 100), Pick(g.Dice, 10, 35, 45)
	turn := map[string]int{}
	for i, d := range drafts {
		if turn[d.id] = i; g.Chance(lateness) {
			turn[d.id] += g.IntN(Pick(g.Dice, 5, 3*len(drafts)))
		}
	}
	slices.SortStableFunc(drafts, func(a, b draft) int { return cmp.Compare(turn[a.id], turn[b.id]) })
	for _, d := range drafts {
		g.send(d)
		for g.Chance(mishaps) {
			g.mishap()
		}
	}
}

func (g *generator) mishap() {
	earlier := Pick(g.Dice, g.delivered...)
	if g.Chance(60) {
		earlier = Pick(g.Dice, g.delivered[max(0, len(g.delivered)-8):]...)
	}
	switch roll := g.IntN(100); {
	case roll < 15:
		g.send(earlier)
	case roll < 25:
		g.send(g.reimported(earlier))
	case roll < 37:
		g.send(g.altered(earlier))
	case roll < 70:
		g.send(g.void(earlier))
	case roll < 85:
		g.send(g.void(earlier))
		for range 1 + g.IntN(2) {
			g.send(Pick(g.Dice, earlier, g.reimported(earlier), g.altered(earlier)))
		}
	case roll < 86:
		adoption, _ := events.Encode(events.LatestRules.Adoption(instant(g.clock))) // It is valid.
		g.write(adoption)
	case roll < 89:
		ahead := g.draft(g.Float64())
		ahead.time = instant(g.clock + g.Int64N(2)).Add(24 * time.Hour)
		g.Records = append(g.Records, Record{Time: g.clock, Value: g.spell(ahead)})
	default:
		g.write(g.damaged(g.spell(earlier)))
	}
}

func (g *generator) reimported(d draft) draft {
	d.run = Pick(g.Dice, Imports...)
	d.inferred = d.inferred != g.Chance(20)
	return d
}

// altered keeps the source and id, with another time, another cluster or all else.
func (g *generator) altered(d draft) draft {
	other := g.draft(g.Float64())
	switch g.IntN(5) {
	case 0:
		d.cluster = Pick(g.Dice, Clusters...)
	case 1, 2:
		d.time = other.time
	default:
		d.kind, d.data = other.kind, other.data
	}
	return d
}

// void aims at an event, or now and then at itself or at an id that is yet to come.
func (g *generator) void(target draft) draft {
	d := g.draft(g.Float64())
	if g.Chance(8) {
		target.source, target.id = d.source, fmt.Sprint(g.drafts-g.IntN(2)*g.IntN(g.drafts))
	}
	d.cluster, d.kind = target.cluster, events.EventVoided
	d.data = fields{"source": raw(target.source), "id": raw(target.id), "reason": raw("a mistake")}
	return d
}

func (g *generator) damaged(record []byte) []byte {
	replace := func(old, replacement string) []byte {
		return bytes.Replace(record, []byte(old), []byte(replacement), 1)
	}
	return Pick(g.Dice,
		nil, []byte("null"), []byte("\x00\xff\xfe"), record[:g.IntN(len(record))], slices.Concat(record, record),
		replace(`"type":"`, `"type":"un.known.`), replace(`"data":{`, `"data":{"colour":"red",`), replace(`"id":"`, `"id":"\u0000`),
		replace(`"source":"`, "\"source\":\"\xc3"), replace(`"subject":"`, `"subject":"\u0000`), replace(`"time":"`, `"time":"1969`),
		replace(`"specversion"`, `"id":"twice","specversion"`), replace(`"specversion"`, `"extra":null,"specversion"`),
		replace(`"specversion"`, `"padding":"`+strings.Repeat("x", events.MaxRecordBytes)+`","specversion"`),
	)
}

func (g *generator) send(d draft) {
	g.delivered = append(g.delivered, d)
	g.write(g.spell(d))
}

// write gives a record a Kafka timestamp that may repeat the last one or lie before it.
func (g *generator) write(value []byte) {
	stamp := g.clock + Pick[int64](g.Dice, 0, 0, 1, 1000, 60_000, -5000)
	g.Records, g.clock = append(g.Records, Record{Time: stamp, Value: value}), max(g.clock, stamp)
}

// spell encodes an event in one of several ways that mean the same.
func (g *generator) spell(d draft) []byte {
	at := d.time.Add(Pick(g.Dice, 0, 0, 999*time.Microsecond)).In(time.FixedZone("", Pick(g.Dice, 0, 0, 0, 19800, -28800)))
	event := fields{
		"specversion": raw("1.0"), "id": raw(d.id), "source": raw(d.source), "subject": raw(d.cluster),
		"type": raw(d.kind), "time": raw(at.Format(time.RFC3339Nano)), "data": raw(d.data),
	}
	if d.run != "" {
		event["import"] = raw(d.run)
	}
	if d.inferred {
		event["inferred"] = raw(true)
	}
	if g.Chance(5) {
		event["traceparent"] = raw(g.IntN(100))
	}
	if g.Chance(20) {
		return bytes.Replace(raw(event), []byte(`"cpu":`), []byte(`"vcores": `), 1)
	}
	return raw(event)
}
