package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acop/internal/engine"
)

type (
	// verb has the shape of a method expression such as engine.Claim.Call.
	verb[Q any, R engine.Result] = func(context.Context, engine.Service, Q) (R, error)
)

// run makes a command's body from a verb and a function that builds its request.
func run[Q any, R engine.Result](a *app, call verb[Q, R], request func(args []string) (Q, error)) action {
	return runWithText(a, call, request, func(cmd *cobra.Command, result R) error { return a.render(cmd, result) })
}

// runWithText is like run, for a command that has its own output without --json.
func runWithText[Q any, R engine.Result](a *app, call verb[Q, R], request func(args []string) (Q, error), text func(*cobra.Command, R) error) action {
	return func(cmd *cobra.Command, args []string) error {
		req, err := request(args)
		if err != nil {
			return err
		}
		board, err := a.board(cmd.Context())
		if err != nil {
			return err
		}
		result, err := call(cmd.Context(), board, req)
		if err != nil {
			return err
		}
		return a.print(result, func() error { return text(cmd, result) })
	}
}

// withID is the request that flags have filled in, with the first argument, if any, in its field id.
func withID[Q any](req *Q, id *string) func([]string) (Q, error) {
	return func(args []string) (Q, error) {
		*id = optional(args, 0)
		return *req, nil
	}
}
