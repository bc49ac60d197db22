package audit

import (
	"slices"
	"strings"

	"acop/lease"
)

// Effect is a sort of change. Invariants ask what a commit's verb may do, and never for its name.
type Effect string

// Effects is what a verb may change.
type Effects []Effect

// The effects on the core's files. An extension defines its own.
const (
	Plans       Effect = "plans" // Creates items and changes what they say.
	ImportsDone Effect = "imports done work"
	FollowsPlan Effect = "follows a plan" // Records tasks, and holds the work of those that have left.
	Blocks      Effect = "blocks"
	Unblocks    Effect = "unblocks"
	Cancels     Effect = "cancels"
	Supersedes  Effect = "supersedes"
	Completes   Effect = "completes"
	Reviews     Effect = "leases reviews"
	Accepts     Effect = "accepts"
	Rejects     Effect = "rejects"
	Reverts     Effect = "reverts" // Creates an item that is completed with the reverse of a landed one.
	Consumes    Effect = "consumes"
	Blames      Effect = "counts a pending failure"
	Holds       Effect = "holds"
	Lands       Effect = "lands"
	Pauses      Effect = "pauses and resumes"
	Tells       Effect = "tells"
	Tracks      Effect = "tracks pull requests"
	Watches     Effect = "leases the watch on the host"

	Claims   Effect = "claims"
	Renews   Effect = "renews"
	Reports  Effect = "reports progress"
	Releases Effect = "releases"
	Revokes  Effect = "revokes"
	Retries  Effect = "records an attempt under a claim that goes on"
	Pays     Effect = "pays for a run whose lease has ended"

	Posts       Effect = "posts"
	CopiesNotes Effect = "copies others' notes"

	Configures    Effect = "configures"
	IssuesTokens  Effect = "issues tokens"
	RevokesTokens Effect = "revokes tokens"
	StartsRoster  Effect = "starts the roster"
	ChangesRoster Effect = "changes the roster"
	Upgrades      Effect = "upgrades"
	Moves         Effect = "moves the board"
)

// Verb is who may use a verb beside a lead, and what it may change.
type Verb struct {
	Name  string
	Roles []lease.Role
	May   Effects
}

// VerbNamed finds a verb by the name in a commit's trailer. An unknown one is a lead's, and may change nothing.
func (t Trust) VerbNamed(name string) Verb {
	verb := t.rules.verbs[name]
	verb.Name = name
	return verb
}

// Authorize refuses an agent whose roles do not allow the verb.
// Whoever can push to an open board has nil roles, and may do all.
func (v Verb) Authorize(agent string, roles []lease.Role) error {
	allowed := append(slices.Clone(v.Roles), lease.RoleLead)
	if roles == nil ||
		slices.ContainsFunc(roles, func(role lease.Role) bool { return slices.Contains(allowed, role) }) {
		return nil
	}
	return lease.Errorf(lease.CodeForbidden, "%s needs the role %s, and %s has %s",
		v.Name, join(allowed, " or "), agent, join(roles, " and ")).
		Hint("ask a lead to do it, or to give you the role")
}

func join(roles []lease.Role, separator string) string {
	var words []string
	for _, role := range roles {
		words = append(words, string(role))
	}
	return strings.Join(words, separator)
}
