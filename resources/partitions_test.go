package resources_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

var validPartitions = map[string]string{
	"=100:10,true;red=200:20,false": "[{ cpu=10,memory=104857600 true} {red cpu=20,memory=209715200 false}]",
	"b=1,TRUE;a=0,False;":           "[{b cpu=1,memory=1048576 true} {a  false}]",
	"a = 1 : 0 : 4 , true ;\n":      "[{a gpu=4,memory=1048576 true}]",
}

func TestParsePartitions(t *testing.T) {
	for list, text := range validPartitions {
		partitions, err := resources.ParsePartitions(list)
		want(t, err, nil)
		want(t, fmt.Sprint(partitions), text)
	}
}

func TestParsePartitionsErrors(t *testing.T) {
	const form = "must be LABEL=MIB:CORES,EXCLUSIVE, as in red=200:20,false"
	for list, cause := range map[string]string{
		"": form, "100:10,true": form, "a=100:10": form,
		"a=1:1,yes":            "must end in true or false, to say whether it is exclusive",
		"a=1:1:1:1,true":       "has 4 amounts; the most is MIB:CORES:GPUS",
		"a=4Gi:1,true":         `memory-mb: "4Gi" is not a whole number of zero or more`,
		"a=1:-1,true":          `vcores: "-1" is not a whole number of zero or more`,
		"a=1:1.5,true":         `vcores: "1.5" is not a whole number of zero or more`,
		"a=1:1:,true":          `gpu: "" is not a whole number of zero or more`,
		"a=8796093022208,true": `memory-mb: "8796093022208" ` + overLimit,
	} {
		_, err := resources.ParsePartitions(list)
		wantError(t, err, fmt.Sprintf("partition %q: %s", list, cause))
	}
	_, err := resources.ParsePartitions("a=1,true; a=2,true")
	wantError(t, err, `partition " a=2,true": the label "a" is repeated`)
}

// FuzzParsePartitions checks that whatever parses comes back the same when it is written out in full.
func FuzzParsePartitions(f *testing.F) {
	for list := range validPartitions {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		partitions, err := resources.ParsePartitions(list)
		if err != nil {
			return
		}
		var written strings.Builder
		for _, p := range partitions {
			units := func(name string) int64 {
				count, _ := p.Capacity.Get(name).Int64()
				return count
			}
			fmt.Fprintf(&written, "%s=%d:%d:%d,%t;",
				p.Label, units(resources.Memory)>>20, units(resources.CPU)/1000, units(resources.GPU)/1000, p.Exclusive)
		}
		again, err := resources.ParsePartitions(written.String())
		if err != nil || !slices.EqualFunc(partitions, again, func(a, b resources.Partition) bool { return fmt.Sprint(a) == fmt.Sprint(b) }) {
			t.Errorf("%v came back as %v, %v", partitions, again, err)
		}
	})
}
