package scaling

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// log is events of the cluster c, at so many seconds into March 2026.
type log []string

var march = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func (l *log) in(cluster string, second int, kind, data string, arguments ...any) {
	*l = append(*l, fmt.Sprintf(`{"specversion":"1.0","id":"%d","source":"s","subject":%q,"type":%q,"time":%q,"data":{%s}}`,
		len(*l), cluster, kind, march.Add(time.Duration(second)*time.Second).Format(time.RFC3339), fmt.Sprintf(data, arguments...)))
}

func (l *log) add(second int, kind, data string, arguments ...any) {
	l.in("c", second, kind, data, arguments...)
}

func (l *log) node(name string) {
	l.add(0, "node.added", `"node":%q,"resources":{"cpu":1000000}`, name)
}

func (l *log) start(second, container int) {
	l.add(second, "container.allocated", `"container":"c%d","node":"n","resources":{"cpu":1}`, container)
}

func (l *log) end(second, container int) {
	l.add(second, "container.released", `"container":"c%d"`, container)
}

func (l *log) resize(second, cores int) {
	l.add(second, "container.updated", `"container":"c0","resources":{"cpu":%d}`, cores)
}

func (l *log) relabel(second int) {
	l.add(second, "node.updated", `"node":"n","label":"l%d"`, second%2)
}

func (l *log) newestFirst(from int) { slices.Reverse((*l)[from:]) }

func names(prefix string, count int) string {
	var members []string
	for i := range count {
		members = append(members, fmt.Sprintf(`"%s.%d":1`, prefix, i))
	}
	return strings.Join(members, ",")
}

// workload makes a log of about n events, where n is even. Then its command must print a text.
type workload struct {
	name string
	make func(l *log, n int) (command, want string)
}

// cores asks for the core-seconds up to the second n + 1.
func cores(book string, n, seconds int) (command, want string) {
	return "usage -o json --from 2026-03-01 --to " + march.Add(time.Duration(n+1)*time.Second).Format(time.RFC3339),
		fmt.Sprintf(`"%s_seconds":{"cpu":%d`, book, seconds)
}

func resized(l *log, n int) {
	l.start(0, 0)
	for i := 1; i <= n; i++ {
		l.resize(i, 1+i%2)
	}
}

var workloads = []workload{
	{"a node's changes newest first", func(l *log, n int) (string, string) {
		l.node("n")
		for i := n; i > 0; i-- {
			l.add(i, "node.updated", `"node":"n","resources":{"cpu":%d}`, 1+i%2)
		}
		return cores("capacity", n, 1000000+n*3/2)
	}},
	{"a container's changes newest first", func(l *log, n int) (string, string) {
		resized(l, n)
		l.newestFirst(1)
		return cores("allocated", n, 1+n*3/2)
	}},
	{"increments newest first", func(l *log, n int) (string, string) {
		l.node("n")
		for i := n; i > 0; i-- {
			l.add(i, "resources.added", `"node":"n","resources":{"cpu":1}`)
		}
		return "anomalies --kind rejected", "send such events in order of time"
	}},
	{"two resizes in each instant", func(l *log, n int) (string, string) {
		l.start(0, 0)
		for i := 1; i <= n/2; i++ {
			l.resize(i, 5)
			l.resize(i, 2)
		}
		return cores("allocated", n, 1+2*n)
	}},
	{"all resizes in one instant", func(l *log, n int) (string, string) {
		l.start(0, 0)
		for i := 1; i <= n; i++ {
			l.resize(1, 2+i%2)
		}
		return cores("allocated", n, 1+2*n)
	}},
	{"label flips", func(l *log, n int) (string, string) {
		l.node("n")
		for c := range 5 {
			l.start(0, c)
		}
		for i := 1; i <= n; i++ {
			l.relabel(i)
		}
		return cores("allocated", n, 5*(n+1))
	}},
	{"label flips newest first", func(l *log, n int) (string, string) {
		l.node("n")
		l.start(0, 0)
		for i := n; i > 0; i-- {
			l.relabel(i)
		}
		return cores("allocated", n, n+1)
	}},
	{"label flips among short containers", func(l *log, n int) (string, string) {
		l.node("n")
		for i := range n / 2 {
			l.start(i, i)
			l.end(i+1, i)
			l.relabel(i)
		}
		return cores("allocated", n, n/2)
	}},
	{"resizes after a release", func(l *log, n int) (string, string) {
		l.end(1, 0)
		resized(l, n)
		return cores("allocated", n, 1)
	}},
	{"a reused container id", func(l *log, n int) (string, string) {
		for i := 0; i < n; i += 2 {
			l.start(i, 0)
			l.end(i+1, 0)
		}
		return cores("allocated", n, 1)
	}},
	{"a new resource name for each container", func(l *log, n int) (string, string) {
		l.node("n")
		for i := range n {
			l.add(i, "container.allocated", `"container":"c%d","node":"n","resources":{"cpu":1,"r%[1]d":1}`, i)
		}
		return "labels -o json", fmt.Sprintf(`"allocated":{"cpu":%d,"r0":1`, n)
	}},
	{"64 new resource names in each increment", func(l *log, n int) (string, string) {
		l.node("n")
		for i := range n {
			l.add(i, "resources.added", `"node":"n","resources":{%s}`, names(fmt.Sprint("r", i), 64))
		}
		return "anomalies --kind rejected", "over the limit of 256"
	}},
	{"calculator flips", func(l *log, n int) (string, string) {
		for i := range n / 2 {
			l.node(fmt.Sprint("n", i))
		}
		l.add(0, "container.allocated", `"container":"c","node":"n0","resources":{"cpu":2000000}`)
		for i := range n / 2 {
			l.add(i, "cluster.configured", `"calculator":%q`, []string{"memory", "dominant"}[i%2])
		}
		return "anomalies", "overcommitted"
	}},
	{"voiding a container's updates", func(l *log, n int) (string, string) {
		resized(l, n)
		return "void --cluster c --container c0 --type container.updated --reason wrong --yes -o json", fmt.Sprintf(`"events":%d`, n)
	}},
	{"voids of a container's updates, oldest first", func(l *log, n int) (string, string) {
		l.start(0, 0)
		for i := 1; i <= n/2; i++ {
			l.resize(i, 1+i)
		}
		for i := 1; i <= n/2; i++ {
			l.add(0, "event.voided", `"source":"s","id":"%d","reason":"wrong"`, i)
		}
		return cores("allocated", n, n+1)
	}},
	{"many queues", func(l *log, n int) (string, string) {
		l.node("n")
		for i := range n {
			l.add(0, "queue.configured", `"queue":"root.q%d.own","share":0.0001`, i)
		}
		return "queues -o json", fmt.Sprintf(`"queue":"root","share":%v`, float64(n)/10000)
	}},
	{"headroom over many clusters", func(l *log, n int) (string, string) {
		for i := range n / 2 {
			l.in(fmt.Sprint("c", i), 0, "node.added", `"node":"n","label":"l","resources":{"cpu":7}`)
			l.in(fmt.Sprint("c", i), 0, "label.configured", `"label":"l","exclusive":false`)
		}
		return "headroom --request cpu=1 -o json", `"fits_borrowed":7`
	}},
	{"interleaved imports", func(l *log, n int) (string, string) {
		for i := range n {
			l.start(0, i)
			(*l)[i] = fmt.Sprintf(`{"import":"i%d",`, i%(n*2/5)) + (*l)[i][1:]
		}
		return "imports", fmt.Sprint("i", n*2/5-1)
	}},
}
