package events_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
)

const ownerFields = "app? user? queue? tags?"

// contract restates each type's data fields, in the order in which errors list them. A question mark is an optional one.
var contract = map[events.Type]string{
	"node.added":          "node reason? resources label?",
	"node.updated":        "node reason? resources? label? active?",
	"node.removed":        "node reason?",
	"container.requested": "container name? reason? resources label? " + ownerFields,
	"container.reserved":  "node? container name? reason? resources label? " + ownerFields,
	"container.allocated": "node? container name? reason? resources label? " + ownerFields,
	"container.updated":   "container name? reason? resources? label? " + ownerFields,
	"container.released":  "container name? reason? resources?",
	"resources.added":     "node? container? name? reason? resources",
	"resources.removed":   "node? container? name? reason? resources",
	"label.configured":    "reason? label exclusive",
	"queue.configured":    "reason? label? queue share",
	"cluster.configured":  "reason? calculator",
	"event.voided":        "reason source id",
}

var fieldValues = map[string]string{
	"node": `"n1"`, "container": `"c1"`, "name": `"worker"`, "reason": `"a test"`, "resources": `{"cpu":2}`, "label": `"red"`,
	"app": `"etl"`, "user": `"u1"`, "queue": `"root.batch"`, "tags": `{"team":"a"}`, "active": "false", "exclusive": "false",
	"share": "0.5", "calculator": `"memory"`, "source": `"rm2"`, "id": `"7"`,
}

func withFields(eventType events.Type, names ...string) string {
	members := make([]string, len(names))
	for i, name := range names {
		members[i] = `"` + name + `":` + fieldValues[name]
	}
	return typed(eventType, strings.Join(members, ","))
}

// shapeSamples tries every field with every type: added to the least that the type needs, or taken from it.
func shapeSamples() (samples []sample) {
	for _, eventType := range slices.Sorted(maps.Keys(contract)) {
		marked, allowed := strings.Fields(contract[eventType]), strings.Fields(strings.ReplaceAll(contract[eventType], "?", ""))
		required := slices.DeleteFunc(slices.Clone(marked), func(name string) bool { return strings.HasSuffix(name, "?") })
		least := required
		if strings.HasPrefix(string(eventType), "resources.") {
			least = []string{"resources", "container"}
			samples = append(samples, holderSamples(eventType)...)
		} else {
			samples = append(samples, sample{withFields(eventType, allowed...), valid})
		}
		samples = append(samples, sample{withFields(eventType, least...), valid})
		for _, name := range slices.Sorted(maps.Keys(fieldValues)) {
			if slices.Contains(required, name) {
				rest := slices.DeleteFunc(slices.Clone(least), func(other string) bool { return other == name })
				samples = append(samples, sample{withFields(eventType, rest...), fmt.Sprintf("data.%s: is required by %s", name, eventType)})
			} else if !slices.Contains(allowed, name) {
				samples = append(samples, sample{withFields(eventType, append([]string{name}, least...)...),
					fmt.Sprintf("data.%s: is not a field of %s, which takes %s", name, eventType, strings.Join(allowed, ", "))})
			}
		}
	}
	return samples
}

func holderSamples(eventType events.Type) []sample {
	either := fmt.Sprintf("data: %s needs either node or container", eventType)
	return []sample{
		{withFields(eventType, "resources", "node", "reason"), valid},
		{withFields(eventType, "resources", "container", "name"), valid},
		{withFields(eventType, "resources"), either},
		{withFields(eventType, "resources", "node", "container"), either},
		{withFields(eventType, "resources", "node", "name"), "data.name: only a container has a name"},
	}
}
