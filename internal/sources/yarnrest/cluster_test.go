package yarnrest_test

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/yarnrest"
	"github.com/allocledger/allocledger/internal/sources/yarnrest/yarntest"
	"github.com/allocledger/allocledger/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	app        = "application_1000_0001"
	attempts   = "apps/" + app + "/appattempts"
	containers = attempts + "/appattempt_1000_0001_000002/containers"
	container  = `{"containerId":"c1","allocatedMB":"768","allocatedVCores":"1","assignedNodeId":"a:1","startedTime":"5000"}`
)

var now = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

type replies = map[string]string

func info(startedOn int64, haState string) string {
	return fmt.Sprintf(`{"clusterInfo":{"startedOn":%d,"state":"STARTED","haState":%q}}`, startedOn, haState)
}

func runningApp(fields string) string {
	return `{"apps":{"app":[{"id":"` + app + `","user":"u1","queue":"etl","state":"RUNNING",` + fields + `}]}}`
}

// smallCluster has one container, and whatever changes are given. An empty reply is a page that does not exist.
func smallCluster(changes replies) *yarntest.Recording {
	all := replies{
		"info": info(1000, "ACTIVE"),
		"scheduler": `{"scheduler":{"schedulerInfo":{"queues":{"queue":{"queueName":"team-a","absoluteCapacity":30.000002,
			"queues":{"queue":[{"queueName":"etl","absoluteCapacity":"15"}]}}}}}}`,
		"nodes": `{"nodes":{"node":[{"id":"a:1","state":"RUNNING","numContainers":1,
			"usedMemoryMB":768,"availMemoryMB":256,"usedVirtualCores":1,"availableVirtualCores":1}]}}`,
		"apps?finished":   `{"apps":null}`,
		"apps?unfinished": runningApp(`"startedTime":2000,"runningContainers":1`),
		attempts:          `{"appAttempts":{"appAttempt":[{"id":2},{"id":1}]}}`,
		containers:        `{"container":` + container + `}`,
	}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_, reply string) bool { return reply == "" })
	return &yarntest.Recording{Replies: all}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func reader(t *testing.T, config yarnrest.Config) *yarnrest.Cluster {
	t.Helper()
	config.Now, config.RecoveryTime = func() time.Time { return now }, 10*time.Minute
	cluster, err := yarnrest.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func take(t *testing.T, cluster *yarnrest.Cluster) *sources.Snapshot {
	t.Helper()
	snapshot, err := cluster.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	snapshot.Recorded()
	return snapshot
}

func snapshotOf(t *testing.T, changes replies) *sources.Snapshot {
	t.Helper()
	return take(t, reader(t, yarnrest.Config{URLs: []string{serve(t, smallCluster(changes))}}))
}

func describe(s *sources.Snapshot) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("calculator %s", s.Calculator)
	for _, label := range s.Labels {
		add("label %s %v", label.Name, label.Exclusive)
	}
	for _, share := range s.Shares {
		add("share %s [%s] %s", share.Queue, share.Label, share.Fraction)
	}
	for _, n := range s.Nodes {
		add("node %s [%s] %s inactive=%v removed=%v", n.Name, n.Label, n.Capacity, n.Inactive, n.Removed.Known())
	}
	for _, c := range s.Containers {
		add("container %s %s %s %s %s ended=%v", c.ID, c.Node, c.Resources, c.User, c.Queue, c.Ended.Known())
	}
	for _, d := range s.Demands {
		add("demand stage %d [%s] %d of %s", d.Stage, *d.Label, d.Count, d.Each)
	}
	return lines
}

