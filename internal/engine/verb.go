package engine

import (
	"context"
	"reflect"

	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/text"
	"acop/lease"
)

// Row is all that the surfaces know about a verb.
type Row struct {
	// Name is the verb in a commit's trailer. Rows that write under one name have the same roles.
	Name    string
	Summary string
	// Route is a method and a path, in which {id} stands for the request's first field.
	// A verb without one runs only in a clone.
	Route string
	// Roles may use the verb, beside a lead. They are nil for a read.
	Roles []lease.Role
	// May is what the verb's commits may change. The invariants refuse anything else.
	May audit.Effects
	// Travel says whether another clone may decide a request.
	Travel Travel
	// Command is nil for a verb that only other commands use.
	Command *Command
	// Tool, if set, is the name of an MCP tool that takes the request as it is.
	Tool string

	// Request is a struct, and Result a pointer to one.
	Request, Result reflect.Type
	run             func(context.Context, *Board, any) (Result, error)
}

// Rights is what the invariants know about the verb.
func (r *Row) Rights() audit.Verb { return audit.Verb{Name: r.Name, Roles: r.Roles, May: r.May} }

// Table is some verbs, in the order in which they are shown.
type Table []*Row

// Verb is a row with its types.
type Verb[Q any, R Result] struct{ *Row }

// Define adds a verb to a table.
func Define[Q any, R Result](table *Table, run func(context.Context, *Board, Q) (R, error), row Row) Verb[Q, R] {
	row.Request, row.Result = reflect.TypeFor[Q](), reflect.TypeFor[R]()
	row.run = func(ctx context.Context, b *Board, request any) (Result, error) { return run(ctx, b, request.(Q)) }
	*table = append(*table, &row)
	return Verb[Q, R]{&row}
}

// Call runs the verb on a board.
func (v Verb[Q, R]) Call(ctx context.Context, board Service, request Q) (R, error) {
	result, err := board.Do(ctx, v.Row, request)
	typed, _ := result.(R)
	return typed, err
}

// Service is a board as one caller reaches it, through git or through a server.
type Service interface {
	// Do takes a value of the row's request type, and returns one of its result type.
	Do(ctx context.Context, verb *Row, request any) (Result, error)
}

// Guard sees each request of this process before its verb does. It refuses it, answers it, or returns two nils.
type Guard func(ctx context.Context, board Service, verb *Row, request any) (Result, error)

// Do runs a verb in this clone.
func (b *Board) Do(ctx context.Context, verb *Row, request any) (Result, error) {
	if verb.Roles != nil {
		ctx = unbounded(ctx) // What a write reads on its way must not be stale either.
	}
	request, warnings := b.masked(ctx, verb, request)
	// A request that is carried for another clone has passed the guard there.
	if guard := b.options.Guard; guard != nil && b.carrying == nil {
		if result, err := guard(ctx, b, verb, request); result != nil || err != nil {
			return result, err
		}
	}
	called := *b
	if called.call = nil; verb.Travel != Stays {
		called.call = &call{verb, request}
	}
	result, err := verb.run(ctx, &called, request)
	if err == nil {
		result.Header().Warnings = append(result.Header().Warnings, warnings...)
		b.suggestTipOnly(result)
	} else if lease.HasCode(err, lease.CodeSuperseded) {
		b.leadToCurrent(ctx, lease.AsError(err))
	}
	return result, err
}

// Override is a board on which call stands in for one verb.
func Override[Q any, R Result](board Service, verb Verb[Q, R], call func(context.Context, Q) (R, error)) Service {
	return overridden{
		board,
		verb.Row,
		func(ctx context.Context, request any) (Result, error) { return call(ctx, request.(Q)) },
	}
}

// Direct returns the board of this clone that a service stands for, or nil if it goes through a server.
func Direct(service Service) *Board {
	if o, ok := service.(overridden); ok {
		return Direct(o.Service)
	}
	b, _ := service.(*Board)
	return b
}

type overridden struct {
	Service
	verb *Row
	call func(context.Context, any) (Result, error)
}

func (o overridden) Do(ctx context.Context, verb *Row, request any) (Result, error) {
	if verb == o.verb {
		return o.call(ctx, request)
	}
	return o.Service.Do(ctx, verb, request)
}

// leadToCurrent makes the refusal of an old round name the current one. The verb is never applied to that in its place.
func (b *Board) leadToCurrent(ctx context.Context, refusal *lease.Error) {
	if refusal.Details.SupersededBy == "" {
		return
	}
	_, _ = ReadCachedIf(ctx, b, true, func(v *View) (*Reply, error) {
		current, _, err := board.Current(v.Peek, refusal.Details.SupersededBy)
		if err == nil {
			refusal.Details.CurrentRound, refusal.Details.Hint = current, "acop show "+text.ShellWord(current)
		}
		return &Reply{}, nil
	})
}

// Who may use a verb, beside a lead.
var (
	Workers   = []lease.Role{lease.RoleWorker}
	Producers = []lease.Role{lease.RoleProducer}
	Reviewers = []lease.Role{lease.RoleReviewer}
	Planners  = []lease.Role{lease.RoleProducer, lease.RoleReviewer}
	Everybody = []lease.Role{lease.RoleWorker, lease.RoleProducer, lease.RoleReviewer}
	LeadsOnly = []lease.Role{}
)
