package resources_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

// The right side is the canonical text.
var validLists = map[string]string{
	"": "", " ": "", "cpu=0,memory=0Gi": "", " memory = 1 , cpu = 2 ": "cpu=2,memory=1", "CPU=1,cpu=2": "CPU=1,cpu=2",

	"a=1m,b=1k,c=1M,d=1G,e=1T,f=1P":  "a=0.001,b=1000,c=1000000,d=1000000000,e=1000000000000,f=1000000000000000",
	"a=1Ki,b=1Mi,c=1Gi,d=1Ti,e=1Pi":  "a=1024,b=1048576,c=1073741824,d=1099511627776,e=1125899906842624",
	"cpu=1e3m,gpu=.5,memory=1.5e0Ki": "cpu=1,gpu=0.5,memory=1536",

	"cpu=0.0005,gpu=0.00049,memory=2.5":                     "cpu=0.001,memory=3",
	"storage=1.5,ephemeral-storage=1.4,hugepages-2Mi=2500m": "ephemeral-storage=1,hugepages-2Mi=3,storage=2",
	"hugepages=1.5": "hugepages=1.5",

	"memory=9223372036854775807": "memory=9223372036854775807",
	"cpu=9223372036854775807m":   "cpu=9223372036854775.807",

	"onheap.memory.mb=1,topology.component.resources.offheap.memory.mb=2": "memory=3145728",
	"onheap.memory.mb=0,offheap.memory.mb=2":                              "memory=2097152",
}

func TestParse(t *testing.T) {
	for list, canonical := range validLists {
		want(t, of(list).String(), canonical)
	}
}

func TestAliases(t *testing.T) {
	for canonical, names := range map[string][]string{
		"cpu=50":          {"vcores"},
		"cpu=0.5":         {"cpu.pcore.percent", "topology.component.cpu.pcore.percent", "supervisor.cpu.capacity"},
		"gpu=50":          {"yarn.io/gpu", "nvidia.com/gpu", "gres/gpu", "gpu.count"},
		"yarn.io/fpga=50": {"yarn.io/fpga"},
		"memory=50Mi": {
			"memory-mb", "memory.mb", "supervisor.memory.capacity.mb", "onheap.memory.mb", "offheap.memory.mb",
			"topology.component.resources.onheap.memory.mb", "topology.component.resources.offheap.memory.mb",
		},
	} {
		for _, name := range names {
			got, err := resources.FromMap(map[string]string{name: "50"})
			want(t, err, nil)
			wantResources(t, got, canonical)
			want(t, resources.CanonicalName(name), strings.Split(canonical, "=")[0])
		}
	}
}

const overLimit = "is over the limit of 2^63-1 bytes or thousandths"

var invalidLists = map[string]string{
	"cpu":          `"cpu" is not NAME=AMOUNT, as in cpu=2,memory=4Gi`,
	"cpu=1,":       `"" is not NAME=AMOUNT, as in cpu=2,memory=4Gi`,
	"=1":           "a resource name is empty",
	"a\x00=1":      `"a\x00" contains a NUL`,
	"a\xff=1":      `"a\xff" is not valid UTF-8`,
	"cpu=":         `cpu: "" is not a number`,
	"cpu=many":     `cpu: "many" is not a number`,
	"cpu=1.2.3":    `cpu: "1.2.3" is not a number`,
	"cpu=-0.00001": `cpu: "-0.00001" is negative`,
	"memory=4GB":   `memory: "4GB" has an unknown suffix; use one of m k M G T P Ki Mi Gi Ti Pi`,
	"memory=4K":    `memory: "4K" has an unknown suffix; use one of m k M G T P Ki Mi Gi Ti Pi`,

	"memory=9223372036854775808":                 `memory: "9223372036854775808" ` + overLimit,
	"cpu=9223372036854775.808":                   `cpu: "9223372036854775.808" ` + overLimit,
	"memory=8192Pi":                              `memory: "8192Pi" ` + overLimit,
	"memory-mb=8Ti":                              `memory-mb: "8Ti" ` + overLimit,
	"onheap.memory.mb=4Ti,offheap.memory.mb=4Ti": "on-heap plus off-heap memory " + overLimit,

	"cpu=1,cpu=1":                  "cpu and cpu both give cpu; keep one",
	"cpu=0,vcores=1":               "cpu and vcores both give cpu; keep one",
	"memory=1,offheap.memory.mb=1": "memory and offheap.memory.mb both give memory; keep one",
	"onheap.memory.mb=1,memory=1":  "onheap.memory.mb and memory both give memory; keep one",

	"onheap.memory.mb=1,topology.component.resources.onheap.memory.mb=1": "onheap.memory.mb and " +
		"topology.component.resources.onheap.memory.mb both give memory; keep one",
}

func TestParseErrors(t *testing.T) {
	for list, text := range invalidLists {
		_, err := resources.Parse(list)
		wantError(t, err, text)
	}
}

func TestLimits(t *testing.T) {
	amounts := map[string]string{strings.Repeat("é", 256): strings.Repeat("0", 511) + "1"}
	for i := range 63 {
		amounts[fmt.Sprint("r", i)] = "1"
	}
	_, err := resources.FromMap(amounts)
	want(t, err, nil)
	amounts["one more"] = "1"
	_, err = resources.FromMap(amounts)
	wantError(t, err, "more than 64 resources")

	_, err = resources.Parse(strings.Repeat("n", 513) + "=1")
	wantError(t, err, strings.Repeat("n", 40)+": a resource name or amount is over the limit of 512 bytes")
	_, err = resources.Parse("cpu=" + strings.Repeat("0", 513))
	wantError(t, err, "cpu: a resource name or amount is over the limit of 512 bytes")
}

func TestJSON(t *testing.T) {
	var r resources.Resources
	want(t, json.Unmarshal([]byte(`{"memory":9007199254740993, "vcores":"500m", "a\"b":1e-3, "gpu":0}`), &r), nil)
	text, err := json.Marshal(r)
	want(t, err, nil)
	want(t, string(text), `{"a\"b":0.001,"cpu":0.5,"memory":9007199254740993}`)

	wantError(t, r.UnmarshalJSON([]byte(`[]`)), `must be an object such as {"cpu":2,"memory":"4Gi"}`)
	wantError(t, r.UnmarshalJSON([]byte(`{"cpu":null}`)), "cpu: must be a number or a string, not null")
	for _, broken := range []string{`{"cpu":1,"cpu":1}`, `{"cpu":1`, `{"cpu":`, `{"cpu":-1}`, "{\"\xff\":1}"} {
		if r.UnmarshalJSON([]byte(broken)) == nil {
			t.Errorf("%s was accepted", broken)
		}
	}
}

// FuzzParse checks that whatever parses comes back the same from its text and from its JSON.
func FuzzParse(f *testing.F) {
	for _, lists := range []map[string]string{validLists, invalidLists} {
		for list := range lists {
			f.Add(list)
		}
	}
	f.Fuzz(func(t *testing.T, list string) {
		parsed, err := resources.Parse(list)
		if err != nil {
			return
		}
		wantResources(t, parsed, parsed.String())
		text, err := parsed.MarshalJSON()
		want(t, err, nil)
		var again resources.Resources
		want(t, again.UnmarshalJSON(text), nil)
		wantResources(t, again, list)
	})
}
