package api

import (
	"net/http"
	"reflect"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/query"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/console"
)

// route is all that is known of one path: the server and the OpenAPI document are both made from it.
type route struct {
	method, path, summary string
	allows                policy
	params                []report.Param
	offersCSV             bool
	takesEvents           bool
	answer                reflect.Type // of the JSON, if it is that
	contentType           string       // if it is not application/json
	handle                func(*call) error
}

func (a *API) routes() []route {
	return []route{
		reading(a, report.Labels, query.Labels, render.Labels.Write),
		reading(a, report.Nodes, query.Nodes, render.Nodes.Write),
		reading(a, report.Containers, query.Containers, render.Containers.Write),
		reading(a, report.Queues, query.Queues, render.Queues.Write),
		reading(a, report.Usages, query.Usage, render.Usage.Write),
		reading(a, report.Apps, query.App, render.App.Write),
		reading(a, report.Headrooms, query.Headroom, render.Headroom.Write),
		reading(a, report.History, query.History, nil),
		reading(a, report.Diffs, query.Diff, render.Diff),
		reading(a, report.Anomalies, query.Anomalies, render.Anomalies.Write),
		reading(a, report.Imports, query.Imports, render.Imports.Write),
		{
			method: http.MethodPost, path: "/v1/events", summary: "Record one event or a batch; if one is invalid, none is recorded",
			params: []report.Param{
				{Name: "wait", Help: "also wait until the events are in the reports, and give their outcomes; 202 if that times out"},
				{Name: "skip-known", Help: "leave out the events that already stand with the same content"},
			},
			takesEvents: true, answer: reflect.TypeFor[report.Sent](), allows: writers, handle: a.postEvents,
		},
		{
			method: http.MethodPost, path: "/v1/events/check", summary: "Say which events already stand or were voided, and record nothing",
			takesEvents: true, answer: reflect.TypeFor[report.Result[report.Standing]](), allows: readers, handle: a.checkEvents,
		},
		{
			method: http.MethodPost, path: "/v1/void", summary: "Void the standing events that match, or only show them",
			params: report.VoidParams, answer: reflect.TypeFor[report.Voided](), allows: admins, handle: a.void,
		},
		{
			method: http.MethodPost, path: "/v1/rebuild", summary: "Replay the log into fresh tables and switch to them",
			answer: reflect.TypeFor[report.ReplayLine](), contentType: jsonLines, allows: adminsOfAll, handle: a.rebuild,
		},
		{
			method: http.MethodPost, path: "/v1/verify", summary: "Replay the log and compare it with what Postgres holds",
			params: []report.Param{{Name: "expect", Placeholder: "SEQUENCE:HASH", Help: "a hash that was noted earlier", Repeats: true}},
			answer: reflect.TypeFor[report.ReplayLine](), contentType: jsonLines, allows: adminsOfAll, handle: a.verify,
		},
		{method: http.MethodGet, path: "/v1/export", summary: "Download the whole log", contentType: gzipFile, allows: adminsOfAll, handle: a.export},
		{
			method: http.MethodGet, path: "/v1/status", summary: "Show the sequence, head hash, lag, clusters and sources",
			params: []report.Param{report.Wait}, answer: reflect.TypeFor[report.Status](), allows: readers, handle: a.status,
		},
		{method: http.MethodGet, path: "/healthz", summary: "Say that the process is alive", contentType: plainText, allows: anyone, handle: healthz},
		{
			method: http.MethodGet, path: "/readyz", summary: "Say whether events can be recorded and are reaching the reports",
			contentType: plainText, allows: anyone, handle: discreet(a.readyz),
		},
		{
			method: http.MethodGet, path: "/metrics", summary: "Give Prometheus metrics", contentType: plainText, allows: readersOfAll,
			handle: func(c *call) error { a.Metrics.ServeHTTP(c.out, c.Request); return nil },
		},
		{
			method: http.MethodGet, path: eventSchemaPath, summary: "Give the JSON Schema of an event", contentType: jsonSchema, allows: anyone,
			handle: func(c *call) error { return c.send(jsonSchema, events.Schema()) },
		},
		{
			method: http.MethodGet, path: "/openapi.json", summary: "Give this document", allows: anyone,
			handle: func(c *call) error { return c.answer(http.StatusOK, openAPI(a.routes())) },
		},
		{method: http.MethodGet, path: "/{$}", allows: visitors, handle: showPage},
		{method: http.MethodGet, path: "/console/{file...}", allows: visitors, handle: showPage},
	}
}

func showPage(c *call) error {
	console.Serve(c.out, c.Request)
	return nil
}

const (
	eventSchemaPath = "/v1/events/schema.json"

	jsonLines  = "application/x-ndjson"
	jsonSchema = "application/schema+json"
	gzipFile   = "application/gzip"
	plainText  = "text/plain; charset=utf-8"
)

func (c *call) send(contentType string, body []byte) error {
	c.out.Header().Set("Content-Type", contentType)
	_, _ = c.out.Write(body) // A client that has gone needs no answer.
	return nil
}
