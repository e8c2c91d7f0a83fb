package sacct

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
)

var (
	dateLine    = regexp.MustCompile(`(?m)^[A-Z][a-z]{2} [A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \d{4}`) // from sinfo -l
	clusterLine = regexp.MustCompile(`(?m)^CLUSTER: (\S+)`)                                        // from sinfo -M
	gresDetails = regexp.MustCompile(`\([^)]*\)`)
	outOfUse    = regexp.MustCompile(`(?i)^(down|drain(ed)?|fail|futr|future|inval|maint)\b|\+(drain|fail)|\*$`)
)

func keysOf(names []string) []string {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = text.Key(name)
	}
	return keys
}

func isNodeHeader(names []string) bool {
	keys := keysOf(names)
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(wanted, key) })
	}
	return has("nodelist", "hostnames") && has("partition", "cpus", "cpusaiot") && !has("jobid", "jobidraw", "start", "container")
}

// nodeReader reads the output of sinfo -N, which has a row for each node in each of its partitions.
type nodeReader struct {
	writer *rows.Writer
	header rows.Header
	keys   []string
	since  time.Time
	// current says that since is when sinfo ran, the only time for which the nodes' states are known.
	current bool
	cluster string
	numbers rows.Numbers
	labels  map[[2]string]string // by cluster and node
}

func readNodes(file sources.File, head []byte, header rows.Header, options rows.Options, w *rows.Writer) (err error) {
	r := &nodeReader{writer: w, header: header, keys: keysOf(header.Names), since: options.Origin, labels: map[[2]string]string{}}
	r.numbers = rows.Numbers{Mark: options.DecimalMark}
	if !slices.Contains(r.keys, "cpus") && !slices.Contains(r.keys, "cpusaiot") {
		return fmt.Errorf("%s: the output has no CPUS, so it does not give the nodes' capacity; run this instead:\n  %s", file.Name, sinfoCommand)
	}
	if r.current = r.since.IsZero(); r.current {
		date := dateLine.Find(head)
		if date == nil {
			return fmt.Errorf("%s: sinfo does not say since when the nodes have been there; give that time with --origin, such as --origin 2026-01-01", file.Name)
		}
		parser := dates.Parser{Options: options.Dates}
		if r.since, err = parser.Instant(string(date)); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		w.Note(fmt.Sprintf("%s: the capacity counts from %s, when sinfo ran; --origin gives an earlier time", file.Name, date))
	}
	if found := clusterLine.FindSubmatch(head); found != nil {
		r.cluster = string(found[1])
	}
	return header.Each(file, nil, r.take)
}

func (r *nodeReader) take(line int, cells []string) error {
	joined := strings.Join(rows.Clean(cells), " ")
	if found := clusterLine.FindStringSubmatch(joined); found != nil {
		r.cluster = found[1]
		return nil
	}
	if slices.Equal(cells, r.header.Names) {
		return nil
	}
	if rows.IsTotal(cells) {
		r.writer.Remark(line, "left out as a row of totals")
		return nil
	}
	row := &rows.Row{Cluster: cmp.Or(r.cell(cells, "cluster"), r.cluster)}
	if row.Cluster == "N/A" {
		row.Cluster = r.cluster
	}
	return r.writer.Write(line, row, r.fill(line, row, cells))
}

func (r *nodeReader) cell(cells []string, keys ...string) string {
	for _, key := range keys {
		if column := slices.Index(r.keys, key); column >= 0 && column < len(cells) {
			return cells[column]
		}
	}
	return ""
}

func (r *nodeReader) fill(line int, row *rows.Row, cells []string) error {
	last := r.keys[len(r.keys)-1]
	if len(cells) < len(r.keys) || (len(cells) > len(r.keys) && last != "reason" && last != "comment") {
		return fmt.Errorf("the row has %d cells, but there are %d columns; this keeps them apart: %s", len(cells), len(r.keys), sinfoCommand)
	}
	size, err := r.size(cells)
	if err != nil {
		return err
	}
	hosts, err := expandHosts(r.cell(cells, "nodelist", "hostnames"))
	if err != nil {
		return err
	}
	label := events.NormalizeLabel(strings.TrimSuffix(r.cell(cells, "partition"), "*"))
	inactive := outOfUse.MatchString(r.cell(cells, "state", "statecomplete"))
	if inactive && !r.current {
		r.writer.Remark(line, "nodes that were down or drained when sinfo ran count in full, since that may not have been so from --origin on")
	}
	for _, host := range hosts {
		key := [2]string{r.writer.ClusterOf(row), host}
		if first, seen := r.labels[key]; seen {
			if first != label {
				r.writer.Remark(line, "a node in several partitions counts once, in the first that is listed")
			}
			continue
		}
		r.labels[key] = label
		row.Node(&sources.Node{
			Name: host, Label: label, Capacity: size.Resources, Inactive: inactive && r.current, Added: sources.Exactly(r.since),
		})
	}
	return nil
}

func (r *nodeReader) size(cells []string) (allotment, error) {
	cores, memory := r.cell(cells, "cpus", "cpusaiot"), r.cell(cells, "memory")
	if !slices.Contains(r.keys, "memory") {
		memory = "0"
	}
	if !slices.Contains(r.keys, "cpus") && strings.ContainsAny(r.cell(cells, "nodelist", "hostnames"), "[,") {
		return allotment{}, errors.New("CPUS(A/I/O/T) is the sum over several nodes; run sinfo with -N")
	}
	cores = cores[strings.LastIndexByte(cores, '/')+1:]
	if strings.HasSuffix(cores, "+") || strings.HasSuffix(memory, "+") {
		return allotment{}, errors.New("the row stands for nodes of different sizes; run sinfo with -N")
	}
	cores, err := r.numbers.Parse(cores)
	if err != nil {
		return allotment{}, fmt.Errorf("CPUS: %w", err)
	}
	if memory, err = r.numbers.Parse(memory); err != nil {
		return allotment{}, fmt.Errorf("MEMORY: %w", err)
	}
	var t tally
	err = cmp.Or(t.add("cpu", cores), t.add("mem", memory), addGRES(&t, r.cell(cells, "gres")))
	return t.finish(), err
}

// addGRES reads a list such as "gpu:a100:4(S:0-1),gpu:2,shard:32". Its items are separate devices, typed or not.
func addGRES(t *tally, list string) error {
	for item := range strings.SplitSeq(gresDetails.ReplaceAllString(list, ""), ",") {
		parts := strings.Split(item, ":")
		if item == "" || slices.Contains(parts, "no_consume") {
			continue
		}
		count := parts[len(parts)-1]
		if len(parts) == 1 || strings.Contains(item, "(") || count == "" || !countShape.MatchString(count) {
			return fmt.Errorf("GRES: %.60q is not a whole list such as gpu:a100:4; is it cut short?", list)
		}
		if err := t.add("gres/"+parts[0], count); err != nil {
			return fmt.Errorf("GRES: %w", err)
		}
	}
	return nil
}
