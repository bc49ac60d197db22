package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"acop/internal/admin"
	"acop/internal/engine"
)

// inClone is like run, for a verb that needs this clone's own copy of the board.
func inClone[Q any, R engine.Result](a *app, call func(context.Context, engine.Service, Q) (R, error), request func([]string) (Q, error)) action {
	return func(cmd *cobra.Command, args []string) error {
		req, err := request(args)
		if err != nil {
			return err
		}
		board, err := a.gitBoard(cmd.Context())
		if err != nil {
			return err
		}
		result, err := call(cmd.Context(), board, req)
		if err != nil {
			return err
		}
		return a.show(cmd, result)
	}
}

// fromFlags is the request that flags alone have filled in.
func fromFlags[Q any](req *Q) func([]string) (Q, error) {
	return func([]string) (Q, error) { return *req, nil }
}

func (a *app) verifyCommand() *cobra.Command {
	var req admin.VerifyRequest
	cmd := a.reads(&cobra.Command{
		Use:   "verify",
		Short: "Check the board's history against the protocol",
		Long: `Check every commit: legal transitions, one holder, no overlap, evidence before completion, acceptance by
somebody else, and untouched notes. Exit status 11 lists what is wrong.`,
		Example: `  acop verify
  acop verify --since 3f9a2c71d0be`,
		RunE: inClone(a, admin.Verify.Call, fromFlags(&req)),
	})
	cmd.Flags().Var(nonEmpty(&req.Since), "since", "check only what came after `COMMIT`")
	return cmd
}

func (a *app) recoverCommand() *cobra.Command {
	var req admin.RecoverRequest
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "Restore a deleted, rewound or damaged board",
		Long: `Restore the board from this clone's copy, and put back files that a bad commit changed. Where two histories
have diverged, list what each choice would drop, and change nothing without --keep.`,
		Example: `  acop recover
  acop recover --keep remote`,
		RunE: inClone(a, admin.Recover.Call, fromFlags(&req)),
	}
	enumFlag(cmd, "keep", "the `SIDE` whose history stays", []string{"local", "remote"}, into(&req.Keep))
	return cmd
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check git, the remote, push permission, identity and clock",
		Long:    "Check the set-up, and give the fix for each fault. It writes nothing, and exits as the first failed check would.",
		Example: `  acop doctor`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result := admin.Doctor(cmd.Context(), a.options())
			failure := result.Failure()
			if a.json && failure != nil {
				return failure
			}
			return cmp.Or(a.show(cmd, result), failure)
		},
	}
}
