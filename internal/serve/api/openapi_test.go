package api_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestDocumentIsValidOpenAPIAndSaysWhoMayCall(t *testing.T) {
	if testing.Short() {
		t.Skip("the loader parses the schema again for each reference")
	}
	t.Parallel()
	s := start(t)
	loader := openapi3.NewLoader()
	loader.IsExternalRefsAllowed = true
	loader.ReadFromURIFunc = func(_ *openapi3.Loader, location *url.URL) ([]byte, error) {
		return []byte(s.do("GET " + location.Path).is(http.StatusOK).text), nil
	}
	address, err := url.Parse(s.url + "/openapi.json")
	must.OK(t, err)
	document, err := loader.LoadFromURI(address)
	must.OK(t, err)
	must.OK(t, document.Validate(t.Context()))
	if scheme := document.Components.SecuritySchemes["token"].Value; document.OpenAPI != "3.1.0" || scheme.Type != "http" || scheme.Scheme != "bearer" {
		t.Errorf("version %s, scheme %+v", document.OpenAPI, scheme)
	}
	for pattern, v := range visits(t) {
		if strings.Contains(pattern, "{") {
			continue
		}
		method, path, _ := strings.Cut(pattern, " ")
		var got, want []string
		if security := document.Paths.Value(path).GetOperation(method).Security; security != nil {
			got = (*security)[0]["token"]
		}
		if want = v.tokens[:min(1, len(v.tokens))]; !slices.Equal(got, want) {
			t.Errorf("%s is said to need %v, and needs %v", pattern, got, want)
		}
	}
}

// conformance checks answers against the document that the same server gives.
type conformance struct {
	site
	schemas *jsonschema.Compiler
}

func newConformance(s site) conformance {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(s.do("GET /openapi.json").text))
	must.OK(s.t, err)
	schemas := jsonschema.NewCompiler()
	schemas.AssertFormat()
	must.OK(s.t, schemas.AddResource("mem:///openapi.json", document))
	return conformance{s, schemas}
}

func (c conformance) check(request, body string) {
	c.t.Helper()
	got := c.do(request, body)
	method, target, _ := strings.Cut(request, " ")
	path, _, _ := strings.Cut(target, "?")
	contentType, response := got.header.Get("Content-Type"), "200"
	if !strings.HasPrefix(path, "/v1/") || strings.HasSuffix(path, ".json") || contentType == "application/gzip" || contentType == "application/vnd.apache.parquet" {
		got.is(http.StatusOK)
		return
	}
	if got.status >= http.StatusInternalServerError {
		c.t.Errorf("%s: %s", request, got.text)
	}
	if got.status != http.StatusOK {
		response = "default"
	}
	escape := strings.NewReplacer("/", "~1").Replace
	schema, err := c.schemas.Compile("mem:///openapi.json#/paths/" + escape(path) + "/" + strings.ToLower(method) +
		"/responses/" + response + "/content/" + escape(contentType) + "/schema")
	must.OK(c.t, err)
	for line := range strings.Lines(got.text) {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
		must.OK(c.t, err)
		if err := schema.Validate(value); err != nil || hasNull(value) {
			c.t.Errorf("%s: has a null, or %v\n%.600s", request, err, line)
		}
	}
}

func hasNull(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasNull)
	case map[string]any:
		delete(value, "available") // It is null where it is unknown.
		for _, member := range value {
			if hasNull(member) {
				return true
			}
		}
	}
	return value == nil
}

func TestEveryAnswerMatchesTheDocumentAndHasNoNull(t *testing.T) {
	t.Parallel()
	c := newConformance(start(t))
	askAll := func() {
		for name, queries := range everyQuestion() {
			for _, query := range append([]string{"wait=true", "cluster=absent", "unknown=1"}, queries...) {
				c.check("GET /v1/"+name+"?"+query, "")
			}
		}
		for _, v := range visits(t) {
			c.check(v.request, v.body)
		}
	}
	c.check("GET /v1/status", "")
	c.check("POST /v1/verify", "")
	askAll()

	foreign := kafkalog.Open(c.config.Kafka)
	defer foreign.Close()
	_, err := foreign.Events().Append(t.Context(), []kafkalog.Record{{Value: []byte("not an event\x00")}, {}})
	must.OK(t, err)
	c.check("POST /v1/events?wait=true", strings.Join(story("prod"), "\n"))
	c.check("POST /v1/events?skip-known=true", strings.Join(story("prod"), "\n"))
	c.check("POST /v1/void?cluster=prod&source=rm1&id=e9&reason=test&yes=true", "")
	c.billStories()
	c.check("POST /v1/events/check", strings.Join(story("prod"), "\n"))
	c.check("POST /v1/verify?expect=1:"+strings.Repeat("0", 64), "")
	askAll()
}
