package events

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Schema returns the JSON Schema (2020-12) of one event. Decode also judges what a schema cannot express,
// such as lengths in bytes and repeated keys; the schema's description lists those rules.
func Schema() []byte {
	types := make([]string, len(definitions))
	for i, d := range definitions {
		data := fmt.Sprintf(`"$ref": "#/$defs/data", "required": %s, "propertyNames": {"enum": %s}`,
			jsonList(namesOf(d.fields, d.needs)), jsonList(namesOf(d.fields, d.takes)))
		if d.newFact != nil {
			data = objectSchema(d.fields, d.needs, d.takes, "\n       ")
		}
		if d.schema != "" {
			data += `, "allOf": [{` + d.schema + `}]`
		}
		types[i] = fmt.Sprintf(typeSchema, d.Type, d.Help, data)
	}
	return fmt.Appendf(nil, eventSchema, jsonList(Types()), strings.Join(types, ","), objectSchema(dataFields, 0, everyField, "\n      "))
}

func objectSchema[T any](fields []field[T], needs, takes fieldSet, gap string) string {
	var members []string
	for place, f := range fields {
		if takes.has(place) {
			members = append(members, fmt.Sprintf(`%s%q: {"description": %q, %s}`, gap, f.name, f.help, f.schema))
		}
	}
	return fmt.Sprintf(`"type": "object", "required": %s, "additionalProperties": false, "properties": {%s}`,
		jsonList(namesOf(fields, needs)), strings.Join(members, ","))
}

func jsonList[Word ~string](words []Word) []byte {
	text, _ := json.Marshal(words) // Strings cannot fail.
	return text
}

const typeSchema = `
    {"if": {"required": ["type"], "properties": {"type": {"const": %q}}}, "description": %q,
     "then": {"properties": {"data": {%s}}}}`

const eventSchema = `{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "title": "allocledger event",
  "description": "One CloudEvents 1.0 JSON object. The ledger also refuses what a schema cannot express: over 64 KiB a record, lengths over their limit in UTF-8 bytes, a repeated key, two names for one resource, an amount over 2^63-1 held units, an extension nested over 32 deep, and a time before 1970 or more than a day ahead.",
  "type": "object",
  "required": ["specversion", "id", "source", "subject", "type", "time", "data"],
  "properties": {
    "specversion": {"const": "1.0"},
    "id": {"$ref": "#/$defs/name", "description": "With source, identifies the event within its cluster."},
    "source": {"$ref": "#/$defs/name", "description": "Who reports."},
    "subject": {"$ref": "#/$defs/name", "description": "The cluster."},
    "type": {"enum": %s},
    "time": {"$ref": "#/$defs/time", "description": "When it happened, in RFC 3339 with an offset. It is cut to the millisecond."},
    "import": {"anyOf": [{"$ref": "#/$defs/text"}, {"type": "null"}], "description": "The run that sent the event."},
    "inferred": {"type": ["boolean", "null"], "description": "The time is a guess."},
    "data": {"type": "object"}
  },
  "propertyNames": {"pattern": "^[^\\x00]*$"},
  "additionalProperties": {"anyOf": [{"$ref": "#/$defs/extension"}, {"type": "null"}]},
  "allOf": [%s
  ],
  "$defs": {
    "data": {%s},
    "time": {"type": "string", "format": "date-time", "maxLength": 512, "pattern": "^(1969-12-31|(19[7-9][0-9]|[2-9][0-9]{3})-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01]))[Tt]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\\.[0-9]+)?([Zz]|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$"},
    "text": {"type": "string", "maxLength": 512, "pattern": "^[^\\x00]*$"},
    "name": {"$ref": "#/$defs/text", "minLength": 1},
    "resources": {"description": "Amounts by name: cpu is cores, memory is bytes and gpu is devices. Any other name is allowed, and schedulers' own names are converted.", "type": "object", "maxProperties": 64, "propertyNames": {"$ref": "#/$defs/name"}, "additionalProperties": {"$ref": "#/$defs/amount"}},
    "amount": {"description": "A number, or a string with an optional suffix, such as \"500m\" or \"4Gi\".", "type": ["number", "string"], "minimum": 0, "maxLength": 512, "pattern": "^([0-9]+\\.?[0-9]*|\\.[0-9]+|-0+\\.?0*|-\\.0+)([eE][+-]?[0-9]+)?([mkMGTP]|[KMGTP]i)?$"},
    "extension": {"description": "Any other attribute is kept and ignored.", "type": ["string", "number", "boolean", "array", "object"], "pattern": "^[^\\x00]*$", "items": {"$ref": "#/$defs/extension"}, "propertyNames": {"pattern": "^[^\\x00]*$"}, "additionalProperties": {"$ref": "#/$defs/extension"}}
  },
  "examples": [{"specversion": "1.0", "id": "42", "source": "rm1", "subject": "prod", "type": "container.allocated", "time": "2026-03-01T10:00:00Z", "data": {"container": "c1", "node": "n1", "app": "etl", "resources": {"cpu": 2, "memory": "4Gi"}}}]
}
`
