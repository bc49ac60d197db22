package engine

import (
	"acop/internal/audit"
	"acop/lease"
)

// Verbs is the table of the core's verbs.
var Verbs Table

// Who may use a verb, beside a lead.
var (
	Workers   = []lease.Role{lease.RoleWorker}
	Producers = []lease.Role{lease.RoleProducer}
	Reviewers = []lease.Role{lease.RoleReviewer}
	Planners  = []lease.Role{lease.RoleProducer, lease.RoleReviewer}
	Everybody = []lease.Role{lease.RoleWorker, lease.RoleProducer, lease.RoleReviewer}
	LeadsOnly = []lease.Role{}
)

// The core's verbs.
var (
	Create    = Define(&Verbs, create, Row{Name: "create", Route: "POST work-items", Roles: Producers, May: audit.Effects{audit.Plans, audit.Posts, audit.CopiesNotes}, Command: createCommand, Summary: "Create or update an item; every field is optional"})
	Import    = Define(&Verbs, importDrafts, Row{Name: "import", Route: "POST import", Roles: Producers, May: audit.Effects{audit.Plans, audit.Posts, audit.CopiesNotes, audit.ImportsDone}, Command: importCommand, Summary: "Create or update many items in one commit"})
	Export    = Define(&Verbs, exportItems, Row{Name: "export", Route: "GET export", Command: exportCommand, Summary: "Items as ACOP documents"})
	Edit      = Define(&Verbs, edit, Row{Name: "edit", Route: "POST work-items/{id}/edit", Roles: Producers, May: audit.Effects{audit.Plans}, Command: editCommand, Summary: "Change an item"})
	Block     = Define(&Verbs, block, Row{Name: "block", Route: "POST work-items/{id}/block", Roles: Everybody, May: audit.Effects{audit.Blocks}, Command: blockCommand, Summary: "Raise a blocker"})
	Unblock   = Define(&Verbs, unblock, Row{Name: "unblock", Route: "POST work-items/{id}/unblock", Roles: Planners, May: audit.Effects{audit.Unblocks}, Command: unblockCommand, Summary: "Resolve blockers"})
	Cancel    = Define(&Verbs, cancel, Row{Name: "cancel", Route: "POST work-items/{id}/cancel", Roles: Producers, May: audit.Effects{audit.Cancels, audit.Revokes}, Command: cancelCommand, Summary: "Abandon an item"})
	Supersede = Define(&Verbs, supersede, Row{Name: "supersede", Route: "POST work-items/{id}/supersede", Roles: Producers, May: audit.Effects{audit.Supersedes, audit.Revokes}, Command: supersedeCommand, Summary: "Replace an item"})
	Claim     = Define(&Verbs, claim, Row{Name: "claim", Route: "POST lease/claim", Roles: Workers, May: audit.Effects{audit.Claims}, Command: claimCommand, Summary: "Claim an item, or the next one"})
	Renew     = Define(&Verbs, renew, Row{Name: "renew", Route: "POST lease/renew", Roles: Workers, May: audit.Effects{audit.Renews, audit.Reports}, Command: renewCommand, Summary: "Renew your lease"})
	Heartbeat = Define(&Verbs, heartbeat, Row{Name: "heartbeat", Route: "POST lease/heartbeat", Roles: Workers, May: audit.Effects{audit.Reports}, Command: heartbeatCommand, Summary: "Report progress"})
	Release   = Define(&Verbs, release, Row{Name: "release", Route: "POST lease/release", Roles: Workers, May: audit.Effects{audit.Releases}, Command: releaseCommand, Summary: "Give up your claim"})
	Complete  = Define(&Verbs, complete, Row{Name: "complete", Route: "POST lease/complete", Roles: Workers, May: audit.Effects{audit.Completes, audit.Releases}, Command: completeCommand, Summary: "Complete your claim, with its commit and checks"})
	Post      = Define(&Verbs, post, Row{Name: "post", Route: "POST blackboard", Roles: Everybody, May: audit.Effects{audit.Posts}, Command: postCommand, Summary: "Post a note"})
	Accept    = Define(&Verbs, accept, Row{Name: "accept", Route: "POST work-items/{id}/accept", Roles: Reviewers, May: audit.Effects{audit.Accepts}, Command: acceptCommand, Summary: "Accept completed work"})
	Reject    = Define(&Verbs, reject, Row{Name: "reject", Route: "POST work-items/{id}/reject", Roles: Reviewers, May: audit.Effects{audit.Rejects, audit.Posts}, Command: rejectCommand, Summary: "Send work back"})
	Consume   = Define(&Verbs, consume, Row{Name: "consume", Route: "POST work-items/{id}/consume", Roles: Reviewers, May: audit.Effects{audit.Consumes}, Command: consumeCommand, Summary: "Record that accepted work was taken up"})
	Revoke    = Define(&Verbs, revoke, Row{Name: "revoke", Route: "POST claims/{id}/revoke", Roles: Reviewers, May: audit.Effects{audit.Revokes}, Command: revokeCommand, Summary: "End anybody's claim"})
	Held      = Define(&Verbs, checkHeld, Row{Name: "held", Route: "GET lease", Summary: "Your live claim and its item"})
	Holdings  = Define(&Verbs, listHoldings, Row{Name: "holdings", Route: "GET claims", Summary: "Every live claim, and the leases that you have lost"})
	Trace     = Define(&Verbs, traceCode, Row{Name: "trace", Route: "POST trace", Summary: "Find the items behind commits and branches; writes nothing"})
	Status    = Define(&Verbs, overview, Row{Name: "status", Route: "GET status", Command: statusCommand, Summary: "The board at a glance"})
	List      = Define(&Verbs, listItems, Row{Name: "list", Route: "GET work-items", Command: listCommand, Summary: "List items"})
	Show      = Define(&Verbs, showItem, Row{Name: "show", Route: "GET work-items/{id}", Command: showCommand, Tool: "acop_get_work_item", Summary: "One item"})
	Notes     = Define(&Verbs, listNotes, Row{Name: "notes", Route: "GET work-items/{id}/notes", Command: notesCommand, Tool: "acop_read_blackboard", Summary: "An item's blackboard"})
	Log       = Define(&Verbs, history, Row{Name: "log", Route: "GET log", Command: logCommand, Summary: "Who did what"})
	Graph     = Define(&Verbs, dependencyGraph, Row{Name: "graph", Route: "GET graph", Command: graphCommand, Summary: "Which items wait for which"})
	Config    = Define(&Verbs, configure, Row{Name: "config", Route: "POST policy", Roles: LeadsOnly, May: audit.Effects{audit.Configures}, Command: configCommand, Summary: "Change the board's policy"})
	Policy    = Define(&Verbs, showPolicy, Row{Name: "policy", Route: "GET policy", Summary: "The board's policy"})
)
