package git

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach hides the console from git, so that ssh has nothing to prompt on.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// KillGroup does nothing here.
func KillGroup(*exec.Cmd) {}

// StopsWholeConnection is false: a cancelled git may leave a child that goes on to push.
const StopsWholeConnection = false
