// Package kubernetes turns nodes and pods into events, from a running API server or from the output of kubectl get.
package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

// Source is the default source of both the importer and the collector.
const Source = "kubernetes"

// Conversion says which Kubernetes labels matter.
type Conversion struct {
	LabelKey  string   // the node label whose value is the pool; "" puts every node under the default label
	TagLabels []string // the pod labels that become tags
}

func (c Conversion) node(node *corev1.Node) (sources.Node, error) {
	converted := sources.Node{Name: node.Name, Label: c.pool(node.Labels), Added: sources.Exactly(node.CreationTimestamp.Time)}
	if node.Name == "" {
		return converted, errors.New("a node has no metadata.name")
	}
	capacity, err := amounts(offered(node))
	if err != nil {
		return converted, fmt.Errorf("node %s: %w", node.Name, err)
	}
	converted.Capacity = replicasOf(node).inDevices(capacity)
	return converted, nil
}

// offered falls back on the capacity as the API server does, for a manifest that has never been through one.
func offered(node *corev1.Node) corev1.ResourceList {
	if node.Status.Allocatable == nil {
		return node.Status.Capacity
	}
	return node.Status.Allocatable
}

func (c Conversion) pool(labels map[string]string) string {
	return events.NormalizeLabel(labels[c.LabelKey])
}

// schedulerFormula counts a pod as kube-scheduler does. Where a feature is off, the fields that it would read are empty.
var schedulerFormula = podresource.PodResourcesOptions{
	UseStatusResources: true,
	InPlacePodLevelResourcesVerticalScalingEnabled: true,
	UseDRANodeAllocatableResourceClaimStatus:       true,
}

func (c Conversion) pod(pod *corev1.Pod) (sources.Container, error) {
	created := sources.Exactly(pod.CreationTimestamp.Time)
	container := sources.Container{
		ID: string(pod.UID), Name: pod.Namespace + "/" + pod.Name, Stage: sources.Pending, Started: created,
		Owner: sources.Owner{App: workload(pod), Queue: pod.Namespace, Tags: c.tags(pod.Labels)},
	}
	if pod.UID == "" || !created.Known() {
		return container, fmt.Errorf("pod %s lacks metadata.uid or metadata.creationTimestamp, so it is not from a cluster", container.Name)
	}
	var err error
	if container.Resources, err = amounts(podresource.PodRequests(pod, schedulerFormula)); err != nil {
		return container, fmt.Errorf("pod %s: %w", container.Name, err)
	}
	if pool := c.pool(pod.Spec.NodeSelector); pool != "" {
		container.Label = &pool
	}
	if pod.Spec.NodeName != "" {
		container.Requested, container.RequestedLabel = created, container.Label
		container.Stage, container.Node, container.Label = sources.Allocated, pod.Spec.NodeName, nil
		// A pod that was created with its node has no such condition at first. A static pod never waits, and its
		// kubelet dates the condition anew at each restart.
		_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
		if bound := condition(pod, corev1.PodScheduled); !static && bound.LastTransitionTime.After(created.Time) {
			container.Started = sources.Exactly(bound.LastTransitionTime.Time)
		}
	}
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		container.Ended = end(pod).Or(container.Started.Time).NotBefore(container.Started.Time)
	}
	container.Reason = cmp.Or(disruptions[condition(pod, corev1.DisruptionTarget).Reason], disruptions[pod.Status.Reason])
	return container, nil
}

// tags is nil when none are asked for, which leaves those that the ledger has.
func (c Conversion) tags(labels map[string]string) map[string]string {
	if len(c.TagLabels) == 0 {
		return nil
	}
	tags := map[string]string{}
	for _, key := range c.TagLabels {
		if value := labels[key]; value != "" {
			tags[key] = value
		}
	}
	return tags
}

// workload names what a pod belongs to, such as team-a/deployment/web, from the pod alone.
func workload(pod *corev1.Pod) string {
	kind, name := "pod", pod.Name
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind != "Node" {
		kind, name = strings.ToLower(owner.Kind), owner.Name
	}
	if deployment, ok := strings.CutSuffix(name, "-"+pod.Labels["pod-template-hash"]); ok && kind == "replicaset" {
		kind, name = "deployment", deployment
	}
	return pod.Namespace + "/" + kind + "/" + name
}

// condition returns the zero value unless the condition is true.
func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind && c.Status == corev1.ConditionTrue {
			return c
		}
	}
	return corev1.PodCondition{}
}

// amounts leaves out a node's limits on the number of pods and volumes, which no pod requests.
func amounts(list corev1.ResourceList) (resources.Resources, error) {
	texts := make(map[string]string, len(list))
	for name, quantity := range list {
		if name != corev1.ResourcePods && !strings.HasPrefix(string(name), corev1.ResourceAttachableVolumesPrefix) {
			texts[string(name)] = quantity.AsDec().String()
		}
	}
	return resources.FromMap(texts)
}
