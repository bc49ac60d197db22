//go:build unix

package git

import (
	"os/exec"
	"syscall"
	"time"
)

// detach gives git a session of its own: ssh then finds no terminal to prompt
// on, and a timeout stops every process of the connection.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		// git removes its lock files on SIGTERM.
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
}

// KillGroup makes sure that nothing of a cancelled command goes on to push.
func KillGroup(cmd *exec.Cmd) {
	if cmd.Process == nil {
		return
	}
	// git's children get a moment to remove their lock files.
	for i := 0; i < 10 && syscall.Kill(-cmd.Process.Pid, 0) == nil; i++ {
		time.Sleep(10 * time.Millisecond)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
}

// StopsWholeConnection says that a cancelled git leaves no child behind.
const StopsWholeConnection = true
