package kubernetes

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// object is a node, a pod, or neither.
type object struct {
	kind     string
	node     *sources.Node
	pod      *sources.Container
	lastSeen time.Time // the latest time in it
	replicas replicas  // of a node
}

// The quantity parser would take minutes over an exponent such as e-999999999.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

var checked = json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFunc(readQuantity), json.UnmarshalFunc(readTime)))

func readQuantity(value []byte, quantity *resource.Quantity) error {
	if len(value) > 64 || hugeExponent.Match(value) {
		return fmt.Errorf("%.64s is out of range", value)
	}
	if quantity.UnmarshalJSON(value) != nil {
		return fmt.Errorf("%s is not an amount such as 500m or 4Gi", value)
	}
	return nil
}

func readTime(value []byte, instant *metav1.Time) error {
	if instant.UnmarshalJSON(value) != nil {
		return fmt.Errorf("%.64s is not an RFC 3339 time with an offset, such as 2026-03-01T10:00:00Z", value)
	}
	return nil
}

// decode takes the start of nodes that state none, or zero.
func (c Conversion) decode(encoded []byte, origin time.Time) (decoded object, err error) {
	kind, err := kindOf(encoded)
	switch {
	case err != nil:
	case kind == "Node":
		decoded, err = c.decodeNode(encoded, origin)
	case kind == "Pod":
		decoded, err = c.decodePod(encoded)
	case kind == "List" || kind == "PodList" || kind == "NodeList":
		err = errors.New("the list's items are not laid out as kubectl writes them; save it again with -o json")
	}
	decoded.kind = kind
	return decoded, err
}

// kindOf also knows the items of the API's own lists, which state no kind. That of their list may come only after them.
func kindOf(encoded []byte) (kind string, err error) {
	var head struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			Containers []struct{} `json:"containers"`
		} `json:"spec"`
		Status struct {
			Allocatable *struct{} `json:"allocatable"`
		} `json:"status"`
	}
	err = text.Unmarshal("object", encoded, &head)
	switch {
	case head.Kind != "":
		return head.Kind, nil
	case err != nil:
		return "", err
	case head.Spec.Containers != nil:
		return "Pod", nil
	case head.Status.Allocatable != nil:
		return "Node", nil
	case head.Metadata.Name != "":
		return "the items of other lists", nil
	}
	return "", errors.New("it has no kind, so it is not a Kubernetes object")
}

func (c Conversion) decodeNode(encoded []byte, origin time.Time) (object, error) {
	var node corev1.Node
	if err := text.Unmarshal("node", encoded, &node, checked); err != nil {
		return object{}, err
	}
	converted, err := c.node(&node)
	if !converted.Added.Known() {
		converted.Added = sources.Exactly(origin)
	}
	if err == nil && !converted.Added.Known() {
		err = fmt.Errorf("node %s lacks metadata.creationTimestamp; say since when such nodes have been there with --origin", node.Name)
	}
	last := converted.Added.Time
	for _, condition := range node.Status.Conditions {
		last = sources.Latest(last, condition.LastHeartbeatTime.Time, condition.LastTransitionTime.Time)
	}
	return object{node: &converted, lastSeen: last, replicas: replicasOf(&node)}, err
}

func (c Conversion) decodePod(encoded []byte) (object, error) {
	var pod corev1.Pod
	if err := text.Unmarshal("pod", encoded, &pod, checked); err != nil {
		return object{}, err
	}
	converted, err := c.pod(&pod)
	last := sources.Latest(converted.Started.Time, converted.Ended.Time, lastTransition(&pod), deletion(&pod))
	return object{pod: &converted, lastSeen: last}, err
}
