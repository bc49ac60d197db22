package cli

import (
	"bufio"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acop/gitstore"
	"acop/internal/engine"
	"acop/internal/settings"
	"acop/internal/table"
	"acop/lease"
)

func (a *app) hookCommand() *cobra.Command {
	var refs []string
	var pin string
	cmd := &cobra.Command{
		Use:   "pre-receive",
		Short: "Refuse forgeries, rewinds and deletion on a remote that you host",
		Long: `Judge the ref updates on standard input, as git's pre-receive hook on the board's remote. Other refs
pass. On an open board it refuses what the protocol forbids, but cannot tell a borrowed name.`,
		Example: `  printf '#!/bin/sh\nexec acop hook pre-receive\n' > hooks/pre-receive && chmod +x hooks/pre-receive`,
	}
	cmd.Flags().StringArrayVar(&refs, "ref", []string{settings.DefaultRef, "refs/heads/acop-state"},
		"a `REF` that holds a board; repeatable")
	cmd.Flags().Var(nonEmpty(&pin), "trust", "take only the signed board that comes from `COMMIT`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if pin != "" && !lease.IsObjectID(pin) {
			return misuse(cmd, "--trust takes the full commit ID that is in %s", settings.FileName)
		}
		repo, err := a.needRepo(cmd.Context())
		if err != nil {
			return err
		}
		store := gitstore.Objects(repo)
		defer store.Close()
		updates := bufio.NewScanner(a.env.Stdin)
		for updates.Scan() {
			fields := strings.Fields(updates.Text())
			if len(fields) != 3 || !lease.IsObjectID(fields[0]) || !lease.IsObjectID(fields[1]) {
				return misuse(cmd, "each line of standard input must be: OLD NEW REF")
			}
			if slices.Contains(refs, fields[2]) {
				if err := table.Extensions.Trust(pin, a.stderr().Progress).Receive(cmd.Context(), store,
					commitOf(fields[0]), commitOf(fields[1])); err != nil {
					return err
				}
			}
		}
		if err := updates.Err(); err != nil {
			return err
		}
		return a.print(&engine.Reply{ProtocolVersion: lease.Version}, func() error { return nil })
	}
	return family("hook", "Run as a hook of a remote that you host, or of a coding agent", cmd.Example, cmd,
		a.agentHookCommand())
}

// commitOf reads git's zeros as no commit.
func commitOf(id string) gitstore.Hash {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return gitstore.Hash(id)
}
