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
	ending := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup, a closed terminal ends nothing.
		ending = append(ending, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), ending...)
	defer stop()
	// The first signal lets a write find out how it ended; a second one kills.
	context.AfterFunc(ctx, stop)
	return cli.Main(ctx, env)
}
