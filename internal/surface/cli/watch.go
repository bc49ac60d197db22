package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/transcript"
	"acop/internal/transcript/watch"
)

func (a *app) watchCommand() *cobra.Command {
	var given struct {
		ID string `arg:"ID"`
	}
	cmd := a.bind(&cobra.Command{
		Use:   "watch ID",
		Short: "Follow what an item's agents do, or print what they did",
		Long: `Print an item's transcript, and follow it through reviews and later rounds until nothing runs the item.
A transcript stays in the clone that ran the item; anywhere else this follows the latest activity.
With --json it prints one object at the end, which has the events.`,
		Example: `  acop watch api
  acop watch api --json`,
		ValidArgsFunction: byPosition(a.ids(engine.AnyItem)),
	}, &given, nil)
	cmd.RunE = onBoard(a, func(ctx context.Context, board engine.Service) (_ *watch.Result, err error) {
		events, out := []transcript.Event{}, a.stdout()
		w := watch.Watch{Board: board, Patience: service.Patience{Now: time.Now, Sleep: service.Sleep}}
		w.Show = func(more []transcript.Event) error {
			if a.json {
				events = append(events, more...)
				return nil
			}
			return out.Report(watch.Lines(more))
		}
		if repo := a.repo(ctx); repo != nil {
			if w.Store, err = transcript.Of(ctx, repo); err != nil {
				return nil, err
			}
		}
		result, err := w.Run(ctx, given.ID)
		if err == nil {
			result.Events = events
		}
		return result, err
	})
	return cmd
}
