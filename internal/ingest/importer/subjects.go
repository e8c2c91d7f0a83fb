package importer

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/sources/rows"
)

// item is an event that may be sent, and its place among those of its instant.
type item struct {
	event   *events.Event
	record  []byte
	rank    rows.Rank
	ordinal uint64
	part    *part // nil if no reader gave it
}

// subject is all that an import has to settle of one job, container or node.
type subject struct {
	cluster string
	isNode  bool
	told    []item
	places  []imports.Place
}

// placeMark begins a payload that holds a place, where an event's begins with its rank.
const placeMark = 0xff

func (c *intake) addPlace(cluster string, place imports.Place) error {
	encoded, _ := json.Marshal(place) // It has only texts and a time.
	return c.bySubject.add(subjectKey(nil, cluster, place.Subject()), append([]byte{placeMark}, encoded...))
}

// eachSubject visits what the files together tell of each subject, cluster by cluster. What they leave open has its end.
func (c *intake) eachSubject(visit func(*subject) error) error {
	var key []byte
	current := new(subject)
	flush := func() error {
		if len(key) == 0 {
			return nil
		}
		done := current
		cluster, rest, _ := bytes.Cut(key, []byte{0})
		current, done.cluster, done.isNode = new(subject), string(cluster), bytes.HasPrefix(rest, []byte(imports.Node))
		if err := c.combine(done); err != nil {
			return err
		}
		return visit(done)
	}
	err := c.bySubject.each(func(e entry) (err error) {
		if !bytes.Equal(e.key, key) {
			if err := flush(); err != nil {
				return err
			}
			key = append(key[:0], e.key...)
		}
		if e.payload[0] == placeMark {
			current.places = append(current.places, imports.Place{})
			return json.Unmarshal(e.payload[1:], &current.places[len(current.places)-1])
		}
		told := c.unpack(slices.Clone(e.payload))
		told.event, err = events.Decode(told.record)
		current.told = append(current.told, told)
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// unpack reads what addToSubject wrote. The item has no event yet, and its record is a part of the payload.
func (c *intake) unpack(payload []byte) item {
	part, size := binary.Uvarint(payload[1:])
	ordinal, more := binary.Uvarint(payload[1+size:])
	return item{record: payload[1+size+more:], rank: rows.Rank(payload[0]), ordinal: ordinal + 1, part: c.parts[part]}
}

func (c *intake) combine(s *subject) error {
	var combined []item
	for rest := s.told; len(rest) > 0; {
		source := rest[0].event.Source
		isOther := func(told item) bool { return told.event.Source != source || told.part.file == nil }
		if rest[0].part.file == nil {
			combined, rest = append(combined, rest[0]), rest[1:]
			continue
		}
		ofSource := rest
		if rest = nil; slices.ContainsFunc(ofSource, isOther) {
			rest = slices.DeleteFunc(slices.Clone(ofSource), func(told item) bool { return !isOther(told) })
			ofSource = slices.DeleteFunc(slices.Clone(ofSource), isOther)
		}
		merged, err := c.merge(s.cluster, ofSource)
		if err != nil {
			return err
		}
		combined = append(combined, merged...)
	}
	s.told = combined
	return nil
}

func (c *intake) merge(cluster string, told []item) (merged []item, err error) {
	var parts []imports.Part
	byID := make(map[string]*item, len(told))
	for i := range told {
		if len(parts) == 0 || parts[len(parts)-1].File != told[i].part.file {
			parts = append(parts, imports.Part{File: told[i].part.file})
		}
		last := &parts[len(parts)-1]
		last.Events, byID[told[i].event.ID] = append(last.Events, told[i].event), &told[i]
	}
	var files imports.Catalog
	about := imports.SubjectOf(told[0].event)
	if about.Kind == imports.Node || len(parts) > 1 {
		for _, p := range c.parts {
			if p.file != nil && p.clusters[cluster] {
				files = append(files, p.file)
			}
		}
	}
	wanted, err := imports.Combine(about, parts, files)
	if err != nil {
		return nil, fmt.Errorf("the files contradict each other: %w", err)
	}
	for i, event := range wanted {
		one, listed := byID[event.ID]
		switch {
		case !listed:
			event.Import = c.importID
			record, err := events.Encode(event)
			if err != nil {
				return nil, err
			}
			one = new(madeItem(event, record))
		case one == nil:
			continue // a repeat
		case event.Type == events.ContainerReleased && one.part.Manner == events.Snapshots && i > 0 && event.Time.After(wanted[i-1].Time):
			one.rank = rows.RankContainerEnd
		}
		merged, byID[event.ID] = append(merged, *one), nil
	}
	return merged, nil
}

// madeItem places an event that no reader gave. Of one instant, starts come first and ends last.
func madeItem(event *events.Event, record []byte) item {
	made := item{event: event, record: record, rank: rows.RankOther, ordinal: math.MaxUint64 - 1}
	switch {
	case imports.IsStart(event):
		made.ordinal = 0
	case event.Type == events.NodeAdded:
		made.ordinal, made.rank = 0, rows.RankNodeStart
	case event.Type == events.NodeRemoved:
		made.rank = rows.RankNodeEnd
	case event.Type == events.ContainerReleased:
		made.ordinal = math.MaxUint64
	}
	return made
}
