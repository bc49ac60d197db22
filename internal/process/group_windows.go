package process

import (
	"os/exec"
	"strconv"
)

// runTied runs the command in a job, which the system ends when acop does.
func runTied(cmd *exec.Cmd) error {
	group, err := Start(cmd, 0)
	if err != nil {
		return err
	}
	defer group.Close()
	return cmd.Wait()
}

// sweep kills the command and its descendants, if it is still running.
func sweep(cmd *exec.Cmd) {
	if cmd.Process != nil && cmd.ProcessState == nil {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}
