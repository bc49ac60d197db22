package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"sync"

	"github.com/gorilla/schema"

	"acop/internal/service"
	"acop/lease"
	"acop/verbs"
)

// route is one operation, as the server and the OpenAPI document see it.
type route struct {
	method, path, summary string
	status                int
	request, result       reflect.Type
	serve                 func(*call) (status int, result verbs.Result, err error)
}

// endpoint is a route that carries a verb's request as it is: in the query of a
// GET, and otherwise in the body. The client is built on the same table.
type endpoint[Q any, R verbs.Result] struct {
	method, path, summary string
	verb                  func(service.Board, context.Context, Q) (R, error)
	// id is the field that {id} in the path stands for.
	id func(*Q) *string
}

func get[Q any, R verbs.Result](path, summary string, verb func(service.Board, context.Context, Q) (R, error), id func(*Q) *string) endpoint[Q, R] {
	return endpoint[Q, R]{http.MethodGet, path, summary, verb, id}
}

func write[Q any, R verbs.Result](path, summary string, verb func(service.Board, context.Context, Q) (R, error), id func(*Q) *string) endpoint[Q, R] {
	return endpoint[Q, R]{http.MethodPost, path, summary, verb, id}
}

func (e endpoint[Q, R]) route() route {
	return route{e.method, e.path, e.summary, http.StatusOK, reflect.TypeFor[Q](), reflect.TypeFor[R](), e.serve}
}

func (e endpoint[Q, R]) serve(c *call) (int, verbs.Result, error) {
	var req Q
	decode := c.decodeRequest
	if e.method == http.MethodGet {
		decode = c.decodeQuery
	}
	if err := decode(&req); err != nil {
		return 0, nil, err
	}
	if e.id != nil {
		*e.id(&req) = c.PathValue("id")
	}
	result, err := e.verb(c.board, c.Context(), req)
	return http.StatusOK, result, err
}

var queryDecoder = sync.OnceValue(func() *schema.Decoder {
	decoder := schema.NewDecoder()
	decoder.SetAliasTag("json")
	return decoder
})

func limitOf(request any) reflect.Value { return reflect.ValueOf(request).Elem().FieldByName("Limit") }

func (c *call) decodeQuery(into any) error {
	if limit := limitOf(into); limit.IsValid() && !c.URL.Query().Has("limit") {
		limit.SetInt(verbs.DefaultLimit)
	}
	if err := queryDecoder().Decode(into, c.URL.Query()); err != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "the query: %v", err).Hint("GET openapi.json lists each route's parameters")
	}
	return nil
}

// decodeRequest leaves it to the verb to miss a field, as it would on the command line.
func (c *call) decodeRequest(into any) error {
	for _, field := range []string{"worker_agent_uid", "accepting_agent_uid"} {
		var named string
		if raw := c.members[field]; raw != nil && json.Unmarshal(raw, &named) != nil {
			return lease.Invalid(field, "must be a string")
		}
		if err := c.checkSelf(field, named); err != nil {
			return err
		}
		delete(c.members, field)
	}
	// A draft is the one request with a version of its own, and may leave it out.
	delete(c.members, "protocol_version")
	rest, err := json.Marshal(c.members)
	if err != nil {
		return err
	}
	c.body, c.members = nil, nil // An import is large, and the verb may take long.
	decoder := json.NewDecoder(bytes.NewReader(rest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "the request body: %v", err).Hint("GET openapi.json describes each body")
	}
	return nil
}
