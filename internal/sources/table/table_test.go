package table

import (
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/rows/rowstest"
)

const (
	gib      = "00:00:00 added n memory=1073741824"
	twoCores = "00:00:00 added n cpu=2"
	started  = "01:00:00 allocated c cpu=2"
	ran      = started + "\n01:01:30 released c"
)

func untaken(o *rows.Options) { o.TakenAt = time.Time{} }

var cases = []struct {
	name, content string
	mapping       string
	change        func(*rows.Options)
	want          string
	says          []string
}{
	{name: "containers", content: "container,name,node,label,app,user,queue,tag.Team,cluster,requested,start,end,cpu,nvidia.com/gpu,notes\n" +
		"c,x,n,l,a,u,q,t,lab,0,60,120,500m,1,\nd,,,,,,,,,0,,60,1,,\n", want: `
		00:00:00 requested c cpu=0.5,gpu=1 label=l user=u queue=q team=t name=x in lab
		00:00:00 requested d cpu=1
		00:01:00 released d
		00:01:00 allocated c on n cpu=0.5,gpu=1 label=l user=u queue=q team=t name=x in lab
		00:02:00 released c in lab`, says: []string{"without these columns, which --map can name: notes", "f:3: an empty nvidia.com/gpu"}},
	{name: "a node that is replaced", content: "node,start,end,cpu\nn,60,,4\nn,,60,2\n",
		want: "00:00:00 added n cpu=2\n00:01:00 removed n\n00:01:00 added n cpu=4"},
	{name: "a map", content: "id,t,n,milli,Mem Used\nc,3600,2,460,1\n", mapping: "container=id,start=T,gpu=n*milli:m,memory=mem_used:Ki",
		want: "01:00:00 allocated c gpu=0.92,memory=1024"},
	{name: "names in place of ids", content: "name,user,start,cpu\nx,u,0,1\n", want: "00:00:00 allocated x@00:00:00Z cpu=1 user=u name=x"},
	{name: "a name that waits for its node", content: "name,node,requested,start,end,cpu\nx,,0,,,1\nx,n,0,60,,1\ny,,0,,30,1\n", want: `
		00:00:00 requested x@00:00:00Z/n cpu=1 name=x
		00:00:00 requested y@00:00:00Z cpu=1 name=y
		00:00:30 released y@00:00:00Z
		00:01:00 allocated x@00:00:00Z/n on n cpu=1 name=x`, says: []string{"f:2: left out containers that still wait"}},
	{name: "other names", content: "Host Name;CPU (millicores);RAM [GiB]\nn;2000;1\n", want: twoCores + ",memory=1073741824"},
	{name: "a percentage", content: "node,CPU %,cores\nn,85,2\n", want: twoCores},
	{name: "no header", content: "n,2\n", change: func(o *rows.Options) { o.Columns = []string{"node", "cpu"} }, want: twoCores},
	{name: "a missing column", content: "a title\nnode,cpu\n", mapping: "memory=ram", says: []string{`"ram", but the columns are node, cpu`}},
	{name: "two columns for one field", content: "node,cpu,vcores\nn,1,2\n", says: []string{"both give cpu"}},
	{name: "no resources", content: "node,label\nn,l\n", says: []string{"--map cpu=COLUMN"}},
	{name: "no origin", content: "node,cpu\nn,2\n", change: func(o *rows.Options) { o.Origin = time.Time{} }, says: []string{"--origin"}},

	{name: "units in cells", content: "node,memory\nn,1 gib\n", want: gib},
	{name: "bytes", content: "node,memory\nn,1073741824\n", want: gib},
	{name: "too little for bytes", content: "node,memory\nn,2097152\n", says: []string{"--map memory=memory:Mi"}},
	{name: "bytes all the same", content: "node,memory\nn,5\n", mapping: "memory=memory:B", want: "00:00:00 added n memory=5"},
	{name: "GB in a cell", content: "node,memory\nn,1 GB\n", says: []string{"--map memory=memory:Gi or :G"}},
	{name: "GB in the header", content: "node,memory_gb\nn,1\n", says: []string{"--map memory=memory_gb:Gi or :G"}},
	{name: "GB settled", content: "node,memory_gb\nn,1GB\n", mapping: "memory=memory_gb:Gi", want: gib},
	{name: "YARN's MB", content: "node,memory-mb\nn,1024\n", want: gib},
	{name: "a unit that contradicts the map", content: "node,memory\nn,1Gi\n", mapping: "memory=memory:Mi", says: []string{"but --map says Mi"}},
	{name: "m for megabytes", content: "node,memory\nn,512m\n", says: []string{"thousandth of a byte"}},

	{name: "a decimal comma", content: "node;cpu\nn;1,250\n", want: "00:00:00 added n cpu=1.25"},
	{name: "a mark that another cell settles", content: "node;cpu;gpu\nn;1.250;0,5\n", want: "00:00:00 added n cpu=1250,gpu=0.5"},
	{name: "a mark that nothing settles", content: "node,cpu\nn,\"1,250\"\n", says: []string{"--decimal-mark"}},
	{name: "a mark that the flag settles", content: "node,cpu\nn,\"1,250\"\n", change: func(o *rows.Options) { o.DecimalMark = rows.Point },
		want: "00:00:00 added n cpu=1250"},
	{name: "a decimal comma with no quotes", content: "node,cpu,gpu\nn,2,0\nm,1,5,\n", want: twoCores, says: []string{"f:3: the row has 4 cells"}},
	{name: "a word is quoted whole", content: "node,cpu\na,n/a\n", says: []string{`cpu: "n/a" is not a number`}},
	{name: "bad numbers", content: "node,cpu\na,NaN\nb,-1\nc,about 5\nd,#DIV/0!\n", says: []string{"f:2: cpu", "f:3: cpu", "f:4: cpu", "f:5: cpu"}},

	{name: "a title, totals and blank rows", content: "Nodes 2026,\n,\n NODE , Cpu \n\n \"n\" , 2 \n,\nnode,cpu\nTotal,2\n", want: twoCores,
		says: []string{"f:1: left out as a title", "f:8: left out as a row of totals"}},
	{name: "a cut row", content: "container,cpu,start,end\nc,2,0\n", says: []string{"3 cells"}},
	{name: "a quote that is never closed", content: "node,cpu,label\nn,2,\"a\nm,2,b\n", says: []string{"f:2: a quote is opened"}},
	{name: "quotes inside", content: "node\tcpu\tlabel\nn\t2\t19\" rack\n", want: twoCores + ` label=19" rack`},

	{name: "an order that a later row settles", content: "container,cpu,start,end\nc,2,3/1/2026 1:00 AM,\nd,1,3/13/2026 1:00 PM,\n",
		want: started + "\n2026-03-13T13:00:00 allocated d cpu=1"},
	{name: "an order that nothing settles", content: "container,cpu,start\nc,2,01/03/2026 01:00\n", says: []string{"--date-order"}},
	{name: "Unix times", content: "container,cpu,start,end\nc,2,1772326800,1772326800500\nd,2,1.77233E+09,\ne,2,46082,\n",
		change: func(o *rows.Options) { o.Origin = time.Time{} }, want: started + "\n01:00:00.5 released c", says: []string{"rounded", "--origin"}},
	{name: "seconds, as the map says", content: "container,cpu,start,end\nc,2,46800,46860\n", mapping: "start=start:s",
		want: "13:00:00 allocated c cpu=2\n13:01:00 released c"},
	{name: "seconds, as another column shows", content: "container,cpu,start,end\nc,2,46800,72000\n", want: "13:00:00 allocated c cpu=2\n20:00:00 released c"},
	{name: "times out of order", content: "container,cpu,requested,start,end\nc,2,,9,8\nd,2,9,8,\n",
		says: []string{"f:2: the end", "f:3: the start"}},
	{name: "an end in the future spoils the whole row", content: "container,cpu,start,end\nc,2,0,2199-01-01\n", says: []string{"more than a day after"}},

	{name: "running before the trace", content: "container,cpu,requested,start,end\nc,2,,,60\n",
		want: "00:00:00 allocated c cpu=2 inferred\n00:01:00 released c", says: []string{"count from --origin"}},
	{name: "running before a trace with no origin", content: "container,cpu,requested,start,end\nc,2,,,2026-03-01\n",
		change: func(o *rows.Options) { o.Origin = time.Time{} }, says: []string{"f:2: the container has neither", "with --origin"}},
	{name: "no start where requests are not recorded", content: "container,cpu,began,end\nc,2,,60\n", mapping: "start=began",
		says: []string{"--map requested=began"}},
	{name: "no start, by that advice", content: "container,cpu,began,end\nc,2,,60\nd,1,5,\n", mapping: "start=began,requested=began",
		want: "00:00:00 allocated c cpu=2 inferred\n00:00:05 requested d cpu=1\n00:00:05 allocated d cpu=1\n00:01:00 released c"},

	{name: "no end", content: "container,cpu,start,stopped_on\nc,2,3600,3690\n", change: untaken, says: []string{"--map end=COLUMN", "--taken-at"}},
	{name: "a duration in place of an end", content: "container,cpu,start,duration\nc,2,3600,90\n", change: untaken, want: ran},
	{name: "an empty duration", content: "container,cpu,start,duration\nc,2,3600,\n", want: started},
	{name: "a duration's unit in its name", content: "container;cpu;start;Duration (min)\nc;2;3600;1,5\n", want: ran},
	{name: "a duration's unit in the map", content: "container,cpu,start,end,took\nc,2,3600,1,90000\n", mapping: "duration=took:ms", want: ran},
	{name: "an end beside a duration", content: "container,cpu,start,end,elapsed\nc,2,3600,3690,7\n", want: ran},
	{name: "both mapped", content: "container,cpu,start,a,b\n", mapping: "end=a,duration=b", says: []string{"choose one"}},
	{name: "bad durations", content: "container,cpu,requested,start,duration\na,1,,0,10:30\nb,1,,0,-5\nc,1,,0,1e12\nd,1,0,,5\ne,1,,0,5 weeks\n",
		says: []string{`f:2: duration: "10:30"`, "f:3: duration", "f:4: duration: 1e12 is over 100 years", "f:5: the container has a duration but no start", "f:6: duration"}},

	{name: "counts of cores and devices", content: "node,ncpus,gpu_num,gpu_model,gpu_mem,cpu_time\nn,2,1,A,9,9\n", want: twoCores + ",gpu=1"},
	{name: "a count beside a fraction", content: "node,num_gpu,gpu_milli\nn,2,1000\n", says: []string{`"gpu_milli" and "num_gpu" could both give gpu`}},
	{name: "sockets or cores", content: "node,cpu,cores\nn,2,64\n", says: []string{"could both give cpu"}},
	{name: "a request beside an amount", content: "node,memory_gib,Requested Memory (GiB)\nn,1,2\n", says: []string{"could both give memory"}},
	{name: "a rival that the map settles", content: "node,cpu,cores\nn,2,64\n", mapping: "cpu=cpu", want: twoCores},
	{name: "memory that may be KiB", content: "node,memory\nn,536870912\n", want: "00:00:00 added n memory=536870912",
		says: []string{"error f: memory has no unit and is never as much as 1 GiB"}},
	{name: "storage that may be GiB", content: "node,storage\nn,500\n", want: "00:00:00 added n storage=500", says: []string{"error f: storage has no unit"}},
	{name: "bytes that a later row shows", content: "node,memory\nm,536870912\nn,1073741824\n", want: "00:00:00 added m memory=536870912\n" + gib},
}

