package engine

import (
	"cmp"
	"context"
	"errors"

	"acop/gitstore"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
)

// OutOfReach reports whether the owner gave no answer, so that the last state seen is the best there is.
func OutOfReach(err error) bool {
	return lease.HasCode(err, lease.CodeUnavailable) || lease.HasCode(err, lease.CodeRateLimited)
}

// RefRefusal is the failure of a write whose [Tx.MoveRef] the owner refused. The board is unchanged.
// It wraps the protocol's error, which has the host's words.
type RefRefusal struct {
	// Ref is empty if the host refused the push as a whole, as a pre-receive hook does.
	Ref string
	// Stale says that the ref was not at its expected tip.
	Stale bool
	cause error
}

func (r *RefRefusal) Error() string { return r.cause.Error() }

// Unwrap returns the protocol's error.
func (r *RefRefusal) Unwrap() error { return r.cause }

// Explain turns a failure of the store into the protocol's error.
func Explain(err error) error {
	if _, explained := errors.AsType[*RefRefusal](err); explained || err == nil {
		return err
	}
	if setup, ok := errors.AsType[*git.SetupError](err); ok {
		kind := gitstore.Unsupported
		if setup.NoRepository {
			kind = gitstore.NoRepository
		}
		err = &gitstore.Error{Kind: kind, Message: setup.Message, Fix: setup.Fix}
	}
	failure, ok := errors.AsType[*gitstore.Error](err)
	if !ok {
		if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
			return lease.Errorf(lease.CodeUnavailable, "gave up waiting: %v", err).
				Hint("try again, with a longer --timeout")
		}
		return lease.AsError(err)
	}
	explained := func(code lease.Code, hint string) error {
		return lease.Errorf(code, "%s", failure.Message).Hint("%s", cmp.Or(failure.Fix, hint))
	}
	switch failure.Kind {
	case gitstore.NoRepository:
		return explained(lease.CodeNoBoard, "run acop inside a git repository, or name one with -C DIR")
	case gitstore.Unsupported:
		return explained(lease.CodeUsage, "install git "+git.OldestGit+" or newer")
	case gitstore.Unreachable:
		return explained(lease.CodeUnavailable, "check the network and the remote's URL: acop doctor")
	case gitstore.TimedOut:
		return explained(
			lease.CodeUnavailable,
			"check that the host answers (acop doctor), or allow a longer --timeout",
		)
	case gitstore.Busy, gitstore.RateLimited:
		return explained(lease.CodeRateLimited, "try again, or allow a longer --timeout")
	case gitstore.BadCredentials:
		return explained(
			lease.CodeUnauthenticated,
			"give git credentials that work without a prompt, then check them: acop doctor",
		)
	case gitstore.Refused:
		if settings.InHostedSandbox() {
			return lease.Errorf(lease.CodeForbidden, "%s", failure.Message).Hint("%s", settings.NoBoardHint())
		}
		return explained(
			lease.CodeForbidden,
			"get push access, or "+settings.JoinHint+"; or, if the host refuses this ref, use a branch: acop init --ref refs/heads/acop-state "+
				"(an existing board can move only while its old ref takes pushes)",
		)
	case gitstore.RefRefused:
		refusal := explained(
			lease.CodeForbidden,
			"do what the host asks, or get the right to push that ref; then run the command again",
		)
		if failure.Stale {
			refusal = explained(lease.CodeRateLimited, "somebody else has moved the ref; run the command again")
		}
		return &RefRefusal{Ref: failure.Ref, Stale: failure.Stale, cause: refusal}
	case gitstore.Rewound:
		return explained(lease.CodeRewound, "acop recover")
	case gitstore.Damaged:
		return explained(lease.CodeDamaged, "acop verify")
	case gitstore.Unknown:
		return explained(lease.CodeOutcomeUnknown, "acop log")
	default:
		return explained(
			lease.CodeInternal,
			"fix the cause above and run the command again; acop doctor checks the set-up",
		)
	}
}

// FirstFault returns the first failure among checks of a request, none of which changes anything.
func FirstFault(checks ...error) error {
	for _, err := range checks {
		if err != nil {
			return err
		}
	}
	return nil
}
