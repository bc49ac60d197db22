package gitstore

import (
	"io/fs"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach hides the console from git, so that ssh has nothing to prompt on.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

func killGroup(*exec.Cmd) {}

// The user's temporary directory is already private.
func isPrivate(fs.FileInfo) bool { return true }

// A cancelled git may leave a child that goes on to push.
const stopsWholeConnection = false
