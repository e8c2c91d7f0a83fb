package events

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Structured returns an event as one JSON object with its data in `data`, which is the form that the log keeps. It takes
// the body of an event in CloudEvents' binary mode with its attributes, or with none, a whole event that may have data_base64.
// What it cannot read it returns as it is, for Decode to refuse.
func Structured(body []byte, attributes map[string]string) []byte {
	isBinary := attributes["specversion"] != "" && textAttribute(body, "specversion") == "" // Some producers send both forms at once.
	if !isBinary && (len(body) > MaxRecordBytes || !bytes.Contains(body, []byte(`"data_base64"`))) {
		return body
	}
	members := map[string]json.RawMessage{}
	if isBinary {
		for name, text := range attributes {
			value, err := jsontext.AppendQuote(nil, text)
			if err != nil {
				return body
			}
			if truth, err := strconv.ParseBool(text); name == "inferred" && err == nil {
				value = strconv.AppendBool(nil, truth)
			}
			members[name] = value
		}
		members["data"] = body
	} else {
		var encoded string
		if !jsontext.Value(body).IsValid() || json.Unmarshal(body, &members) != nil || json.Unmarshal(members["data_base64"], &encoded) != nil {
			return body
		}
		data, err := base64.StdEncoding.DecodeString(encoded)
		if own := members["data"]; err != nil || (own != nil && string(own) != "null") {
			return body
		}
		delete(members, "data_base64")
		members["data"] = data
	}
	if !json.Valid(members["data"]) {
		return body
	}
	// The result is hashed, so its spelling may never change.
	var record []byte
	for _, name := range slices.Sorted(maps.Keys(members)) {
		record, _ = jsontext.AppendQuote(append(record, ','), name) // A name that is not UTF-8 is mended.
		record = append(append(record, ':'), bytes.TrimSpace(members[name])...)
	}
	record[0] = '{'
	return append(record, '}')
}