func read(content, mapping string, change func(*rows.Options)) (*rowstest.Sink, error) {
	origin := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	shared := rows.Options{Origin: origin, TakenAt: origin.AddDate(0, 1, 0), Dates: dates.Options{Zone: time.UTC}}
	if change != nil {
		change(&shared)
	}
	sink := new(rowstest.Sink)
	mappings, err := ParseMap(strings.FieldsFunc(mapping, func(r rune) bool { return r == ',' }))
	if err != nil {
		return sink, err
	}
	return sink, Read(rowstest.File(content), shared, Options{Map: mappings}, sink)
}

func TestRead(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			sink, err := read(c.content, c.mapping, c.change)
			sink.Expect(t, err, c.want, c.says...)
		})
	}
}

func TestSpellingsOfADuration(t *testing.T) {
	for _, cell := range []string{"90", "90.000", "90 s", "1.5min", "0.025 h", "1m30s", "1m 30s", "0:01:30", "0-00:01:30", "0 days 00:01:30.000"} {
		sink, err := read("container,cpu,start,duration\nc,2,3600,"+cell+"\n", "", nil)
		sink.Expect(t, err, ran)
	}
	sink, err := read("container,cpu,start,duration\nc,2,3600,2-25:00:00\n", "", nil)
	sink.Expect(t, err, started+"\n2026-03-04T02:00:00 released c")
}

func TestBadMaps(t *testing.T) {
	for mapping, want := range map[string]string{
		"node": "FIELD=COLUMN", "cpu=a*": "FIELD=COLUMN", "memory=a:GB": "suffix", "user=a*b": "not a resource", "cpu=a,vcores=b": "twice",
		"duration=a:Gi": "ms s m h d",
	} {
		if _, err := ParseMap(strings.Split(mapping, ",")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", mapping, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(c.content, c.mapping)
	}
	f.Fuzz(func(t *testing.T, content, mapping string) {
		Resembles([]byte(content))
		sink, _ := read(content, mapping, nil)
		sink.CheckSound(t)
	})
}
