package git

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// Capture runs cmd, and returns once all that git itself wrote has been copied.
// exec's own copying stops at a deadline, which a suspended process may sleep
// through. What a push did is read from its output, so none may be lost.
func Capture(cmd *exec.Cmd, stdout, stderr io.Writer) error {
	outPipe, finishOut, err := copyTo(stdout)
	if err != nil {
		return err
	}
	defer finishOut()
	errPipe, finishErr, err := copyTo(stderr)
	if err != nil {
		return err
	}
	defer finishErr()
	cmd.Stdout, cmd.Stderr = outPipe, errPipe
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

func copyTo(to io.Writer) (pipe *os.File, finish func(), err error) {
	from, pipe, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(to, from)
		// If the reader has gone, git must not wait on a full pipe.
		_ = from.Close()
		close(copied)
	}()
	return pipe, func() {
		_ = pipe.Close()
		// A background ssh master may hold the pipe open long after git has gone.
		// A suspension uses up only one of these waits.
		for range 20 {
			select {
			case <-copied:
			case <-time.After(10 * time.Millisecond):
			}
		}
		_ = from.Close()
		<-copied
	}, nil
}
