package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/allocledger/allocledger/internal/reports/report"
)

const bearerScheme = "token"

// openAPI describes the routes. The answers' schemas are made from their Go types, so they cannot drift.
func openAPI(routes []route) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[json.Number](), reflect.TypeFor[float64]())
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0", Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			bearerScheme: {Type: "http", Scheme: "bearer", Description: "A secret from `allocledger token add`. A server without --tokens needs none."},
		}},
		Info: &huma.Info{
			Title: "allocledger", Version: "1", // Of the interface, since anyone may read this.
			Description: "Amounts are exact decimals of any length: cores, bytes and devices, or their seconds. Read them as decimals, not floats.",
		},
	}
	for _, route := range routes {
		if !route.allows.page {
			document.AddOperation(route.operation(schemas))
		}
	}
	for _, schema := range schemas.Map() {
		schema.AdditionalProperties = nil // Later versions add fields, and a row of usage has its grouping keys.
	}
	// Only a container's row over a window has seconds.
	container := schemas.Map()["Container"]
	var required []string
	for _, name := range container.Required {
		if !strings.HasSuffix(name, "_seconds") {
			required = append(required, name)
		}
	}
	container.Required = required
	return document
}

func (r route) operation(schemas huma.Registry) *huma.Operation {
	answer := &huma.MediaType{}
	if r.answer != nil {
		answer.Schema = schemas.Schema(r.answer, true, "")
	}
	operation := &huma.Operation{
		Method: r.method, Path: r.path, Summary: r.summary,
		OperationID: strings.NewReplacer("/", "-", ".", "-").Replace(strings.ToLower(r.method) + strings.Replace(r.path, "/v1", "", 1)),
		Responses: map[string]*huma.Response{
			"200": {Description: "Done", Content: map[string]*huma.MediaType{cmp.Or(r.contentType, "application/json"): answer}},
			"default": {Description: "Refused or failed", Content: map[string]*huma.MediaType{
				"application/problem+json": {Schema: schemas.Schema(reflect.TypeFor[report.Problem](), true, "")},
			}},
		},
	}
	if !r.allows.public {
		operation.Security = []map[string][]string{{bearerScheme: {string(r.allows.role)}}}
	}
	if r.allows.wholeLedger {
		operation.Description = "Needs a token that is not limited to clusters."
	}
	for _, param := range r.params {
		schema := &huma.Schema{Type: huma.TypeString}
		if param.Placeholder == "" {
			schema.Type = huma.TypeBoolean
		} else if param.Repeats {
			schema = &huma.Schema{Type: huma.TypeArray, Items: schema}
		}
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: param.Name, In: "query", Description: param.Help, Schema: schema})
	}
	if r.offersCSV {
		operation.Responses["200"].Content[csvType] = &huma.MediaType{}
	}
	if r.body != nil {
		operation.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(r.body, true, "")}}}
	}
	if r.takesYAML {
		operation.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/yaml": {}}}
	}
	if r.takesEvents {
		event := &huma.Schema{Ref: eventSchemaPath}
		operation.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
			"application/json": {Schema: &huma.Schema{OneOf: []*huma.Schema{event, {Type: huma.TypeArray, Items: event}}}},
		}}
	}
	if r.answer == reflect.TypeFor[report.Sent]() {
		operation.Responses["202"] = &huma.Response{
			Description: http.StatusText(http.StatusAccepted) + ": recorded, but the wait for the reports timed out",
			Content:     operation.Responses["200"].Content,
		}
	}
	return operation
}
