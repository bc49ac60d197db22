package httpapi

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"reflect"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/strict"
	"acop/lease"
	"acop/verbs"
)

// call is a request from a known agent, in a protocol version that we speak.
type call struct {
	*http.Request
	// board acts for the caller, under the request's idempotency key.
	board       *engine.Board
	replyHeader http.Header
	body        []byte
	members     map[string]json.RawMessage
}

// answer serves one request. It reads no body until it knows the caller.
func (route *route) answer(
	w http.ResponseWriter, r *http.Request, board *engine.Board, imports importTurn,
) (int, engine.Result, error) {
	caller, roles, err := Authenticate(r, board)
	if err != nil {
		return 0, nil, err
	}
	caller.IdempotencyKey = r.Header.Get("Idempotency-Key")
	c := &call{Request: r, replyHeader: w.Header(), board: board.As(caller)}
	named, _ := url.PathUnescape(r.Header.Get(agentHeader))
	if err := c.checkSelf("the agent", named); err != nil {
		return 0, nil, err
	}
	switch {
	case largeBodies[route.request] != nil:
		// Only somebody who may use the verb gets to send that much.
		if err := largeBodies[route.request].Rights().Authorize(caller.Agent, roles); err != nil {
			return 0, nil, err
		}
		limit := int64(lease.MaxImportBytes)
		if route.request == publish.Upload.Request {
			limit = publish.MaxBundleBytes/3*4 + lease.MaxRecordBytes // A bundle grows by a third in JSON.
		}
		if err := checkBodySize(r.ContentLength, limit); err != nil {
			return 0, nil, err
		}
		var endTurn func()
		endTurn, err = imports.take(w, r)
		if err != nil {
			return 0, nil, err
		}
		defer endTurn()
		err = c.readBody(limit)
		if err == nil {
			err = checkImportSize(c.body)
		}
	case route.method == http.MethodGet:
		return route.serve(c)
	default:
		err = c.readBody(lease.MaxRecordBytes)
	}
	if err == nil {
		err = c.checkVersion()
	}
	if err != nil {
		return 0, nil, err
	}
	return route.serve(c)
}

// largeBodies are the verbs whose requests may be larger than a record. A completion lists every changed file.
var largeBodies = map[reflect.Type]*engine.Row{
	publish.Upload.Request: verbs.Complete.Row,
	verbs.Import.Request:   verbs.Import.Row,
	verbs.Complete.Request: verbs.Complete.Row,
}

func checkBodySize(size, limit int64) error {
	if size > limit {
		return lease.Errorf(lease.CodeLimit, "a request body takes at most %d MiB", limit>>20)
	}
	return nil
}

func (c *call) readBody(limit int64) (err error) {
	c.body, err = io.ReadAll(io.LimitReader(c.Body, limit+1))
	if err != nil {
		return lease.Errorf(lease.CodeUsage, "reading the request: %v", err)
	}
	return checkBodySize(int64(len(c.body)), limit)
}

// checkVersion looks at nothing else, since another version may have other fields.
func (c *call) checkVersion() error {
	if err := c.decode(&c.members); err != nil {
		return lease.AsError(err).Hint("send one JSON object as the request body")
	}
	var version string
	if raw := c.members["protocol_version"]; raw != nil && json.Unmarshal(raw, &version) != nil {
		return lease.Invalid("protocol_version", "must be a string")
	}
	return lease.CheckVersion(version)
}

func (c *call) decode(into any) error { return strict.JSON(c.body, into) }

// decodeEither reads a record that may sit under key, or at the top of the body.
func (c *call) decodeEither(key string, nested, flat any) error {
	if c.members[key] != nil {
		return c.decode(nested)
	}
	return c.decode(flat)
}

// checkSelf refuses a body that speaks for anybody but the caller.
func (c *call) checkSelf(field, named string) error {
	if named == "" || named == c.board.Agent() {
		return nil
	}
	err := lease.Errorf(lease.CodeForbidden, "%s is %s, but the caller is %s", field, named, c.board.Agent())
	err.Details.Field = field
	return err.Hint("name yourself, or leave %s out", field)
}
