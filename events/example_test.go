package events_test

import (
	"fmt"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

func ExampleEncode() {
	size, _ := resources.Parse("cpu=500m,memory=1Gi")
	record, err := events.Encode(&events.Event{
		ID: "42", Source: "rm1", Cluster: "prod", Type: events.ContainerAllocated, Time: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC),
		Data: events.Data{Container: "c1", App: new("etl"), Resources: &size},
	})
	fmt.Println(string(record), err)
	// Output: {"specversion":"1.0","id":"42","source":"rm1","subject":"prod","type":"container.allocated","time":"2026-03-01T10:00:00.000Z","data":{"container":"c1","app":"etl","resources":{"cpu":0.5,"memory":1073741824}}} <nil>
}

func ExampleDecode() {
	event, _ := events.Decode([]byte(`{"specversion":"1.0","id":"1","source":"rm1","subject":"prod","type":"node.added",
		"time":"2026-03-01T11:00:00+01:00","data":{"node":"n1","resources":{"vcores":8,"memory-mb":1024}}}`))
	fmt.Println(event.Time, event.Data.Node, event.Data.Resources)
	// Output: 2026-03-01 10:00:00 +0000 UTC n1 cpu=8,memory=1073741824
}

func ExampleClusterOf() {
	record := []byte(`{"subject":"prod","data":{"resources":{"cpu":-1}}}`)
	_, err := events.Decode(record)
	fmt.Println(events.ClusterOf(record), err)
	// Output: prod data.resources: cpu: "-1" is negative
}
