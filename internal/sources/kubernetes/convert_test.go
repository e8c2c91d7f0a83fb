package kubernetes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

func TestPod(t *testing.T) {
	const (
		one     = `containers: [{name: a, resources: {requests: {cpu: 1}}}]`
		bound   = `{type: PodScheduled, status: "True", lastTransitionTime: "2025-03-01T00:00:05Z"}`
		started = "0 requested cpu=1, 5 allocated cpu=1"
	)
	exited := func(second int) string {
		return fmt.Sprintf(`{name: a, state: {terminated: {finishedAt: "2025-03-01T00:00:%02dZ"}}}`, second)
	}
	for name, c := range map[string]struct{ spec, status, want string }{
		"unbound":               {one, "", "0 requested cpu=1"},
		"created with its node": {"nodeName: n1, " + one, "", "0 requested cpu=1, 0 allocated cpu=1"},
		"sidecar, init container and overhead": {`overhead: {cpu: 10m}, initContainers: [
			{name: s, restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 5}}}, {name: i, resources: {requests: {cpu: 2}}}], ` + one,
			"", "0 requested cpu=2.11,memory=5"},
		"pod-level resources": {`resources: {requests: {cpu: 3}}, containers: [{name: a, resources: {requests: {cpu: 1, nvidia.com/gpu: 2}}}]`,
			"", "0 requested cpu=3,gpu=2"},
		"shrinking, not yet done": {"nodeName: n1, " + one, `containerStatuses: [{name: a, resources: {requests: {cpu: 2}}}]`, "0 requested cpu=2, 0 allocated cpu=2"},
		"growing, infeasible": {"nodeName: n1, " + one, `containerStatuses: [{name: a, resources: {requests: {cpu: 500m}}, allocatedResources: {cpu: 500m}}],
			conditions: [{type: PodResizePending, status: "True", reason: Infeasible}]`, "0 requested cpu=0.5, 0 allocated cpu=0.5"},
		"restarting": {"nodeName: n1, " + one, "phase: Running, conditions: [" + bound + "], containerStatuses: [" + exited(7) + "]", started},
		"finished": {"nodeName: n1, " + one,
			"phase: Succeeded, conditions: [" + bound + "], containerStatuses: [" + exited(7) + "], initContainerStatuses: [" + exited(9) + "]",
			started + ", 9 released"},
		"finished on a slow clock": {"nodeName: n1, " + one, "phase: Failed, conditions: [" + bound + "], containerStatuses: [" + exited(2) + "]",
			started + ", ~5 released"},
		"failed with no times": {"nodeName: n1, " + one, "phase: Failed", "0 requested cpu=1, 0 allocated cpu=1, ~0 released"},
		"preempted on a dead node": {"nodeName: n1, " + one, `phase: Failed, conditions: [` + bound + `,
			{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler, lastTransitionTime: "2025-03-01T00:00:40Z"}],
			initContainerStatuses: [` + exited(7) + `], containerStatuses: [{name: a, state: {running: {}}}]`, started + ", ~40 released preempted"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := decodeYAML(t, Conversion{}, "name: p", c.spec, c.status)
			var got []string
			for _, event := range pod.pod.Life(pod.lastSeen) {
				text := fmt.Sprint(map[bool]string{true: "~"}[event.Inferred], event.Time.Second(), " ", strings.TrimPrefix(string(event.Type), "container."), " ", event.Data.Reason)
				if event.Data.Resources != nil {
					text += event.Data.Resources.String()
				}
				got = append(got, strings.TrimSpace(text))
			}
			if text := strings.Join(got, ", "); text != c.want {
				t.Errorf("got %s, want %s", text, c.want)
			}
		})
	}
}

func TestPodsWhoseStatusMisleads(t *testing.T) {
	const (
		deleted = `deletionTimestamp: "2025-03-01T00:00:50Z", deletionGracePeriodSeconds: 30`
		bound   = `conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2025-03-01T00:00:05Z"}]`
		failed  = "phase: Failed, " + bound
		waiting = `, containerStatuses: [{state: {waiting: {}}}]`
	)
	initExited := func(code int) string {
		return fmt.Sprintf(`, initContainerStatuses: [{state: {terminated: {exitCode: %d, finishedAt: "2025-03-01T00:00:09Z"}}}]`, code)
	}
	for name, c := range map[string]struct{ metadata, spec, status, want string }{
		"static, after a restart": {"annotations: {kubernetes.io/config.mirror: x}", "nodeName: n1", bound, "0 to -"},
		"deleted while unbound":   {deleted, "", "phase: Failed", "0 to ~20"},
		"deleted before it ran":   {deleted, "nodeName: n1", failed + `, containerStatuses: [{state: {terminated: {exitCode: 137}}}]`, "5 to ~20"},
		"deleted after its init":  {deleted, "nodeName: n1", failed + initExited(0) + waiting, "5 to ~20"},
		"deleted after it failed": {deleted, "nodeName: n1", failed + initExited(1) + waiting, "5 to 9"},
		"deleted after a refusal": {deleted, "nodeName: n1", failed + ", reason: OutOfcpu", "5 to ~5"},
		"still being deleted":     {deleted, "nodeName: n1", "phase: Pending, " + bound + waiting, "5 to -"},
		"past its deadline before it ran": {"name: p", "nodeName: n1, activeDeadlineSeconds: 40",
			failed + waiting + `, reason: DeadlineExceeded, startTime: "2025-03-01T00:00:06Z"`, "5 to ~46"},
	} {
		pod, end := decodeYAML(t, Conversion{}, c.metadata, c.spec, c.status).pod, "-"
		if pod.Ended.Known() {
			end = fmt.Sprint(map[bool]string{true: "~"}[pod.Ended.Inferred], pod.Ended.Time.Second())
		}
		if got := fmt.Sprint(pod.Started.Time.Second(), " to ", end); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOwner(t *testing.T) {
	for metadata, want := range map[string]string{
		`labels: {team: a, other: b}`: "{ns/pod/p  ns map[team:a]}",
		`labels: {pod-template-hash: 5e123456}, ownerReferences: [{kind: ReplicaSet, name: web-5e123456, controller: true}]`: "{ns/deployment/web  ns map[]}",
		`ownerReferences: [{kind: ReplicaSet, name: plain, controller: true}]`:                                               "{ns/replicaset/plain  ns map[]}",
		`ownerReferences: [{kind: ConfigMap, name: c}, {kind: StatefulSet, name: db, controller: true}]`:                     "{ns/statefulset/db  ns map[]}",
		`ownerReferences: [{kind: Node, name: n1, controller: true}]`:                                                        "{ns/pod/p  ns map[]}",
	} {
		pod := decodeYAML(t, Conversion{TagLabels: []string{"team"}}, "name: p, "+strings.ReplaceAll(metadata, ": 5e123456", `: "5e123456"`), "", "").pod
		if got := fmt.Sprint(pod.Owner); got != want {
			t.Errorf("%s: got %s, want %s", metadata, got, want)
		}
	}
}

func decodeYAML(t *testing.T, c Conversion, metadata, spec, status string) object {
	t.Helper()
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil,
		`{kind: Pod, metadata: {uid: u1, namespace: ns, creationTimestamp: "2025-03-01T00:00:00Z", %s}, spec: {%s}, status: {%s}}`, metadata, spec, status))
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := c.decode(text, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}
