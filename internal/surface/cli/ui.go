package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os/exec"
	"runtime"
	"strconv"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/surface/server"
	"acop/lease"
)

func (a *app) uiCommand() *cobra.Command {
	var given struct {
		Port   int  `flag:"port" help:"listen on this <PORT> of 127.0.0.1, and not on a free one"`
		NoOpen bool `flag:"no-open" help:"print the link, and start no browser"`
	}
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the board in a browser, as yourself",
		Long: `Show the board's pages to the person at this clone, under their own name and key. It needs no token,
and listens on this machine only. The link that it prints lets one browser in, within ten minutes.
It stops on Ctrl-C.`,
		Example: `  acop ui
  acop ui --no-open --port 7411`,
	}
	a.bind(cmd, &given, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(given.Port)))
		if err != nil {
			return lease.Errorf(lease.CodeUsage, "%v", err).Hint("leave --port out, and a free one is chosen")
		}
		defer listener.Close()
		board, err := a.gitBoard(ctx)
		if err != nil {
			return err
		}
		log := slog.New(slog.NewTextHandler(a.env.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
		options := server.Options{Now: a.env.Now, Log: log, Patience: engine.NewPatience(engine.DefaultPatience)}
		defer options.Patience.Close()
		handler, entrance, err := server.LocalHandler(ctx, board, options)
		if err != nil {
			return err
		}
		link := "http://" + listener.Addr().String() + "/" + entrance
		if err := a.print(&servingResult{engine.Reply{ProtocolVersion: lease.Version}, link}, func() error {
			_, err := fmt.Fprintf(a.env.Stdout, "The board is at %s\nThe link works once. Ctrl-C stops the pages.\n",
				link)
			return err
		}); err != nil {
			return err
		}
		if !given.NoOpen {
			if err := a.openBrowser(ctx, link); err != nil {
				_, _ = fmt.Fprintf(a.env.Stderr,
					"No browser was started: %v. Open the link yourself, or set BROWSER.\n", err)
			}
		}
		return server.Serve(ctx, listener, handler, cmp.Or(a.timeout, engine.DefaultTimeout), log)
	}
	return cmd
}

// openBrowser does not wait for the browser, which may outlive this process.
func (a *app) openBrowser(ctx context.Context, link string) error {
	command := []string{"xdg-open", link}
	switch chosen := a.env.Getenv("BROWSER"); {
	case chosen != "":
		command[0] = chosen
	case runtime.GOOS == "darwin":
		command[0] = "open"
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler", link}
	case a.env.Getenv("DISPLAY") == "" && a.env.Getenv("WAYLAND_DISPLAY") == "":
		// xdg-open would fall back on a text browser, and that would use up the link.
		return errors.New("there is no display")
	}
	browser := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	if err := browser.Start(); err != nil {
		return err
	}
	go func() { _ = browser.Wait() }()
	return nil
}
