package kubernetes

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// disruptions gives the end reason for that of a pod's status, or of its DisruptionTarget condition.
var disruptions = map[string]string{
	corev1.PodReasonPreemptionByScheduler: events.ReasonPreempted,
	corev1.PodReasonTerminationByKubelet:  events.ReasonEvicted,
	"Evicted":                             events.ReasonEvicted,
	"EvictionByEvictionAPI":               events.ReasonEvicted,
	"DeletionByTaintManager":              events.ReasonEvicted,
	"DeletionByPodGC":                     events.ReasonNodeLost,
	"NodeLost":                            events.ReasonNodeLost,
}

// end is when the last container finished. If one never did, because its node died or it never got to run,
// the best guess is the last sign of the pod's being stopped.
func end(pod *corev1.Pod) sources.Moment {
	// The containers behind an init container that failed go on waiting, but the pod is over.
	blocked := slices.ContainsFunc(pod.Status.InitContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Terminated != nil && status.State.Terminated.ExitCode != 0
	})
	var last time.Time
	unfinished := false
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := status.State.Terminated; ended != nil && ended.FinishedAt.Unix() > 0 {
			last = sources.Latest(last, ended.FinishedAt.Time)
		} else if ended != nil || status.State.Running != nil || status.RestartCount > 0 || !blocked {
			unfinished = true
		}
	}
	if !unfinished && !last.IsZero() {
		return sources.Exactly(last)
	}
	return sources.Around(sources.Latest(last, lastTransition(pod), stopped(pod)))
}

// stopped is when a pod's deadline or its deletion ended it, or zero. One that failed for another reason may be
// deleted long afterwards.
func stopped(pod *corev1.Pod) time.Time {
	switch deadline := pod.Spec.ActiveDeadlineSeconds; {
	case pod.Status.Reason == "DeadlineExceeded" && deadline != nil && pod.Status.StartTime != nil:
		return pod.Status.StartTime.Add(time.Duration(*deadline) * time.Second)
	case pod.Status.Reason != "", condition(pod, corev1.DisruptionTarget).Reason != "":
		return time.Time{}
	}
	return deletion(pod)
}

// deletion is when the pod's deletion was asked for, or zero. The timestamp itself is the end of the grace period.
func deletion(pod *corev1.Pod) time.Time {
	switch {
	case pod.DeletionTimestamp == nil:
		return time.Time{}
	case pod.DeletionGracePeriodSeconds == nil:
		return pod.DeletionTimestamp.Time
	}
	return pod.DeletionTimestamp.Add(-time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
}

func lastTransition(pod *corev1.Pod) (last time.Time) {
	for _, c := range pod.Status.Conditions {
		last = sources.Latest(last, c.LastTransitionTime.Time)
	}
	return last
}