func wantLines(t *testing.T, s *sources.Snapshot, want ...string) {
	t.Helper()
	kind, _, _ := strings.Cut(want[0], " ")
	got := slices.DeleteFunc(describe(s), func(line string) bool { return !strings.HasPrefix(line, kind) })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestShapes(t *testing.T) {
	const plain = "container c1 a:1 cpu=1,memory=805306368 u1 root.team-a.etl ended=false"
	const custom = `{"memory":1024,"vCores":2,"resourceInformations":{"resourceInformation":{"name":"disk","units":"G","value":"10"}}}`
	for name, test := range map[string]struct {
		changes replies
		want    []string
	}{
		"one bare container":  {nil, []string{plain}},
		"wrapped containers":  {replies{containers: `{"containers":{"container":[` + container + `]}}`}, []string{plain}},
		"queues by last name": {nil, []string{"share root.team-a [] 0.3", "share root.team-a.etl [] 0.15"}},
		"custom resources": {replies{
			"nodes": `{"nodes":{"node":{"id":"a:1","state":"RUNNING","totalResource":` + custom + `}}}`,
			containers: `{"container":[{"containerId":"c1","allocatedMB":1,"allocatedResources":{"entry":{"key":"disk","value":"2"},"entry":{"key":"yarn.io/gpu","value":1}}},
				{"containerId":"c2","allocatedResources":[{"key":"memory-mb","value":1}]}]}`,
		}, []string{
			"container c1  disk=2000000000,gpu=1,memory=1048576 u1 root.team-a.etl ended=false",
			"container c2  memory=1048576 u1 root.team-a.etl ended=false",
		}},
		"one label":            {replies{"get-node-labels": `{"nodeLabelInfo":{"name":7,"exclusivity":"false"}}`}, []string{"label 7 false"}},
		"wrapped labels":       {replies{"get-node-labels": `{"nodeLabelsInfo":{"nodeLabelInfo":[{"name":"a","exclusivity":true}]}}`}, []string{"label a true"}},
		"labels of Hadoop 2.7": {replies{"get-node-labels": `{"nodeLabels":"a"}`}, []string{"label a true"}},
		"fair queues": {replies{"scheduler": `{"scheduler":{"schedulerInfo":{"rootQueue":{"queueName":"root","childQueues":{"queue":[
			{"queueName":"root.a","steadyFairResources":{"memory":1},"clusterResources":{"memory":4},"childQueues":
				{"queueName":"root.a.b","steadyFairResources":{"memory":1},"clusterResources":{"memory":8},"childQueues":""}}]}}}}}`,
		}, []string{"share root.a [] 0.25", "share root.a.b [] 0.125"}},
		"node states": {replies{"nodes": `{"nodes":{"node":[{"id":"a:1","state":"DECOMMISSIONING","nodeLabels":"x","usedVirtualCores":3,"availableVirtualCores":-1},
			{"id":"b:1","state":"UNHEALTHY","totalResource":{"vCores":4}},{"id":"c:1","state":"LOST"}]}}`,
		}, []string{"node a:1 [x] cpu=2 inactive=false removed=false", "node b:1 [] cpu=4 inactive=true removed=false", "node c:1 []  inactive=false removed=true"}},
		"more cores in use than there are": {
			replies{"nodes": `{"nodes":{"node":[{"id":"a:1","state":"RUNNING","usedVirtualCores":3,"availableVirtualCores":-1}]}}`},
			[]string{"calculator memory"},
		},
		"demand": {replies{"apps?unfinished": runningApp(`"startedTime":2000,"runningContainers":1,"reservedMB":1,"reservedVCores":1,"resourceRequests":[
			{"resourceName":"*","numContainers":2,"capability":{"vCores":1}},{"resourceName":"a","numContainers":2,"capability":{"vCores":1}},
			{"resourceName":"*","numContainers":3,"capability":{"vCores":1}},{"resourceName":"*","numContainers":0,"capability":{"vCores":9}},
			{"resourceName":"*","numContainers":1,"capability":{"vCores":1},"nodeLabelExpression":"x"}]`),
		}, []string{"demand stage 1 [] 5 of cpu=1", "demand stage 1 [x] 1 of cpu=1", "demand stage 2 [] 1 of cpu=1,memory=1048576"}},
		"a finished application whose master has yet to exit": {replies{
			"apps?unfinished": `{"apps":{}}`,
			"apps?finished":   strings.Replace(runningApp(`"startedTime":2000,"finishedTime":9000,"runningContainers":1`), "RUNNING", "FINISHED", 1),
		}, []string{plain}},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := snapshotOf(t, test.changes)
			if wantLines(t, snapshot, test.want...); !mayEnd(snapshot) {
				t.Errorf("not complete: %q", snapshot.Warnings)
			}
		})
	}
}

