package gitstore

import (
	"errors"
	"fmt"

	"acop/internal/git"
)

// Kind says what went wrong. After any kind but Unknown, nothing was written
// and no other process will write it later.
type Kind int

// The kinds of failure.
const (
	// Local is a fault of this machine, such as a full disk.
	Local Kind = iota
	NoRepository
	// Unsupported means that git is missing or too old, or that a setting cannot be used.
	Unsupported
	Unreachable
	TimedOut
	// Busy means that other writers kept winning until time ran out.
	Busy
	BadCredentials
	// Refused means that the owner will not let this user fetch or push.
	Refused
	// Rewound means that the owner's ref no longer leads to the last commit seen.
	Rewound
	Damaged
	// Unknown means that the owner may have accepted the write, or may still.
	Unknown
	// RateLimited means that the host kept asking for fewer requests until time ran out.
	RateLimited
	// RefRefused means that the owner would not make one of the commit's ref updates.
	RefRefused
)

// Error is a failure of the store. Its message holds no credentials.
type Error struct {
	Kind    Kind
	Message string
	// Fix, if set, is what a person can do about this failure in particular.
	Fix string
	// Since, for Unknown, is a commit of the owner that the write would follow.
	Since Hash
	// Ref, for RefRefused, is the ref. It is empty if the owner refused the push as a whole.
	Ref string `json:",omitempty"`
	// Stale, for RefRefused, says that the ref was not at its expected tip.
	Stale bool `json:",omitempty"`
	// pruned marks a transfer whose objects git gc --prune=now took away. The next try keeps them from it.
	pruned bool
	// trouble is set if the failure is the host's, and may pass.
	trouble *trouble
}

func (e *Error) Error() string { return e.Message }

func failure(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) withFix(fix string) *Error {
	e.Fix = fix
	return e
}

// catchPanic turns a panic in a caller's function into an error, so that it fails one call and not the process.
func catchPanic[T any](work func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = failure(
				Local,
				"a bug in acop stopped this call: %v",
				cause,
			).withFix("report it, with the command that you ran")
		}
	}()
	return work()
}

// asFailure returns the store's error inside err. Any other error counts as a local fault.
func asFailure(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if setup, ok := errors.AsType[*git.SetupError](err); ok {
		return failure(Unsupported, "%s", setup.Message).withFix(setup.Fix)
	}
	return failure(Local, "%v", err)
}

func isKind(err error, kind Kind) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Kind == kind
}

func wasPruned(err error) bool { return asFailure(err).pruned }

func troubleOf(err error) *trouble { return asFailure(err).trouble }
