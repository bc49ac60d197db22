package engine

import "acop/lease"

// Command is a verb on the command line. Its arguments and flags come from the
// tags of the request's fields, which internal/surface/cli/tags.go lists.
type Command struct {
	// Usage starts with the command's words, as in "token revoke NAME". It decides how many arguments are taken.
	Usage string
	// Group is a section of the help. A subcommand has none.
	Group   string
	Aliases []string
	// Short defaults to the row's Summary, and Help to Short.
	Short, Help, Example string
	// Items are offered by the shell for the first argument.
	Items *ListRequest
	// Flags rewords the help of flags, for verbs that share a request type. An empty text leaves the flag out.
	Flags map[string]string
}

// AnyItem offers every item.
var AnyItem = &ListRequest{All: true}

// ItemsIn offers the items in these statuses, or with none all unfinished work.
func ItemsIn(statuses ...lease.Status) *ListRequest { return &ListRequest{Statuses: statuses} }

// HeldItems completes an argument with the items that the caller holds.
var HeldItems = &ListRequest{Mine: true, Statuses: []lease.Status{lease.Claimed, lease.InProgress}}

// ClaimRefHelp ends the help of a command that takes a claim.
const ClaimRefHelp = "\nREF is a claim ID or an item ID. Leave it out when ACOP_CLAIM is set or you hold exactly one claim."
