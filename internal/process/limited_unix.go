//go:build unix

package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The watchdog leads the command's process group. It kills the group when its
// input closes, as it does however acop dies, or when the last time limit that
// it read runs out, as it does if acop is stopped.
const watchdog = `trap '' INT TERM HUP QUIT USR1 USR2 TSTP TTIN TTOU
echo
while read -r seconds; do
	[ -z "$timer" ] || kill -9 "$timer"
	timer=
	[ "$seconds" = none ] || { (sleep "$seconds" && kill -9 0) & timer=$!; }
done
kill -9 0`

// Forwarded lists the signals that a command in a [Group] should get in acop's place.
func Forwarded() []os.Signal {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
	if signal.Ignored(syscall.SIGHUP) {
		return signals // Listening for it would undo nohup.
	}
	return append(signals, syscall.SIGHUP)
}

// Group is a process group that cannot outlive acop or its time limit.
type Group struct {
	watchdog *exec.Cmd
	limits   io.WriteCloser
	terminal *os.File
}

// Start runs cmd in a new group, with a first time limit. If cmd reads the terminal
// that acop is in the foreground of, it takes that over.
func Start(cmd *exec.Cmd, limit time.Duration) (*Group, error) {
	end := time.Now().Add(limit)
	g := &Group{watchdog: exec.Command("/bin/sh", "-c", watchdog)}
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	g.watchdog.Env = []string{"PATH=" + os.Getenv("PATH") + ":/bin:/usr/bin"}
	ready, err := g.watchdog.StdoutPipe()
	if err == nil {
		g.limits, err = g.watchdog.StdinPipe()
	}
	if err == nil {
		err = g.watchdog.Start()
	}
	if err != nil {
		return nil, err
	}
	_, _ = ready.Read(make([]byte, 1))
	g.Limit(time.Until(end))

	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
	if file, ok := cmd.Stdin.(*os.File); ok {
		foreground, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
		if own, _ := unix.Getpgid(0); err == nil && foreground == own {
			// The command inherits this: suspended, it would hold the terminal and the lease for ever.
			signal.Ignore(syscall.SIGTTOU, syscall.SIGTSTP)
			g.terminal, cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = file, true, int(file.Fd())
		}
	}
	if err := cmd.Start(); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Limit has the group killed after d, in place of any earlier limit.
func (g *Group) Limit(d time.Duration) { fmt.Fprintf(g.limits, "%.2f\n", max(d, 0).Seconds()) }

// Unlimit lifts the time limit.
func (g *Group) Unlimit() { fmt.Fprintln(g.limits, "none") }

// Signal sends a signal to the whole group.
func (g *Group) Signal(s os.Signal) {
	if number, ok := s.(syscall.Signal); ok {
		_ = syscall.Kill(-g.watchdog.Process.Pid, number)
	}
}

// Close kills what is left of the group, and takes the terminal back.
func (g *Group) Close() {
	g.Signal(os.Kill)
	_ = g.watchdog.Wait()
	if own, _ := unix.Getpgid(0); g.terminal != nil {
		_ = unix.IoctlSetPointerInt(int(g.terminal.Fd()), unix.TIOCSPGRP, own)
	}
}
