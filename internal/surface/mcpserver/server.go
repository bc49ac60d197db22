// Package mcpserver serves the verbs as MCP tools. It only translates.
package mcpserver

import (
	"context"
	"io"
	"reflect"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acop/internal/authority"
	"acop/internal/engine"
	"acop/internal/rescue"
	"acop/internal/service"
	"acop/internal/strict"
	"acop/internal/table"
	"acop/internal/text"
	"acop/lease"
)

const instructions = `If acop started you, follow its prompt or brief alone. Otherwise:
Claim a work item before you edit, and edit only its owned paths.
Renew before half the lease is gone. Commit, then complete; somebody else accepts.
After lease_expired, claim_revoked or claim_released, stop working on the item.`

// Open returns the board for one call. An empty agent means the caller's own name.
type Open func(ctx context.Context, agent, idempotencyKey string) (engine.Service, error)

// New returns a server whose tools act on the boards that open gives.
func New(version string, open Open) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "acop", Version: version},
		&mcp.ServerOptions{Instructions: instructions})
	t := toolbox{server, open}
	addWorkTools(t)
	addPlanTools(t)
	addReadTools(t)
	addExtensionTools(t)
	for _, row := range table.Verbs {
		if row.Tool != "" {
			addRow(t, row)
		}
	}
	return server
}

// ServeStdio serves one client. Unless pinned names the agent, the client may: a
// name that it gives holds until it gives another, as the reference tools expect.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer, version, pinned string, open Open) error {
	var mu sync.Mutex
	var connection authority.Connection
	current := pinned
	server := New(version, func(ctx context.Context, agent, key string) (engine.Service, error) {
		mu.Lock()
		defer mu.Unlock()
		if agent != "" && pinned != "" && agent != pinned {
			return nil, lease.Errorf(lease.CodeForbidden, "this server acts as %s, not as %s", pinned, agent).
				Hint("leave the agent's name out")
		}
		if agent != "" {
			if err := lease.CheckAgent(agent); err != nil {
				return nil, err
			}
			current = agent
		}
		board, err := open(ctx, current, key)
		return connection.Board(board, current), err
	})
	if err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}); ctx.Err() == nil {
		return err
	}
	return nil
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

type toolbox struct {
	server *mcp.Server
	open   Open
}

// arguments are a tool's input, and say who calls under which key.
type arguments interface{ caller() (agent, key string) }

// writing is what every tool that writes takes. The reference server needs a scope; a board is one.
type writing struct {
	Scope string `json:"coordination_scope_id,omitempty" jsonschema:"ignored"`
	Key   string `json:"idempotency_key,omitempty"`
}

func (w writing) caller() (agent, key string) { return "", w.Key }

type reading struct{}

func (reading) caller() (agent, key string) { return "", "" }

// add serves a tool that has arguments of its own, as the reference server spells them.
// The verbs are those that it may call.
func add[A arguments](
	t toolbox, name, description string, call func(context.Context, engine.Service, A) (engine.Result, error),
	verbs ...*engine.Row,
) {
	t.serve(name, description, reflect.TypeFor[A](), verbs,
		func(ctx context.Context, decoded reflect.Value) (engine.Result, error) {
			args := decoded.Interface().(A)
			agent, key := args.caller()
			board, err := t.open(ctx, agent, key)
			if err != nil {
				return nil, err
			}
			return call(ctx, board, args)
		})
}

// serve decodes arguments itself, so that bad ones are refused with an ACOP code like anything else.
func (t toolbox) serve(
	name, description string, input reflect.Type, verbs []*engine.Row,
	call func(context.Context, reflect.Value) (engine.Result, error),
) {
	schema, err := jsonschema.ForType(input, nil)
	if err != nil {
		panic(err) // The arguments' type is wrong.
	}
	for _, property := range schema.Properties {
		// Some clients refuse a list of types, and nobody needs to send null.
		if len(property.Types) == 2 {
			property.Type, property.Types = property.Types[1], nil
		}
		if property.Type == "" || (property.Items != nil && property.Items.Type == "integer") { // A json.RawMessage.
			*property = jsonschema.Schema{Type: "object", Description: property.Description}
		}
	}
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: schema, Annotations: annotate(verbs)}
	typeOf := func(name string) string {
		if property := schema.Properties[name]; property != nil {
			return property.Type
		}
		return ""
	}
	t.server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		defer reportProgress(ctx, req, ticker.C)()
		var result engine.Result
		// The SDK runs a tool in a goroutine of its own, where a panic would end the process.
		err := rescue.Run(ctx, func() (err error) {
			args := reflect.New(input)
			if raw := req.Params.Arguments; len(raw) > 0 {
				if err := strict.JSON(unquote(raw, typeOf), args.Interface()); err != nil {
					return err
				}
			}
			asked := time.Now()
			result, err = call(withCall(ctx, req, args.Elem()), args.Elem())
			if err == nil {
				adviseRenewal(result, asked)
			}
			return err
		})
		return reply(result, err)
	})
}

func reply(result engine.Result, refusal error) (*mcp.CallToolResult, error) {
	var body any = result
	if refusal != nil {
		body = service.Failed(refusal)
	}
	encoded, err := text.JSON(body)
	return &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: string(encoded)}}, StructuredContent: body,
		IsError: refusal != nil,
	}, err
}
