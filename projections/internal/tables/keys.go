package tables

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

func nameDictionary(table string) *dictionary[recall.Name] {
	return &dictionary[recall.Name]{
		table: table, columns: "name, cluster", match: "name = k.first AND cluster = k.second",
		terms:        func(key recall.Name) (string, string) { return key.Name, key.Cluster },
		writeColumns: func(row *encoder, key recall.Name) { row.text(key.Name).text(key.Cluster) },
	}
}

// longKey is a key that is found by its digest.
type longKey interface {
	comparable
	parts() []string
	writeColumns(row *encoder)
}

func digestOf[Key longKey](key Key) string {
	digest := sha256.Sum256([]byte(strings.Join(key.parts(), "\x00")))
	return hex.EncodeToString(digest[:])
}

func digestDictionary[Key longKey](table, columns string) *dictionary[Key] {
	return &dictionary[Key]{
		table: table, columns: "digest, " + columns, match: "digest = k.first",
		terms:        func(key Key) (string, string) { return digestOf(key), "" },
		writeColumns: func(row *encoder, key Key) { key.writeColumns(row.text(digestOf(key))) },
	}
}

type accountKey struct{ cluster, label, queue, user, tags string }

func (k accountKey) parts() []string { return []string{k.cluster, k.label, k.queue, k.user, k.tags} }

func (k accountKey) writeColumns(row *encoder) {
	row.text(k.cluster).text(k.label).text(k.queue).text(k.user).jsonb(cmp.Or(k.tags, "{}"))
}

type originKey struct {
	cluster, source, importID, sender string
	ofFacts                           bool
}

func (k originKey) parts() []string {
	if k.ofFacts {
		return []string{k.cluster, k.source, k.importID, k.sender, "facts"}
	}
	return []string{k.cluster, k.source, k.importID, k.sender}
}

func (k originKey) writeColumns(row *encoder) {
	row.text(k.cluster).text(k.source).text(k.importID).text(k.sender).boolean(k.ofFacts)
}

type reasonKey struct{ cluster, reason string }

func (k reasonKey) parts() []string           { return []string{k.cluster, k.reason} }
func (k reasonKey) writeColumns(row *encoder) { row.text(k.cluster).text(k.reason) }

type sizeKey struct {
	cpu, memory int64
	others      string // a JSON object of held units, or ""
}

func sizeKeyOf(size resources.Resources) (key sizeKey) {
	others := make([]byte, 0, 64)
	for name, amount := range size.All() {
		units, _ := amount.Int64() // The ledger caps every size.
		switch name {
		case resources.CPU:
			key.cpu = units
		case resources.Memory:
			key.memory = units
		default:
			others, _ = jsontext.AppendQuote(append(others, ','), name) // The name came from valid JSON.
			others = strconv.AppendInt(append(others, ':'), units, 10)
		}
	}
	if len(others) > 0 {
		key.others = "{" + string(others[1:]) + "}"
	}
	return key
}

func (k sizeKey) parts() []string { return []string{fmt.Sprint(k.cpu), fmt.Sprint(k.memory), k.others} }

func (k sizeKey) writeColumns(row *encoder) {
	row.bigint(k.cpu).bigint(k.memory).jsonb(cmp.Or(k.others, "{}"))
}
