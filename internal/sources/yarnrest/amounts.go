package yarnrest

import (
	"fmt"
	"maps"

	"github.com/allocledger/allocledger/resources"
)

const (
	memoryName = "memory-mb"
	coresName  = "vcores"
	gpuName    = "yarn.io/gpu"
)

type resourceInfo struct {
	Memory, VCores       integer
	GPUs                 integer // of OpenPAI's build
	ResourceInformations object[struct {
		ResourceInformation list[struct {
			Name, Units word
			Value       integer
		}]
	}]
}

// amounts holds YARN's names and units. What is available may be negative.
type amounts map[string]int64

func basic(memory, cores, gpus integer) amounts {
	return amounts{memoryName: int64(memory), coresName: int64(cores), gpuName: int64(gpus)}
}

// units remembers the unit of each custom resource, which a container's reply leaves out.
type units map[string]string

func (u units) read(info resourceInfo) amounts {
	found := basic(info.Memory, info.VCores, info.GPUs)
	for _, custom := range info.ResourceInformations.value.ResourceInformation {
		if name := string(custom.Name); name != memoryName && name != coresName {
			found[name], u[name] = int64(custom.Value), string(custom.Units)
		}
	}
	return found
}

func (a amounts) plus(b amounts) amounts {
	sum := maps.Clone(a)
	for name, value := range b {
		sum[name] += value
	}
	return sum
}

func (u units) convert(a amounts) (resources.Resources, error) {
	texts := map[string]string{}
	for name, value := range a {
		if value > 0 {
			texts[name] = fmt.Sprint(value, u[name])
		}
	}
	return resources.FromMap(texts)
}
