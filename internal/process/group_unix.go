//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// A [Group]'s watchdog cannot serve here: a command without a terminal needs a session of its own, and nobody can
// join that from outside. So this script leaves a watchdog in the session, and then becomes the command. The watchdog
// kills the group when descriptor 3 closes. It is orphaned at once, so that the command cannot wait for it.
const tie = `(
	trap '' INT TERM HUP QUIT USR1 USR2
	{ read -r line <&3; kill -9 0; } >/dev/null 2>&1 &
) || exit
exec "$@" 3<&-`

// runTied runs a command of sh in a session that cannot outlive the call, or acop.
func runTied(cmd *exec.Cmd) error {
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = held.Close() }()
	cmd.Args = append([]string{"sh", "-c", tie, "sh"}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	_ = watched.Close()
	if err != nil {
		return err
	}
	defer sweep(cmd)
	return cmd.Wait()
}

// sweep kills whatever is left of the command's process group.
func sweep(cmd *exec.Cmd) {
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
}
