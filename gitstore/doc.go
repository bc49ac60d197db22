// Package gitstore keeps files in a git ref that a remote arbitrates. It knows
// paths and bytes, and nothing of what they mean.
//
// Start with [git.Discover] and [Open]. [Store.Update] runs a decision on a [Tree]
// and returns once the owner has the commit, deciding again whenever another
// writer gets there first. [Store.Read] returns a tree that is not stale.
//
// The owner is the repository that has the true ref: a remote, or else the
// repository itself. A transfer is one push or fetch. The processes of a
// repository queue their commits in a shared state file, and one of them makes
// each transfer for all: see state.go, then driver.go.
//
// Objects are read and written in process. Fetch, push and ref updates go
// through the git program, so the store works wherever the user's git does.
//
// # One clone
//
// A decision runs under a short lock, on the last tip seen plus the queued commits, and its commit joins that
// chain. One process pushes the chain with --force-with-lease while the others wait. If the pusher is stopped, a
// waiter takes over after 3 seconds of silence, with a new directory of locks and queue files; continued, the
// pusher finds out what the remote accepted. After a failed push somebody fetches: a commit in the remote's history
// has succeeded, and every other decision runs again. A read waits for a transfer that started after it did.
//
// Other refs that a write moves go in the same atomic push. If the owner refuses one, only the write that carried
// it fails; where the answer names no ref, such writes go one at a time. Without atomic pushes the refs go first,
// and stay if the board's push fails; deletions go last.
//
// # Many clones
//
// A clone that has lost a race, or has lately seen others' requests, pushes its request to a ref of its own and
// polls the board (leave.go). The clone with the oldest request decides all that it has fetched, renewals first,
// and pushes the commits with the removal of the refs (carry.go). If it is dead, the next takes over after four
// connections' time. A clone that finds its operation ID in the history replays that commit for its reply. A
// refused request is only removed, so a refusal is always decided by the caller's own clone.
//
//   - A request is applied at most once, even if the host applies half of a push: the history since its base is
//     searched for its operation ID, and the push expects the tip where that search began.
//   - A failed write never lands later: the push expects each request's ref, and a clone reports failure only when
//     the ref is gone and a later fetch lacks the write. If it cannot withdraw the request within 15 seconds beyond
//     its timeout, the outcome is unknown, and a retry withdraws it first.
//   - A wrong clock harms only its own writes: a request is decided at its caller's time, and expires after 30
//     seconds or half its lease. A clone clears it only if the board's last commit agrees.
//   - A malformed request, or one with an unknown verb or field, is removed undecided.
//
// These race instead: a write that moves a ref or is over 64 KiB; one on a signed board, since a commit needs its
// author's key; one with an idempotency key, since a retry could not withdraw the first request; one that came back
// undecided three times, or would expire within four connections; and all writes for an hour after the host has
// refused a request's ref or an atomic push.
package gitstore
