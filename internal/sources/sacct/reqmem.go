package sacct

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/resources"
)

// perCPUFlag is the bit by which Slurm marks MiB for each CPU. Some versions print it as part of the number.
const perCPUFlag = 1 << 31

var reqMemShape = regexp.MustCompile(`^([\d.]+[KMGTP]?)([nc?]?)$`)

// request returns what the job waited for.
func (j *job) request() (allotment, error) {
	request := j.requested
	if request.IsZero() {
		request = j.allocated
	}
	if j.reqMem == "" || !request.Get(resources.Memory).IsZero() {
		return request, nil
	}
	memory, err := j.requestedMemory(request)
	if err != nil {
		return request, fmt.Errorf("ReqMem: %w", err)
	}
	request.Resources = request.Add(memory)
	return request, nil
}

// requestedMemory reads ReqMem, which is for each node if it ends in n, for each CPU if in c, and else for the whole job.
func (j *job) requestedMemory(request allotment) (resources.Resources, error) {
	parts := reqMemShape.FindStringSubmatch(j.reqMem)
	if parts == nil {
		return resources.Resources{}, fmt.Errorf("%.60q is not a size such as 4000Mn, 2Gc or 16G", j.reqMem)
	}
	size, per := parts[1], parts[2]
	if mebibytes, err := strconv.ParseUint(strings.TrimSuffix(size, "M"), 10, 32); err == nil && mebibytes >= perCPUFlag {
		size, per = strconv.FormatUint(mebibytes-perCPUFlag, 10), "c"
	}
	times := big.NewRat(1, 1)
	switch per {
	case "n":
		times.SetInt64(int64(cmp.Or(request.nodes, j.nodeCount, j.listedNodes())))
	case "c":
		times.SetFrac(request.Get(resources.CPU).BigInt(), big.NewInt(1000))
	case "?":
		times.SetInt64(0)
	}
	var each tally
	err := each.add("mem", size)
	return each.whole.Multiply(times), err
}

// listedNodes is 0 if NodeList names none, as for a job that never started.
func (j *job) listedNodes() int {
	hosts, _ := expandHosts(j.nodeList)
	return len(hosts)
}
