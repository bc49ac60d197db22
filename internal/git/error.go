package git

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"acop/internal/secret"
)

// Error is a git process that failed, was killed or could not start. Its message holds no credentials.
type Error struct {
	// Command is the subcommand, such as "fetch".
	Command string
	// Stderr is as git wrote it, so it may hold credentials.
	Stderr string
	cause  error
}

func (e *Error) Error() string {
	said := Complaint(e.Stderr)
	if said == "" {
		return fmt.Sprintf("git %s: %v", e.Command, e.cause)
	}
	return fmt.Sprintf("git %s: %s (%v)", e.Command, said, e.cause)
}

func (e *Error) Unwrap() error { return e.cause }

// SetupError says that there is no repository, that git is missing or too old, or that a setting cannot be used.
type SetupError struct {
	NoRepository bool
	Message      string
	// Fix, if set, is what a person can do about this failure in particular.
	Fix string
}

func (e *SetupError) Error() string { return e.Message }

func noRepository(format string, args ...any) *SetupError {
	return &SetupError{NoRepository: true, Message: fmt.Sprintf(format, args...)}
}

func unsupported(format string, args ...any) *SetupError {
	return &SetupError{Message: fmt.Sprintf(format, args...)}
}

// The statuses with which git ends.
const (
	// exitNo is how most plumbing answers a question with no.
	exitNo    = 1
	exitFatal = 128
	exitUsage = 129
)

// exitStatus is 0 without an error, and -1 if git did not exit by itself.
func exitStatus(err error) int {
	if err == nil {
		return 0
	}
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		return exit.ExitCode()
	}
	return -1
}

// Aborted reports whether git gave no answer at all, because it was killed, was cancelled or could not start.
// A caller that can do without a step, such as a fetch that the remote refuses, must still stop for this.
func Aborted(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && exitStatus(failure) < 0
}

// OutputLines splits standard error into lines, without the mark of those that the remote wrote.
func OutputLines(output string) []string {
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\r' || r == '\n' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "remote:"))
	}
	return lines
}

// Complaint reduces git's standard error to what a person needs, without secrets.
func Complaint(stderr string) string {
	var kept []string
	for _, line := range OutputLines(stderr) {
		noise := line == "" || IsProgress(line) || strings.Contains(line, "trace: ")
		for _, prefix := range []string{
			"hint:", "Total ", "Delta compression", "error: failed to push some refs",
			"Please make sure", "and the repository exists",
		} {
			noise = noise || strings.HasPrefix(line, prefix)
		}
		line = strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: ")
		if !noise && !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return secret.Redact(strings.Join(kept[:min(len(kept), 8)], "; "))
}

// IsProgress reports whether a line of standard error only says how far a transfer is.
func IsProgress(line string) bool {
	return strings.Contains(line, "% (") || strings.Contains(line, "Enumerating objects") ||
		strings.HasSuffix(line, ", done.")
}