func TestPublishedReplies(t *testing.T) {
	file := func(name string) string {
		text, err := os.ReadFile(testenv.Data(t, "yarn-rest/"+name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	snapshot := snapshotOf(t, replies{"nodes": file("nodes-with-label"), "scheduler": file("scheduler-with-label"), "apps?finished": file("apps-finished")})
	const size = " cpu=24,gpu=4,memory=219043332096 inactive=false removed=false"
	wantLines(t, snapshot, "node 192.0.2.132:8041 [test_vc]"+size, "node 192.0.2.131:8041 []"+size)
	for _, share := range []string{"share root.default [] 0.9", "share root.default [label_non] 1", "share root.label_ex [label_ex] 1"} {
		if !slices.Contains(describe(snapshot), share) {
			t.Errorf("no %s in %q", share, describe(snapshot))
		}
	}
	if nodes := snapshotOf(t, replies{"nodes": file("nodes-empty")}).Nodes; len(nodes) > 0 {
		t.Errorf("nodes: %v", nodes)
	}
}

// mayEnd reports whether the application's containers would be released for being absent.
func mayEnd(s *sources.Snapshot) bool { return s.Complete.Allocated && !s.Complete.ExceptApps[app] }

func TestPartialRepliesEndNothing(t *testing.T) {
	justNow := info(now.Add(-time.Minute).UnixMilli(), "ACTIVE")
	for name, changes := range map[string]replies{
		"no list of containers":       {containers: ""},
		"a cut list of containers":    {containers: `{"container":[{"contain`},
		"an empty list of containers": {containers: `{}`},
		"no attempts":                 {attempts: `{"appAttempts":null}`},
		"hidden usage":                {"apps?unfinished": runningApp(`"startedTime":0`)},
		"hidden applications":         {"apps?unfinished": `{"apps":{}}`},
		"a failover":                  {"info": justNow, "nodes": `{"nodes":{}}`, "apps?unfinished": runningApp(`"startedTime":2000,"runningContainers":0`)},
		"a failover with no lists":    {"info": justNow, "nodes": `{"nodes":{}}`, "apps?unfinished": `{"apps":{}}`},
		"a failover with one node back": {
			"info": justNow, "nodes": `{"nodes":{"node":{"id":"b:1","state":"RUNNING"}}}`,
			"apps?unfinished": runningApp(`"startedTime":2000,"runningContainers":0`),
		},
	} {
		snapshot := snapshotOf(t, changes)
		if mayEnd(snapshot) || changes["info"] != "" && snapshot.Complete.Nodes {
			t.Errorf("%s: absence would count: %+v", name, snapshot.Complete)
		}
	}
}

func TestAfterAFailoverAContainerEndsOnceItsNodeHasReported(t *testing.T) {
	manager := smallCluster(nil)
	cluster := reader(t, yarnrest.Config{URLs: []string{serve(t, manager)}})
	take(t, cluster)
	manager.Replies["info"] = info(now.Add(-time.Minute).UnixMilli(), "ACTIVE")
	manager.Replies["apps?unfinished"] = runningApp(`"startedTime":2000,"runningContainers":0`)
	for _, node := range []string{"b:1", "b:1", "a:1"} {
		manager.Replies["nodes"] = `{"nodes":{"node":{"id":"` + node + `","state":"RUNNING"}}}`
		if snapshot := take(t, cluster); mayEnd(snapshot) || len(snapshot.Gone) > 0 {
			t.Fatalf("with only %s just back: %q", node, describe(snapshot))
		}
	}
	if gone := take(t, cluster).Gone; !slices.Equal(gone, []string{"c1"}) {
		t.Errorf("gone: %q", gone)
	}
}

func TestFaultsAreErrorsThatNameTheCause(t *testing.T) {
	answer := func(status int, header, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(header, value)
			w.WriteHeader(status)
		}
	}
	restarting, asked := smallCluster(nil), int64(0)
	for want, handler := range map[string]http.Handler{
		"asks for Kerberos":                 answer(401, "WWW-Authenticate", "Negotiate"),
		"name a user with --yarn-user":      answer(401, "WWW-Authenticate", "PseudoAuth"),
		`redirects to "/elsewhere"`:         answer(307, "Location", "/elsewhere"),
		"500 Internal Server Error":         answer(500, "Server", "x"),
		"is STARTED and STANDBY":            smallCluster(replies{"info": info(1, "STANDBY")}),
		"has no clusterInfo":                smallCluster(replies{"info": `{"status":"ok"}`}),
		`"This is standby RM." is not`:      smallCluster(replies{"nodes": "This is standby RM."}),
		"no member named nodes":             smallCluster(replies{"nodes": `{}`}),
		"no member named apps":              smallCluster(replies{"apps?unfinished": `null`}),
		"has no schedulerInfo":              smallCluster(replies{"scheduler": `{}`}),
		`"lots" is not a whole number`:      smallCluster(replies{"nodes": `{"nodes":{"node":{"usedMemoryMB":"lots"}}}`}),
		`node "a:1": the state "" is unkno`: smallCluster(replies{"nodes": `{"nodes":{"node":{"id":"a:1"}}}`}),
		"it restarted": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if yarntest.Key(r) != "info" {
				restarting.ServeHTTP(w, r)
				return
			}
			asked++
			_, _ = io.WriteString(w, info(asked, "ACTIVE"))
		}),
	} {
		if _, err := reader(t, yarnrest.Config{URLs: []string{serve(t, handler)}}).Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheActiveManagerIsFoundOverTLSAsAUser(t *testing.T) {
	first, second := smallCluster(replies{"info": info(1, "STANDBY")}), smallCluster(nil)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("user.name") != "u9" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		second.ServeHTTP(w, r)
	}))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	config := yarnrest.Config{URLs: []string{strings.TrimPrefix(serve(t, first), "http://"), secure.URL + "/ws/v1/cluster/"}, User: "u9"}
	if _, err := reader(t, config).Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), "--ca-file") {
		t.Errorf("an unknown authority gave %v", err)
	}
	config.Transport = secure.Client().Transport
	cluster := reader(t, config)
	before := describe(take(t, cluster))
	first.Replies["info"], second.Replies["info"] = second.Replies["info"], first.Replies["info"]
	if diff := cmp.Diff(before, describe(take(t, cluster))); diff != "" || len(before) != 5 {
		t.Errorf("%q, and after the failover:\n%s", before, diff)
	}
}

// handlerTransport spares a fuzz target its sockets.
type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

func FuzzReplies(f *testing.F) {
	for page, reply := range smallCluster(nil).Replies {
		f.Add(page, reply)
	}
	f.Fuzz(func(t *testing.T, page, reply string) {
		config := yarnrest.Config{URLs: []string{"127.0.0.1"}, Transport: handlerTransport{smallCluster(replies{page: reply})}}
		if snapshot, err := reader(t, config).Snapshot(t.Context()); (snapshot == nil) == (err == nil) {
			t.Fatalf("snapshot %v and error %v", snapshot, err)
		}
	})
}
