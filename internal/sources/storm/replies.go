package storm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// maxReplyBytes is far above the page of a large topology.
const maxReplyBytes = 256 << 20

// Amounts are kept as written, since Storm's are floats and the ledger's are not.

type nimbus struct {
	Host   string      `json:"host"`
	Port   json.Number `json:"port"`
	Status string      `json:"status"`
	// Uptime is a number for a Nimbus that is up, and words for one that is not.
	Uptime json.RawMessage `json:"nimbusUpTimeSeconds"`
}

type supervisor struct {
	ID        string      `json:"id"`
	Host      string      `json:"host"`
	Uptime    int64       `json:"uptimeSeconds"`
	SlotsUsed int         `json:"slotsUsed"`
	Memory    json.Number `json:"totalMem"`
	CPU       json.Number `json:"totalCpu"`
	Generic   string      `json:"totalGenericResources"`

	UsedMemory  json.Number `json:"usedMem"`
	UsedCPU     json.Number `json:"usedCpu"`
	UsedGeneric string      `json:"usedGenericResources"`
}

// topology is a row of the summary, or with workers and components a topology's own page.
type topology struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Owner        string `json:"owner"`
	Status       string `json:"status"`
	WorkersTotal int    `json:"workersTotal"`

	RequestedOnHeap  json.Number `json:"requestedMemOnHeap"`
	RequestedOffHeap json.Number `json:"requestedMemOffHeap"`
	RequestedCPU     json.Number `json:"requestedCpu"`
	RequestedGeneric string      `json:"requestedGenericResources"`
	assigned
	AssignedGeneric string      `json:"assignedGenericResources"`
	SharedOffHeap   json.Number `json:"assignedSharedOffHeapMem"`

	Workers []worker    `json:"workers"`
	Spouts  []component `json:"spouts"`
	Bolts   []component `json:"bolts"`
}

type assigned struct {
	OnHeap  json.Number `json:"assignedMemOnHeap"`
	OffHeap json.Number `json:"assignedMemOffHeap"`
	CPU     json.Number `json:"assignedCpu"`
}

type worker struct {
	Supervisor string `json:"supervisorId"`
	Port       int    `json:"port"`
	Uptime     int64  `json:"uptimeSeconds"`
	assigned
	Tasks map[string]int64 `json:"componentNumTasks"`
}

type component struct {
	Spout     string `json:"spoutId"`
	Bolt      string `json:"boltId"`
	Executors int64  `json:"executors"`
	// Of each executor:
	CPU     json.Number `json:"requestedCpu"`
	Generic string      `json:"requestedGenericResourcesComp"`
}

// list reads a summary. One without its list is an error, not an empty cluster.
func list[Row any](ctx context.Context, ui *UI, path, key string) ([]Row, error) {
	reply, err := get[map[string]json.RawMessage](ctx, ui, path, nil)
	if err != nil {
		return nil, err
	}
	var rows []Row
	if text := (*reply)[key]; text != nil {
		err = json.Unmarshal(text, &rows)
	}
	if err == nil && rows == nil {
		err = errors.New("it is missing; is this a Storm UI?")
	}
	if err != nil {
		return nil, fmt.Errorf("the list of %s in %s: %w", key, path, err)
	}
	return rows, nil
}

func get[Reply any](ctx context.Context, ui *UI, path string, query url.Values) (*Reply, error) {
	address := ui.base.JoinPath("api/v1", path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := ui.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s%s", address.Redacted(), response.Status, explanation(response, body))
	}
	reply := new(Reply)
	if err := body.Decode(reply); err != nil {
		return nil, fmt.Errorf("%s did not answer with a Storm UI's JSON: %w", address.Redacted(), err)
	}
	return reply, nil
}

func explanation(response *http.Response, body *json.Decoder) string {
	if strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Negotiate") {
		return ": it asks for Kerberos, which the collector does not speak; point --url at a proxy that logs in for it"
	}
	var failure struct {
		Trace string `json:"errorMessage"`
	}
	if body.Decode(&failure) != nil || failure.Trace == "" {
		return ""
	}
	first, _, _ := strings.Cut(failure.Trace, "\n")
	return fmt.Sprintf(": %.300s", first)
}
