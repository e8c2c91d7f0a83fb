package tables

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

func nameDictionary(table string, maxID int64, writeID func(*encoder, int64) *encoder) *dictionary[recall.Name] {
	return &dictionary[recall.Name]{
		table: table, columns: "id, name, cluster", maxID: maxID,
		find: func(ctx context.Context, conn *pgx.Conn, keys []recall.Name) (pgx.Rows, error) {
			names, clusters := splitNames(keys)
			return conn.Query(ctx, `SELECT t.id, k.place FROM unnest($1::text[], $2::text[]) WITH ORDINALITY k (name, cluster, place),
				LATERAL (SELECT id FROM `+table+` WHERE name = k.name AND cluster = k.cluster OFFSET 0) t`, names, clusters)
		},
		writeRow: func(row *encoder, id int64, key recall.Name) { writeID(row, id).text(key.Name).text(key.Cluster) },
	}
}

func splitNames(keys []recall.Name) (names, clusters []string) {
	names, clusters = make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		names[i], clusters[i] = key.Name, key.Cluster
	}
	return names, clusters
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
		table: table, columns: "id, digest, " + columns, maxID: math.MaxInt32,
		find: func(ctx context.Context, conn *pgx.Conn, keys []Key) (pgx.Rows, error) {
			digests := make([]string, len(keys))
			for i, key := range keys {
				digests[i] = digestOf(key)
			}
			return conn.Query(ctx, `SELECT t.id, k.place FROM unnest($1::text[]) WITH ORDINALITY k (digest, place),
				LATERAL (SELECT id FROM `+table+` WHERE digest = k.digest OFFSET 0) t`, digests)
		},
		writeRow: func(row *encoder, id int64, key Key) { key.writeColumns(row.integer(id).text(digestOf(key))) },
	}
}

type accountKey struct{ cluster, label, queue, user, tags string }

func (k accountKey) parts() []string { return []string{k.cluster, k.label, k.queue, k.user, k.tags} }

func (k accountKey) writeColumns(row *encoder) {
	row.text(k.cluster).text(k.label).text(k.queue).text(k.user).jsonb(objectOrEmpty(k.tags))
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
	row.bigint(k.cpu).bigint(k.memory).jsonb(objectOrEmpty(k.others))
}

func objectOrEmpty(object string) string {
	if object == "" {
		return "{}"
	}
	return object
}
