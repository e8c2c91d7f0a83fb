package api

import (
	"net/http"
	"reflect"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/spans"
	"github.com/allocledger/allocledger/internal/serve/console"
)

// route is all that is known of one path: the server and the OpenAPI document are both made from it.
type route struct {
	method, path, summary  string
	allows                 policy
	params                 []report.Param
	offersCSV              bool
	takesEvents, takesYAML bool
	body                   reflect.Type // of the JSON, if it takes something else than events
	answer                 reflect.Type // of the JSON, if it is that
	contentType            string       // if it is not application/json
	handle                 func(*call) error
}

func (a *API) routes() []route {
	return append(report.Map(reports.All, a.reading), []route{
		{
			method: http.MethodPost, path: "/v1/events", summary: "Record one event or a batch; if one is invalid, none is recorded",
			params:      report.ParamsOf[report.SendOptions](""),
			takesEvents: true, answer: reflect.TypeFor[report.Sent](), allows: writers, handle: taking(a.postEvents),
		},
		{
			method: http.MethodPost, path: "/v1/events/check", summary: "Say which events already stand or were voided, and record nothing",
			takesEvents: true, answer: reflect.TypeFor[report.Result[report.Standing]](), allows: readers, handle: a.checkEvents,
		},
		{
			method: http.MethodPost, path: "/v1/void", summary: "Void the standing events that match, or only show them",
			params: audit.VoidTakes(), answer: reflect.TypeFor[report.Voided](), allows: admins, handle: zoned(a, a.void),
		},
		{
			method: http.MethodPost, path: "/v1/anomalies/ack", summary: "Mark the open anomalies that match as seen, or only count them",
			params: audit.AcknowledgeTakes(), answer: reflect.TypeFor[audit.Acknowledged](), allows: writers, handle: zoned(a, a.acknowledge),
		},
		{
			method: http.MethodPost, path: "/v1/terms/apply", summary: "Make the terms of billing those of a file, or only show the difference",
			params: bills.ApplyTakes(), takesYAML: true, answer: reflect.TypeFor[bills.Applied](), allows: adminsOfAll, handle: a.applyTerms,
		},
		{
			method: http.MethodPost, path: "/v1/statement/close", summary: "Record a month's statement, or only show it",
			params: bills.CloseTakes(), answer: reflect.TypeFor[report.Result[bills.Line]](), allows: adminsOfAll, handle: a.closeMonth,
		},
		{
			method: http.MethodPost, path: "/v1/statement/withdraw", summary: "Void the latest statement, or only show it",
			params: bills.WithdrawTakes(), answer: reflect.TypeFor[report.Result[bills.Line]](), allows: adminsOfAll, handle: a.withdrawStatement,
		},
		{
			method: http.MethodPost, path: "/v1/imports/lock", summary: "For `allocledger import`: keep other imports and voids out of clusters while connected",
			params: report.ParamsOf[report.Question]("cluster"),
			answer: reflect.TypeFor[report.Lease](), contentType: jsonLines, allows: writers, handle: taking(a.leaseImports),
		},
		importRoute(a, "catalog", "list a cluster's imports", listImports),
		importRoute(a, "places", "list what an import bears on beside its own events", listPlaces),
		importRoute(a, "plan", "say what a part of an input would change", planImport),
		{
			method: http.MethodPost, path: "/v1/rebuild", summary: "Replay the log into fresh tables and switch to them",
			answer: reflect.TypeFor[report.ReplayLine](), contentType: jsonLines, allows: adminsOfAll, handle: a.rebuild,
		},
		{
			method: http.MethodPost, path: "/v1/verify", summary: "Replay the log and compare it with what Postgres holds",
			params: report.ParamsOf[verifyParams](""),
			answer: reflect.TypeFor[report.ReplayLine](), contentType: jsonLines, allows: adminsOfAll, handle: taking(a.verify),
		},
		{method: http.MethodGet, path: "/v1/export", summary: "Download the whole log", contentType: gzipFile, allows: adminsOfAll, handle: a.export},
		{
			method: http.MethodGet, path: "/v1/spans", summary: "Cut a window into months, each of which makes one file of spans",
			params: spans.Takes(), answer: reflect.TypeFor[report.Result[spans.Month]](), allows: readers, handle: zoned(a, a.spanMonths),
		},
		{
			method: http.MethodGet, path: "/v1/spans/file", summary: "Download the spans of a window as Parquet",
			params: spans.Takes(), contentType: parquetFile, allows: readers, handle: zoned(a, a.spansFile),
		},
		{
			method: http.MethodGet, path: "/v1/status", summary: "Show the sequence, head hash, lag, clusters and sources",
			params: report.ParamsOf[report.Question]("wait"), answer: reflect.TypeFor[report.Status](), allows: anyToken, handle: taking(a.status),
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
	}...)
}

func importRoute[Answer any](a *API, name, summary string, answer func(*call, *planning) (*Answer, error)) route {
	return route{
		method: http.MethodPost, path: "/v1/imports/" + name, summary: "For `allocledger import`: " + summary + ", and record nothing",
		body: reflect.TypeFor[imports.Request](), answer: reflect.TypeFor[Answer](), allows: readers, handle: aboutImport(a, answer),
	}
}

func showPage(c *call) error {
	console.Serve(c.out, c.Request)
	return nil
}

const (
	eventSchemaPath = "/v1/events/schema.json"

	jsonLines   = "application/x-ndjson"
	jsonSchema  = "application/schema+json"
	gzipFile    = "application/gzip"
	parquetFile = "application/vnd.apache.parquet"
	plainText   = "text/plain; charset=utf-8"
)

func (c *call) send(contentType string, body []byte) error {
	c.out.Header().Set("Content-Type", contentType)
	_, _ = c.out.Write(body) // A client that has gone needs no answer.
	return nil
}
