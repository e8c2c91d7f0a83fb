package tables

import (
	"encoding/binary"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

// packed holds events of one container in a quarter of the memory that they take decoded, and in a form that the
// garbage collector need not scan. It leaves out what has no bearing on the books: names, imports and extensions.
type packed string

func (p packer) entries(entries []recall.Entry) packer {
	for _, entry := range entries {
		p = p.entry(entry)
	}
	return p
}

func (p packer) entry(entry recall.Entry) packer {
	e, data := entry.Event, &entry.Event.Data
	out := p.number(entry.Sequence).number(e.Time.UnixMilli()).flag(e.Inferred)
	for _, text := range [...]string{e.ID, e.Source, string(e.Type), data.Node, data.Reason} {
		out = out.text(text)
	}
	for _, text := range [...]*string{data.Label, data.App, data.User, data.Queue} {
		if out = out.flag(text != nil); text != nil {
			out = out.text(*text)
		}
	}
	if out = out.flag(data.Tags != nil); data.Tags != nil {
		for name, value := range data.Tags {
			out = out.text(name).text(value)
		}
		out = out.text("")
	}
	if out = out.flag(data.Resources != nil); data.Resources != nil {
		for name, amount := range data.Resources.All() {
			units, _ := amount.Int64() // No event may give more.
			out = out.text(name).number(units)
		}
		out = out.text("")
	}
	return out
}

func (p packed) entries(container recall.Name) []recall.Entry {
	entries := make([]recall.Entry, 0, 2)
	for p != "" {
		e := &events.Event{Cluster: container.Cluster, Data: events.Data{Container: container.Name}}
		data := &e.Data
		entries = append(entries, recall.Entry{Sequence: p.number(), Event: e})
		e.Time, e.Inferred = time.UnixMilli(p.number()).UTC(), p.flag()
		e.ID, e.Source, e.Type, data.Node, data.Reason = p.text(), p.text(), events.Type(p.text()), p.text(), p.text()
		for _, text := range [...]**string{&data.Label, &data.App, &data.User, &data.Queue} {
			if p.flag() {
				*text = new(p.text())
			}
		}
		if p.flag() {
			data.Tags = map[string]string{}
			for name := p.text(); name != ""; name = p.text() {
				data.Tags[name] = p.text()
			}
		}
		if p.flag() {
			data.Resources = new(resources.Resources)
			for name := p.text(); name != ""; name = p.text() {
				*data.Resources = data.Resources.With(name, resources.Units(p.number()))
			}
		}
	}
	return entries
}

type packer []byte

func (p packer) number(value int64) packer { return binary.AppendVarint(p, value) }
func (p packer) text(value string) packer  { return append(p.number(int64(len(value))), value...) }

func (p packer) flag(value bool) packer {
	if value {
		return p.number(1)
	}
	return p.number(0)
}

// These three take a value from the front.

func (p *packed) number() int64 {
	value, width := binary.Varint([]byte((*p)[:min(len(*p), binary.MaxVarintLen64)]))
	*p = (*p)[width:]
	return value
}

func (p *packed) flag() bool { return p.number() != 0 }

func (p *packed) text() string {
	length := p.number()
	text := (*p)[:length]
	*p = (*p)[length:]
	return string(text)
}
