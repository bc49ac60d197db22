// Command acop coordinates coding agents through a git remote.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"acop/internal/surface/cli"
)

func main() { os.Exit(run(cli.SystemEnv())) }

func run(env cli.Env) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal lets a write find out how it ended; a second one kills.
	context.AfterFunc(ctx, stop)
	return cli.Main(ctx, env)
}
