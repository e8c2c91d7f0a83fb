package events

import _ "embed" // for the schema

//go:embed schema.json
var schema string

// Schema returns the JSON Schema (2020-12) of one event. Decode also judges what a schema cannot express,
// such as lengths in bytes and repeated keys; the schema's description lists those rules.
func Schema() []byte { return []byte(schema) }
