package process

import (
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Forwarded lists the signals that a command in a [Group] should get in acop's place.
func Forwarded() []os.Signal { return []os.Signal{os.Interrupt} }

// Group is a job object, whose processes the system ends when acop does.
type Group struct{ job windows.Handle }

// Start runs cmd in a new group. The time limit is ignored, as by Limit.
func Start(cmd *exec.Cmd, _ time.Duration) (*Group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &Group{job}
	if err := g.start(cmd); err != nil {
		sweep(cmd)
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Group) start(cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var assigned error
	if err := cmd.Process.WithHandle(func(handle uintptr) {
		assigned = windows.AssignProcessToJobObject(g.job, windows.Handle(handle))
	}); err != nil {
		return err
	}
	return assigned
}

// Limit does nothing: a job has no limit on elapsed time, so only a running acop enforces one.
func (*Group) Limit(time.Duration) {}

// Unlimit does nothing, like Limit.
func (*Group) Unlimit() {}

// Signal ends the job, except for an interrupt, which the console has delivered already.
func (g *Group) Signal(s os.Signal) {
	if s != os.Interrupt {
		_ = windows.TerminateJobObject(g.job, 1)
	}
}

// Close kills what is left of the job.
func (g *Group) Close() { _ = windows.CloseHandle(g.job) }
