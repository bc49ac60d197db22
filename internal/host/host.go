// Package host is GitHub, GitLab and Gitea behind one interface. It knows nothing of the board.
//
// A [Host] reads state, never events, so a caller that was killed finds everything again. Its lists are whole, over any
// number of pages. Each host's client is in a package of its own, and host/connect chooses one.
package host

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Host is one repository on its host, as one token sees it. It is safe for concurrent use.
type Host interface {
	// Self is the login of the token's user. It is "" for a token that has none, as an app's.
	Self(ctx context.Context) (string, error)
	// CanWrite reports whether somebody may push to the repository.
	CanWrite(ctx context.Context, login string) (bool, error)
	// Rules says what the host will tell of a branch's protection.
	Rules(ctx context.Context, branch string) (Rules, error)

	// Requests returns the state of some requests, in any order. A watcher calls it every half minute with all of its
	// open ones, so it must cost little of the host's limit while nothing changes.
	Requests(ctx context.Context, numbers []int) ([]Request, error)
	// Find returns the newest request from a branch of this repository, open or not, or nil.
	Find(ctx context.Context, branch string) (*Request, error)
	Open(ctx context.Context, draft Draft) (*Request, error)
	// Edit gives a request the draft's base, title and body.
	Edit(ctx context.Context, number int, draft Draft) error
	// Merge merges just that head, or hands it to the host's queue. It bypasses no rule, even if the token may.
	// The error may be [ErrNotYet].
	Merge(ctx context.Context, number int, merge Merge) error

	// Feedback returns all that people and acop have written on a request, oldest first.
	Feedback(ctx context.Context, number int) ([]Comment, error)
	// Reply answers in a thread, or on the request itself if thread is "".
	Reply(ctx context.Context, number int, thread, body string) error
	// SetStatus posts a check's state on a commit.
	SetStatus(ctx context.Context, commit string, status Check) error
	// Log returns the end of a check's output, or "" if the host has none. It follows no link to another site with
	// the token.
	Log(ctx context.Context, check Check) (string, error)

	// Issues returns the open issues that have a label, without requests.
	Issues(ctx context.Context, label string) ([]Issue, error)
	// CloseIssue does nothing if it is closed already.
	CloseIssue(ctx context.Context, number int) error
}

// Rules are what a branch demands.
type Rules struct {
	// Protected says that it has some rule. RefusesPush is set only if the token's user certainly cannot push to it.
	Protected, RefusesPush bool
	// Checks names the required ones, and Approvals counts those needed, as far as the token may know.
	Checks    []string
	Approvals int
	// Methods lists the ways of merging that the repository allows.
	Methods []string
}

// The ways of merging, named as in land.method.
const (
	MethodSquash = "squash"
	MethodMerge  = "merge"
	MethodRebase = "rebase"
)

// Draft is what acop says in a request.
type Draft struct{ Branch, Base, Title, Body string }

// Merge is how a request is to be merged. Subject and Body are for the commit that the host makes.
type Merge struct{ Head, Method, Subject, Body string }

// State is where a request stands.
type State string

// The states.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// Readiness is the host's own word on whether a request can be merged.
type Readiness string

// The kinds of readiness. Unknown is usual for a while after a push.
const (
	Unknown    Readiness = "unknown"
	Ready      Readiness = "ready"
	Conflicted Readiness = "conflicted"
	// Behind is for a host that wants the branch to have the base's newest commit.
	Behind Readiness = "behind"
	// Blocked is any other rule that is not met, or a draft.
	Blocked Readiness = "blocked"
	// Queued is in the host's merge queue.
	Queued Readiness = "queued"
)

// Request is a pull request or a merge request.
type Request struct {
	Number int
	URL    string
	Draft
	// Head is the commit at the tip of its branch.
	Head      string
	Author    string
	State     State
	Readiness Readiness
	// MergedBy is a login, and MergeCommit what the base's tip was just after the merge.
	MergedBy, MergeCommit string
	// Checks has the latest state of each check and status on Head, and Reviews each reviewer's standing verdict.
	// Both may be empty once the request is no longer open.
	Checks  []Check
	Reviews []Review
}

// CheckState is how far a check is.
type CheckState string

// The states of a check. One that was skipped has passed, and one that was cancelled is pending.
const (
	Pending CheckState = "pending"
	Passed  CheckState = "passed"
	Failed  CheckState = "failed"
)

// Check is a status or a check run.
type Check struct {
	// ID tells one run from another, and means something only to its host.
	ID, Name, Summary, URL string
	State                  CheckState
	// Optional says that the host certainly merges without it.
	Optional bool
}

// Review is an approval or a request for changes that has not been dismissed or replaced.
type Review struct {
	ID, Author, Body string
	Approves         bool
	// Commit is the head that it was given on. It is "" only if the host does not say.
	Commit string
}

// Comment is something written on a request or an issue.
type Comment struct {
	ID, Author, Body string
	At               time.Time
	// Thread is what [Host.Reply] takes, or "" for a comment that stands alone.
	Thread   string
	Resolved bool
	// Path and Line place a comment on the code.
	Path string
	Line int
}

// Issue is a task on the host.
type Issue struct {
	Number           int
	URL, Title, Body string
	// LabelledBy is who last gave it the label that was asked for, or "" if that cannot be found.
	Author, LabelledBy string
	// Reworded says that the host knows of a change to the title or the body since then.
	Reworded bool
	Comments []Comment
}

// ErrNotYet says that the host will not merge just now: a rule is not met, the head has moved, or it is still thinking.
var ErrNotYet = errors.New("the host will not merge it yet")

// UnavailableError is a failure that waiting mends: no answer, a 5xx, or a rate limit. A write may have arrived.
type UnavailableError struct {
	Cause error
	// Until is when a rate limit ends, or zero.
	Until time.Time
}

func (e *UnavailableError) Error() string { return fmt.Sprint("the host is unavailable: ", e.Cause) }

func (e *UnavailableError) Unwrap() error { return e.Cause }

// ForbiddenError says that the token is wrong, or lacks a permission.
type ForbiddenError struct {
	Cause error
	// Needs names what the token must be given, in the host's own terms.
	Needs string
}

func (e *ForbiddenError) Error() string {
	return fmt.Sprintf("the host refuses the token, which needs %s: %v", e.Needs, e.Cause)
}

func (e *ForbiddenError) Unwrap() error { return e.Cause }

// Address is where a client connects. Every client's package has: func New(Address) (Host, error).
type Address struct {
	// Site is the scheme and the host of the pages, with any path that the whole site is under.
	Site string
	// Repository is its path there, such as owner/name, without .git.
	Repository string
	Token      string
	// User is set if the token is a password that git has for that user. Only Gitea takes one that is no token.
	User string
}
