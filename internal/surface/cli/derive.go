package cli

import (
	"cmp"
	"context"
	"io"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/admin"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// fromRow builds a verb's command, which fills in request, runs the verb and prints the result.
func (a *app) fromRow(row *engine.Row, about *engine.Command, request any) *cobra.Command {
	_, use := splitFamily(about.Usage)
	cmd := &cobra.Command{
		Use: use, GroupID: about.Group, Aliases: about.Aliases,
		Short: cmp.Or(about.Short, row.Summary), Long: about.Help, Example: about.Example,
		RunE: shows(a, func(ctx context.Context) (engine.Result, error) { return a.do(ctx, row, request) }),
	}
	if about.Items != nil {
		cmd.ValidArgsFunction = byPosition(a.ids(about.Items))
		if parseUsage(use).repeats {
			cmd.ValidArgsFunction = a.ids(about.Items)
		}
	}
	if row.Roles == nil {
		a.reads(cmd)
	} else if _, omitted := about.Flags["idempotency-key"]; !omitted {
		a.writes(cmd)
	}
	return a.bind(cmd, request, about.Flags)
}

// splitFamily parts "token revoke NAME" into "token" and "revoke NAME".
func splitFamily(usage string) (family, use string) {
	if first, rest, _ := strings.Cut(usage, " "); rest != "" && rest[0] >= 'a' && rest[0] <= 'z' {
		return first, rest
	}
	return "", usage
}

// refine returns a verb's command and its request, for a command that does more than translate.
func refine[Q any, R engine.Result](a *app, verb engine.Verb[Q, R]) (*cobra.Command, *Q) {
	request := new(Q)
	a.refined[verb.Row] = a.fromRow(verb.Row, verb.Command, request)
	return a.refined[verb.Row], request
}

// do runs a verb on the request that is pointed to. One without a route needs this clone's own copy of the board.
func (a *app) do(ctx context.Context, row *engine.Row, request any) (_ engine.Result, err error) {
	if row == admin.Upgrade.Row && a.env.Getenv("ACOP_URL") != "" {
		// An upgrade cannot be undone, and this clone's board need not be the server's.
		return nil, lease.Errorf(lease.CodeUsage,
			"upgrade runs in a clone, not through the server that ACOP_URL names").
			Hint("unset ACOP_URL, and run it in a clone of the board's repository")
	}
	var board engine.Service
	if row.Route == "" {
		board, err = a.gitBoard(ctx)
	} else {
		board, err = a.board(ctx)
	}
	if err != nil {
		return nil, err
	}
	result, err := board.Do(ctx, row, reflect.ValueOf(request).Elem().Interface())
	if ended, ok := result.(*verbs.ItemResult); ok && err == nil &&
		(row == verbs.Consume.Row || row == verbs.Cancel.Row) {
		trees := checkout.Clone{Board: board, Repo: a.repo(ctx)}
		ended.Warnings = append(ended.Warnings, trees.Tidy(ctx)...)
	}
	return result, err
}

// action is the body of a command.
type action = func(*cobra.Command, []string) error

// shows is a body that prints what work returns.
func shows[R engine.Result](a *app, work func(context.Context) (R, error)) action {
	return func(cmd *cobra.Command, _ []string) error {
		result, err := work(cmd.Context())
		if err != nil {
			return err
		}
		return a.show(cmd, result)
	}
}

// onBoard is like shows, for work on the board.
func onBoard[R engine.Result](a *app, work func(context.Context, engine.Service) (R, error)) action {
	return shows(a, func(ctx context.Context) (engine.Result, error) {
		board, err := a.board(ctx)
		if err != nil {
			return nil, err
		}
		return work(ctx, board)
	})
}

// format is one way to write a result. Without a function it is the usual one.
type format[R engine.Result] struct {
	name  string
	write func(R, io.Writer) error
}

// formatFlag adds --format, whose default is the first.
func formatFlag[R engine.Result](a *app, cmd *cobra.Command, formats ...format[R]) *string {
	var choices []string
	for _, f := range formats {
		choices = append(choices, f.name)
	}
	chosen := new(choices[0])
	a.enumFlag(cmd, chosen, "format", "the <FORMAT> (default "+*chosen+")", choices)
	writesText(a, cmd, func(result R) error {
		for _, f := range formats {
			if f.name == *chosen && f.write != nil {
				return f.write(result, a.env.Stdout)
			}
		}
		return a.render(cmd, result)
	})
	return chosen
}

// writesText gives a command its own output without --json.
func writesText[R engine.Result](a *app, cmd *cobra.Command, write func(R) error) {
	a.texts[cmd] = func(result engine.Result) error { return write(result.(R)) }
}
