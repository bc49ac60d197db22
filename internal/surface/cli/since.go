package cli

import (
	"time"

	"github.com/spf13/cobra"

	"acop/internal/text"
	"acop/verbs"
)

func (a *app) refineLog() {
	cmd, req := refine(a, verbs.Log)
	sinceInLocalZone(cmd, &req.Since)
}

// sinceInLocalZone gives a --since that is a time the user's zone, which a server does not know.
// A duration is left to the board's clock, and a bad value to the board's refusal.
func sinceInLocalZone(cmd *cobra.Command, since *string) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := text.ParseDuration(*since); err != nil {
			if then, err := text.ParseSince(*since, time.Now()); err == nil {
				*since = then.UTC().Format(time.RFC3339Nano)
			}
		}
		return run(cmd, args)
	}
}
