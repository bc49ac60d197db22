package httpapi

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"acop/internal/service"
	"acop/lease"
)

type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Security   []map[string][]string           `json:"security"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]map[string]string  `json:"securitySchemes"`
	}
	operation struct {
		Summary    string             `json:"summary"`
		Parameters []parameter        `json:"parameters,omitempty"`
		Body       *content           `json:"requestBody,omitempty"`
		Responses  map[string]content `json:"responses"`
		// Security is empty, and not nil, where no token is needed.
		Security []struct{} `json:"security,omitzero"`
	}
	parameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required,omitempty"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	content struct {
		Description string                                   `json:"description"`
		Content     map[string]map[string]*jsonschema.Schema `json:"content,omitempty"`
	}
)

// openAPI describes the routes from the types that serve them.
var openAPI = sync.OnceValue(func() *document {
	d := &document{
		OpenAPI: "3.1.0", Info: map[string]string{"title": "acop", "version": lease.Version},
		Security: []map[string][]string{{"bearer": {}}}, Paths: map[string]map[string]operation{},
		Components: components{
			Schemas:         map[string]*jsonschema.Schema{},
			SecuritySchemes: map[string]map[string]string{"bearer": {"type": "http", "scheme": "bearer"}},
		},
	}
	for _, r := range routes() {
		d.add(r.method, r.path, d.describe(&r))
	}
	for _, r := range accessRoutes() {
		op := operation{
			Summary: r.summary, Responses: map[string]content{strconv.Itoa(r.status): {Description: "Success"}},
			Security: []struct{}{},
		}
		if r.method == http.MethodPost && r.path != "enroll" {
			op.Security = nil
		}
		d.add(r.method, r.path, op)
	}
	return d
})

// Endpoint is a route, as the manual lists it.
type Endpoint struct{ Method, Path, Summary string }

// Endpoints returns the routes of openapi.json, by path.
func Endpoints() []Endpoint {
	var all []Endpoint
	paths := openAPI().Paths
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, method := range slices.Sorted(maps.Keys(paths[path])) {
			all = append(all, Endpoint{strings.ToUpper(method), path, paths[path][method].Summary})
		}
	}
	return all
}

// accessRoutes are served beside the binding, and llms.txt explains them.
func accessRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "healthz", summary: "Whether the server runs", status: http.StatusOK},
		{method: http.MethodGet, path: "openapi.json", summary: "This document", status: http.StatusOK},
		{method: http.MethodGet, path: "llms.txt", summary: "How an agent joins and works", status: http.StatusOK},
		{
			method: http.MethodPost, path: "enroll", summary: "Ask for access, with agent_name in the body",
			status: http.StatusCreated,
		},
		{
			method: http.MethodGet, path: "enroll", summary: "Ask for access, with agent_name in the query",
			status: http.StatusCreated,
		},
		{method: http.MethodGet, path: "enroll/{id}", summary: "Poll a request for access", status: http.StatusOK},
		{method: http.MethodGet, path: "approve/{id}", summary: "See who asks for access", status: http.StatusOK},
		{
			method: http.MethodPost, path: "approve/{id}", summary: "Decide, with decision (approve or deny) and roles",
			status: http.StatusOK,
		},
		{method: http.MethodPost, path: "mcp", summary: "MCP over stateless Streamable HTTP", status: http.StatusOK},
	}
}

func (d *document) add(method, path string, op operation) {
	if strings.Contains(path, "{id}") {
		op.Parameters = append(op.Parameters, parameter{"id", "path", true, &jsonschema.Schema{Type: "string"}})
	}
	if d.Paths["/"+path] == nil {
		d.Paths["/"+path] = map[string]operation{}
	}
	d.Paths["/"+path][strings.ToLower(method)] = op
}

func (d *document) describe(r *route) operation {
	success := asJSON("Success", d.named(r.result.Elem()))
	op := operation{Summary: r.summary, Responses: map[string]content{
		strconv.Itoa(r.status): *success, "default": *asJSON("A refusal", d.named(reflect.TypeFor[service.Failure]())),
	}}
	if r.method == http.MethodPut {
		op.Responses["200"] = *success
	}
	request := schemaOf(r.request)
	if r.method == http.MethodGet {
		for _, name := range slices.Sorted(maps.Keys(request.Properties)) {
			if (name != "work_item_id" && name != "query_kind") || !strings.Contains(r.path, "{id}") {
				op.Parameters = append(op.Parameters, parameter{name, "query", false, request.Properties[name]})
			}
		}
		return op
	}
	if request.Properties == nil {
		request.Properties = map[string]*jsonschema.Schema{}
	}
	request.Properties["protocol_version"] = &jsonschema.Schema{Type: "string", Enum: []any{lease.Version}}
	request.Required, request.AdditionalProperties = []string{"protocol_version"}, nil
	op.Body = asJSON("The request", request)
	op.Parameters = []parameter{{"Idempotency-Key", "header", false, &jsonschema.Schema{Type: "string"}}}
	return op
}

func asJSON(description string, schema *jsonschema.Schema) *content {
	return &content{description, map[string]map[string]*jsonschema.Schema{"application/json": {"schema": schema}}}
}

func (d *document) named(t reflect.Type) *jsonschema.Schema {
	d.Components.Schemas[t.Name()] = schemaOf(t)
	return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
}

func schemaOf(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[[]byte](): {Type: "string", ContentEncoding: "base64"},
	}})
	if err != nil {
		panic(err) // The type cannot be JSON.
	}
	loosen(schema)
	return schema
}

// loosen lets later releases add keys without breaking a generated client.
func loosen(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		loosen(property)
	}
	loosen(schema.Items)
	loosen(schema.AdditionalProperties)
}
