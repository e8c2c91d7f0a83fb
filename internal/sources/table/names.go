package table

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/resources"
)

var commonResources = []string{resources.CPU, resources.Memory, resources.GPU, "storage", "ephemeral-storage"}

// synonyms are other names, as keys, that a column may have. For a field that is not a resource, they count only where
// none has its own name.
var synonyms = map[string]string{
	"nodename": node, "nodeid": node, "host": node, "hostname": node, "containerid": container, "containername": name,
	"application": app, "appid": app, "applicationid": app, "username": user, "queuename": queue, "clustername": cluster,
	"requestedat": requested, "requesttime": requested, "requestedtime": requested,
	"starttime": start, "started": start, "startedat": start, "startdate": start,
	"endtime": end, "ended": end, "endedat": end, "enddate": end, "finished": end, "finishedat": end, "finishtime": end,
	"cpus": resources.CPU, "cores": resources.CPU, "vcpu": resources.CPU, "vcpus": resources.CPU, "cpucores": resources.CPU,
	"mem": resources.Memory, "ram": resources.Memory, "gpus": resources.GPU, "elapsed": duration,
}

// headerUnits are the units, as keys, that may end a resource column's name. GB and its like stay open: see amount.
var headerUnits = map[string]string{
	"milli": "m", "m": "m", "millicores": "m", "bytes": plainUnit,
	"ki": "Ki", "kib": "Ki", "mi": "Mi", "mib": "Mi", "gi": "Gi", "gib": "Gi", "ti": "Ti", "tib": "Ti",
	"kb": "KB", "mb": "MB", "gb": "GB", "tb": "TB",
}

var (
	// counting is what may stand before or after a resource's name, in a key, and add nothing to it.
	counting = regexp.MustCompile(`^(?:numberof|number|num|nr|n)?(.+?)(?:num|count)?$`)
	// qualifying is what makes a column one of several amounts of a resource, of which only the user knows the one to bill.
	qualifying = regexp.MustCompile(`(?:requested|requests?|req|allocated|alloc|total)`)
)

func fieldKeyed(key string, bySynonym bool) string {
	if !bySynonym {
		for _, field := range slices.Concat(ownFields, commonResources) {
			if key == strings.ReplaceAll(field, "-", "") {
				return field
			}
		}
		return ""
	}
	if counted := counting.FindStringSubmatch(key); counted != nil && counted[1] != key {
		if field := cmp.Or(fieldKeyed(counted[1], false), synonyms[counted[1]]); field == resources.CPU || field == resources.GPU {
			return field
		}
	}
	return synonyms[key]
}

func fieldNamed(column string, bySynonym bool) (field, unit string) {
	lookUp := func(key string) string { return fieldKeyed(key, bySynonym) }
	lower, key := strings.ToLower(column), text.Key(column)
	switch {
	case len(lower) > len(tagPrefix) && strings.HasPrefix(lower, tagPrefix):
		return lower, ""
	case strings.ContainsAny(column, "%％"):
		return "", "" // "CPU %" is not cores.
	case resources.CanonicalName(lower) != lower, strings.HasPrefix(lower, "hugepages-"):
		return lower, ""
	case lookUp(key) != "":
		return lookUp(key), ""
	}
	for ending := range timeUnits {
		if base, ok := strings.CutSuffix(key, ending); ok && lookUp(base) == duration && unitInName(column, duration) != "" {
			return duration, unitInName(column, duration)
		}
	}
	for ending := range headerUnits {
		if base, ok := strings.CutSuffix(key, ending); ok && lookUp(base) != "" && isResource(lookUp(base)) {
			if unit := unitInName(column, lookUp(base)); unit != "" {
				return lookUp(base), unit
			}
		}
	}
	return "", ""
}

// unitInName returns the unit that is the last word of a column's name, if it suits the resource.
func unitInName(column, field string) string {
	words := wordsOf.FindAllString(column, -1)
	if len(words) < 2 {
		return ""
	}
	last := strings.ToLower(words[len(words)-1])
	if field == duration {
		return timeUnits[last]
	}
	unit := headerUnits[last]
	if (unit == "m") == resources.InBytes(field) {
		return ""
	}
	return unit
}

// mayHold returns the resource that a column could be the amount of, or "".
func mayHold(column string) string {
	if strings.ContainsAny(column, "%％") {
		return ""
	}
	for _, spelling := range []string{column, qualifying.ReplaceAllString(strings.ToLower(column), " ")} {
		for _, bySynonym := range []bool{false, true} {
			if field, _ := fieldNamed(spelling, bySynonym); field != "" && isResource(field) {
				return resources.CanonicalName(field)
			}
		}
	}
	return ""
}
