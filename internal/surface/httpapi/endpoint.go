package httpapi

import (
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/gorilla/schema"

	"acop/internal/engine"
	"acop/internal/strict"
	"acop/lease"
	"acop/verbs"
)

// route is one operation, as the server and the OpenAPI document see it.
type route struct {
	method, path, summary string
	status                int
	request, result       reflect.Type
	serve                 func(*call) (status int, result engine.Result, err error)
}

// routeOf carries a verb's request as it is: in the query of a GET, and otherwise in the body.
func routeOf(verb *engine.Row) route {
	method, path, _ := strings.Cut(verb.Route, " ")
	return route{
		method, path, verb.Summary, http.StatusOK, verb.Request, verb.Result,
		func(c *call) (int, engine.Result, error) {
			req, decode := reflect.New(verb.Request), c.decodeRequest
			if method == http.MethodGet {
				decode = c.decodeQuery
			}
			if err := decode(req.Interface()); err != nil {
				return 0, nil, err
			}
			if strings.Contains(path, "{id}") {
				firstField(req.Elem()).SetString(c.PathValue("id"))
			}
			// The worker's checkout is on another machine, so silence about code does not show that there is none.
			if done, ok := req.Interface().(*verbs.CompleteRequest); ok && done.ChangeUnknown == nil {
				done.ChangeUnknown = new(true)
			}
			result, err := c.board.Do(c.Context(), verb, req.Elem().Interface())
			return http.StatusOK, result, err
		},
	}
}

func firstField(request reflect.Value) reflect.Value {
	for request.Kind() == reflect.Struct {
		request = request.Field(0)
	}
	return request
}

var queryDecoder = sync.OnceValue(func() *schema.Decoder {
	decoder := schema.NewDecoder()
	decoder.SetAliasTag("json")
	return decoder
})

func limitOf(request any) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(request)).FieldByName("Limit")
}

func (c *call) decodeQuery(into any) error {
	if limit := limitOf(into); limit.IsValid() && !c.URL.Query().Has("limit") {
		limit.SetInt(verbs.DefaultLimit)
	}
	if err := queryDecoder().Decode(into, c.URL.Query()); err != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "the query: %v", err).
			Hint("GET openapi.json lists each route's parameters")
	}
	return nil
}

// decodeRequest leaves it to the verb to miss a field, as it would on the command line.
func (c *call) decodeRequest(into any) error {
	// These keys may stand beside any request's own, and hide those of the same name.
	body := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Version", Type: reflect.TypeFor[string](), Tag: `json:"protocol_version"`},
		{Name: "Worker", Type: reflect.TypeFor[string](), Tag: `json:"worker_agent_uid"`},
		{Name: "Acceptor", Type: reflect.TypeFor[string](), Tag: `json:"accepting_agent_uid"`},
		{Name: "Request", Type: reflect.TypeOf(into), Tag: `json:",embed"`},
	})).Elem()
	body.FieldByName("Request").Set(reflect.ValueOf(into))
	data := c.body
	c.body, c.members = nil, nil // An import is large, and the verb may take long.
	if err := strict.Partial(data, body.Addr().Interface()); err != nil {
		return lease.AsError(err).Hint("GET openapi.json describes each body")
	}
	if err := c.checkSelf("worker_agent_uid", body.FieldByName("Worker").String()); err != nil {
		return err
	}
	return c.checkSelf("accepting_agent_uid", body.FieldByName("Acceptor").String())
}
