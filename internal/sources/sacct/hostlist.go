package sacct

import (
	"fmt"
	"strconv"
	"strings"
)

// maxHosts is above the size of any Slurm cluster, and bounds what one row can expand to.
const maxHosts = 1 << 17

// expandHosts lists the nodes of a Slurm host list, such as "a[01-03,07],b[1-2]n[1-4]".
func expandHosts(list string) ([]string, error) {
	var hosts []string
	names := []string{""} // what the current item has expanded to so far
	for rest := list; ; {
		at := strings.IndexAny(rest+",", "[],")
		for i := range names {
			names[i] += rest[:at]
		}
		if names[0] == "" && !strings.HasPrefix(rest, "[") || len(names[0]) > 255 || strings.ContainsAny(names[0], " +=") {
			return nil, fmt.Errorf("%.60q is not a whole list of nodes", list)
		}
		if at == len(rest) {
			return append(hosts, names...), nil
		}
		if rest[at] == ',' {
			hosts, names, rest = append(hosts, names...), []string{""}, rest[at+1:]
			continue
		}
		ranges, after, closed := strings.Cut(rest[at+1:], "]")
		numbers := expandRanges(ranges, (maxHosts-len(hosts))/len(names))
		if !closed || rest[at] == ']' || numbers == nil {
			return nil, fmt.Errorf("%.60q is not a whole list of at most %d nodes", list, maxHosts)
		}
		product := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				product = append(product, name+number)
			}
		}
		names, rest = product, after
	}
}

// expandRanges keeps the width of each range's first number. It returns nil for bad ranges, and for more than limit numbers.
func expandRanges(ranges string, limit int) []string {
	var numbers []string
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 32)
		last, lastErr := strconv.ParseUint(to, 10, 32)
		if firstErr != nil || lastErr != nil || len(from) > 16 || last < first || int64(last-first) >= int64(limit-len(numbers)) {
			return nil
		}
		for number := first; number <= last; number++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), number))
		}
	}
	return numbers
}
