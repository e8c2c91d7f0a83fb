//go:build long && linux

package kubernetes_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

var record = flag.Bool("record", false, "save the API server's replies as the test data of internal/sources/kubernetes")

// recording saves the cluster at two moments, and every change in between.
type recording struct {
	*cluster
	version string
}

func (c *cluster) beginRecording() *recording {
	var list metav1.List
	must.OK(c.t, json.Unmarshal([]byte(c.kubectl("get", "--raw=/api/v1/pods?limit=1")), &list))
	r := &recording{c, list.ResourceVersion}
	r.save("first.json", c.kubectl("get", "nodes,pods", "-A", "-o=json"))
	r.save("first.yaml", c.kubectl("get", "nodes,pods", "-A", "-o=yaml"))
	r.save("first-describe.txt", c.kubectl("describe", "nodes"))
	return r
}

func (r *recording) finish() {
	r.save("last.yaml", r.kubectl("get", "nodes,pods", "-A", "-o=yaml"))
	r.save("last-describe.txt", r.kubectl("describe", "nodes"))
	for _, resource := range []string{"nodes", "pods"} {
		var changes strings.Builder
		for line := range strings.Lines(r.kubectl("get", "--raw=/api/v1/"+resource+"?watch=1&timeoutSeconds=2&resourceVersion="+r.version)) {
			var change map[string]any
			must.OK(r.t, json.Unmarshal([]byte(line), &change))
			unstructured.RemoveNestedField(change, "object", "metadata", "managedFields")
			must.OK(r.t, json.NewEncoder(&changes).Encode(change))
		}
		r.save(resource+"-changes.jsonl", changes.String())
	}
}

func (r *recording) save(name, text string) {
	if *record {
		must.OK(r.t, os.WriteFile(filepath.Join("../../../internal/sources/kubernetes/testdata", name), []byte(text), 0o644))
	}
}
