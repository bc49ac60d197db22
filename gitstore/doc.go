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
package gitstore
