package kubernetes

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/allocledger/allocledger/internal/sources"
)

// object is a node, a pod, or neither.
type object struct {
	kind     string
	node     *sources.Node
	pod      *sources.Container
	lastSeen time.Time // the latest time in it
}

// The quantity parser would take minutes over an exponent such as e-999999999.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

var saneQuantities = json.WithUnmarshalers(json.UnmarshalFunc(func(text []byte, quantity *resource.Quantity) error {
	if len(text) > 64 || hugeExponent.Match(text) {
		return fmt.Errorf("%.64s is out of range", text)
	}
	return quantity.UnmarshalJSON(text)
}))

func (c Conversion) decode(text []byte) (object, error) {
	kind, err := kindOf(text)
	switch {
	case err != nil:
		return object{}, err
	case kind == "Node":
		return c.decodeNode(text)
	case kind == "Pod":
		return c.decodePod(text)
	case kind == "List" || kind == "PodList" || kind == "NodeList":
		return object{}, errors.New("the list's items are not laid out as kubectl writes them; save it again with -o json")
	}
	return object{kind: kind}, nil
}

// kindOf also knows the items of the API's own lists, which have no kind.
func kindOf(text []byte) (string, error) {
	var head struct {
		Kind string `json:"kind"`
		Spec struct {
			Containers []struct{} `json:"containers"`
		} `json:"spec"`
		Status struct {
			Allocatable *struct{} `json:"allocatable"`
		} `json:"status"`
	}
	err := json.Unmarshal(text, &head)
	switch {
	case head.Kind != "":
		return head.Kind, nil
	case err != nil:
		return "", err
	case head.Spec.Containers != nil:
		return "Pod", nil
	case head.Status.Allocatable != nil:
		return "Node", nil
	}
	return "", errors.New("it has no kind, so it is not a Kubernetes object")
}

func (c Conversion) decodeNode(text []byte) (object, error) {
	var node corev1.Node
	if err := json.Unmarshal(text, &node, saneQuantities); err != nil {
		return object{}, err
	}
	converted, err := c.node(&node)
	if err == nil && !converted.Added.Known() {
		err = fmt.Errorf("node %s lacks metadata.creationTimestamp, so it is not from a cluster", node.Name)
	}
	last := converted.Added.Time
	for _, condition := range node.Status.Conditions {
		last = later(last, later(condition.LastHeartbeatTime.Time, condition.LastTransitionTime.Time))
	}
	return object{node: &converted, lastSeen: last}, err
}

func (c Conversion) decodePod(text []byte) (object, error) {
	var pod corev1.Pod
	if err := json.Unmarshal(text, &pod, saneQuantities); err != nil {
		return object{}, err
	}
	converted, err := c.pod(&pod)
	return object{pod: &converted, lastSeen: later(later(converted.Started.Time, converted.Ended.Time), lastTransition(&pod))}, err
}
