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
	nodes, err := r.parse(cells)
	if len(nodes) > 0 && nodes[0].Inactive && !r.current {
		r.writer.Remark(line, "nodes that were down or drained when sinfo ran count in full, since that may not have been so from --origin on")
	}
	for _, node := range nodes {
		r.writer.Listed(node.Label, r.since)
		key := [2]string{r.writer.ClusterOf(row), node.Name}
		if first, seen := r.labels[key]; seen {
			if first != node.Label {
				r.writer.Remark(line, "a node in several partitions counts once, in the first that is listed")
			}
			continue
		}
		r.labels[key] = node.Label
		node.Inactive, node.Added = node.Inactive && r.current, sources.Exactly(r.since)
		row.Node(&node)
	}
	return err
}

func (r *nodeReader) parse(cells []string) (nodes []sources.Node, err error) {
	last := r.keys[len(r.keys)-1]
	if len(cells) < len(r.keys) || (len(cells) > len(r.keys) && last != "reason" && last != "comment") {
		return nil, fmt.Errorf("the row has %d cells, but there are %d columns; this keeps them apart: %s", len(cells), len(r.keys), sinfoCommand)
	}
	size, err := r.size(cells)
	if err != nil {
		return nil, err
	}
	label := events.NormalizeLabel(strings.TrimSuffix(r.cell(cells, "partition"), "*"))
	inactive := outOfUse.MatchString(r.cell(cells, "state", "statecomplete"))
	hosts, err := expandHosts(r.cell(cells, "nodelist", "hostnames"))
	for _, host := range hosts {
		nodes = append(nodes, sources.Node{Name: host, Label: label, Capacity: size.Resources, Inactive: inactive})
	}
	return nodes, err
}

func (r *nodeReader) size(cells []string) (allotment, error) {
	cores, memory := r.cell(cells, "cpus", "cpusaiot"), r.cell(cells, "memory")
	if !slices.Contains(r.keys, "memory") {
		memory = "0"
	}
	if !slices.Contains(r.keys, "cpus") && strings.ContainsAny(r.cell(cells, "nodelist", "hostnames"), "[,") {
		return allotment{}, errors.New("CPUS(A/I/O/T) is the sum over several nodes; run sinfo with -N")
	}
	if counts := strings.Split(cores, "/"); len(counts) == 4 {
		cores = counts[3]
	}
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
	if err := t.addGRES(r.cell(cells, "gres")); err != nil {
		return allotment{}, fmt.Errorf("GRES: %w", err)
	}
	err = cmp.Or(t.add("cpu", cores), t.add("mem", memory))
	return t.finish(), err
}
