// Command send records a container's start and end in a running ledger:
//
//	go run ./docs/examples/send
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

func main() {
	if err := send(cmp.Or(os.Getenv("ALLOCLEDGER_SERVER"), "http://127.0.0.1:8420")); err != nil {
		log.Fatal(err)
	}
}

func send(server string) error {
	size, err := resources.Parse("cpu=2,memory=4Gi")
	if err != nil {
		return err
	}
	start := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	var batch bytes.Buffer
	// Ids that follow from the facts make it safe to send the batch again after any failure.
	for _, event := range []events.Event{
		{ID: "c1-start", Type: events.ContainerAllocated, Time: start, Data: events.Data{Container: "c1", User: new("u1"), Resources: &size}},
		{ID: "c1-end", Type: events.ContainerReleased, Time: start.Add(time.Hour), Data: events.Data{Container: "c1"}},
	} {
		event.Source, event.Cluster = "example", "example"
		record, err := events.Encode(&event)
		if err != nil {
			return err
		}
		batch.Write(append(record, '\n'))
	}

	response, err := http.Post(server+"/v1/events?wait=true", "application/x-ndjson", &batch)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Detail string
		Rows   []struct{ Outcome string }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, answer.Detail)
	}
	for _, row := range answer.Rows {
		fmt.Println(row.Outcome)
	}
	return nil
}
