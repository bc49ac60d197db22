package lease

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Error is the one way that acop refuses or fails, on every surface.
type Error struct {
	Code              Code    `json:"code"`
	Message           string  `json:"message"`
	RetryAfterSeconds int     `json:"retry_after_seconds,omitempty"`
	Details           Details `json:"details,omitzero"`
}

// Details is the structured context of an [Error].
type Details struct {
	// Hint is the command, or the step, to try next.
	Hint       string `json:"hint,omitempty"`
	WorkItemID string `json:"work_item_id,omitempty"`
	ClaimID    string `json:"claim_id,omitempty"`

	// The claim that stands in the way, and what it shares with the request.
	CurrentClaimID string    `json:"current_claim_id,omitempty"`
	Holder         string    `json:"holder,omitempty"`
	HeldItemID     string    `json:"held_work_item_id,omitempty"`
	ExpiresAt      time.Time `json:"expires_at_utc,omitzero"`
	Overlap        string    `json:"overlap,omitempty"`

	Status       Status    `json:"work_item_status,omitempty"`
	Blockers     []Blocker `json:"blockers,omitempty"`
	SupersededBy string    `json:"superseded_by,omitempty"`
	CurrentRound string    `json:"current_round,omitempty"`
	Missing      []string  `json:"missing,omitempty"`

	// Where bad input, or damage, was found.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Field  string `json:"field,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Reasons lists every cause when there are several.
	Reasons []Reason `json:"reasons,omitempty"`

	// Board is the kind of board that a gate saw: "open" or "signed".
	Board string `json:"board,omitempty"`

	// Stale marks a refusal that was decided on the last state seen.
	Stale bool `json:"stale,omitempty"`

	IdempotencyKey      string `json:"idempotency_key,omitempty"`
	MaxSupportedVersion string `json:"max_supported_version,omitempty"`
}

// Reason is one of several findings, with the step that would clear it.
type Reason struct {
	Code       string `json:"code"`
	Message    string `json:"message"`
	Hint       string `json:"hint,omitempty"`
	WorkItemID string `json:"work_item_id,omitempty"`
	File       string `json:"file,omitempty"`
	Commit     string `json:"commit,omitempty"`
}

// Errorf returns an error with the given code.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Hint sets what to try next, and returns e.
func (e *Error) Hint(format string, args ...any) *Error {
	e.Details.Hint = fmt.Sprintf(format, args...)
	return e
}

// About sets the item that the error concerns, and returns e.
func (e *Error) About(workItemID string) *Error {
	e.Details.WorkItemID = workItemID
	return e
}

// AsError returns the [Error] in err's chain, or err as an internal_error.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Errorf(CodeInternal, "%v", err)
}

// HasCode reports whether err is an [Error] with the given code.
func HasCode(err error, code Code) bool { return err != nil && AsError(err).Code == code }

// HasReason reports whether an error is a refusal that gives a reason with this code.
func HasReason(err error, code string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(refusal.Details.Reasons, func(reason Reason) bool { return reason.Code == code })
}
