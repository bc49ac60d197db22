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
	Create = Define(&Verbs, create, Row{
		Name: "create", Summary: "Create or update an item; every field is optional",
		Route: "POST work-items", Command: createCommand,
		Roles: Producers, May: audit.Effects{audit.Plans, audit.Posts, audit.CopiesNotes}, Travel: Travels,
	})
	Import = Define(&Verbs, importDrafts, Row{
		Name: "import", Summary: "Create or update many items in one commit", Route: "POST import", Command: importCommand,
		Roles: Producers, May: audit.Effects{audit.Plans, audit.Posts, audit.CopiesNotes, audit.ImportsDone, audit.Supersedes},
	})
	Export = Define(&Verbs, exportItems, Row{
		Name: "export", Summary: "Items as ACOP documents", Route: "GET export", Command: exportCommand,
	})
	Edit = Define(&Verbs, edit, Row{
		Name: "edit", Summary: "Change an item", Route: "POST work-items/{id}/edit", Command: editCommand,
		Roles: Producers, May: audit.Effects{audit.Plans},
	})
	Block = Define(&Verbs, block, Row{
		Name: "block", Summary: "Raise a blocker", Route: "POST work-items/{id}/block", Command: blockCommand,
		Roles: Everybody, May: audit.Effects{audit.Blocks},
	})
	Unblock = Define(&Verbs, unblock, Row{
		Name: "unblock", Summary: "Resolve blockers", Route: "POST work-items/{id}/unblock", Command: unblockCommand,
		Roles: Planners, May: audit.Effects{audit.Unblocks, audit.Posts},
	})
	Answer = Define(&Verbs, answer, Row{
		Name: "answer", Summary: "Answer a question", Route: "POST work-items/{id}/answer", Command: answerCommand, Tool: "acop_answer",
		Roles: Planners, May: audit.Effects{audit.Unblocks, audit.Posts},
	})
	Cancel = Define(&Verbs, cancel, Row{
		Name: "cancel", Summary: "Abandon an item", Route: "POST work-items/{id}/cancel", Command: cancelCommand,
		Roles: Producers, May: audit.Effects{audit.Cancels, audit.Revokes},
	})
	Supersede = Define(&Verbs, supersede, Row{
		Name: "supersede", Summary: "Replace an item", Route: "POST work-items/{id}/supersede", Command: supersedeCommand,
		Roles: Producers, May: audit.Effects{audit.Supersedes, audit.Revokes},
	})
	Claim = Define(&Verbs, claim, Row{
		Name: "claim", Summary: "Claim an item, or the next one", Route: "POST lease/claim", Command: claimCommand,
		Roles: Workers, May: audit.Effects{audit.Claims}, Travel: Travels,
	})
	Renew = Define(&Verbs, renew, Row{
		Name: "renew", Summary: "Renew your lease", Route: "POST lease/renew", Command: renewCommand,
		Roles: Workers, May: audit.Effects{audit.Renews, audit.Reports}, Travel: TravelsUrgently,
	})
	Heartbeat = Define(&Verbs, heartbeat, Row{
		Name: "heartbeat", Summary: "Report progress", Route: "POST lease/heartbeat", Command: heartbeatCommand,
		Roles: Workers, May: audit.Effects{audit.Reports}, Travel: Travels,
	})
	Release = Define(&Verbs, release, Row{
		Name: "release", Summary: "Give up your claim", Route: "POST lease/release", Command: releaseCommand,
		Roles: Workers, May: audit.Effects{audit.Releases, audit.Posts, audit.Blocks}, Travel: Travels,
	})
	Blame = Define(&Verbs, blame, Row{
		Name: "blame", Summary: "Make your pending failure count against an item", Route: "POST work-items/{id}/blame",
		Roles: []lease.Role{lease.RoleWorker, lease.RoleReviewer},
		May:   audit.Effects{audit.Blames, audit.Posts, audit.Blocks},
	})
	Complete = Define(&Verbs, complete, Row{
		Name: "complete", Summary: "Complete your claim, with its commit and checks",
		Route: "POST lease/complete", Command: completeCommand,
		Roles: Workers, May: audit.Effects{audit.Completes, audit.Releases}, Travel: Travels,
	})
	Post = Define(&Verbs, post, Row{
		Name: "post", Summary: "Post a note", Route: "POST blackboard", Command: postCommand,
		Roles: Everybody, May: audit.Effects{audit.Posts}, Travel: Travels,
	})
	Ask = Define(&Verbs, ask, Row{
		Name: "ask", Summary: "Ask a person", Route: "POST work-items/{id}/ask", Command: askCommand, Tool: "acop_ask",
		Roles: Everybody, May: audit.Effects{audit.Blocks, audit.Posts, audit.Releases},
	})
	Review = Define(&Verbs, review, Row{
		Name: "review", Summary: "Take, renew or release the lease on a review",
		Route: "POST lease/review", Command: reviewCommandLine, Tool: "acop_review",
		Roles: Reviewers, May: audit.Effects{audit.Reviews, audit.Posts},
	})
	Reviews = Define(&Verbs, listReviews, Row{Name: "reviews", Summary: "Which reviews wait, and who holds which", Route: "GET reviews"})
	Accept  = Define(&Verbs, accept, Row{
		Name: "accept", Summary: "Accept completed work", Route: "POST work-items/{id}/accept", Command: acceptCommand,
		Roles: Reviewers, May: audit.Effects{audit.Accepts},
	})
	Reject = Define(&Verbs, reject, Row{
		Name: "reject", Summary: "Send work back", Route: "POST work-items/{id}/reject", Command: rejectCommand,
		Roles: Reviewers, May: audit.Effects{audit.Rejects, audit.Posts},
	})
	Consume = Define(&Verbs, consume, Row{
		Name: "consume", Summary: "Record that accepted work was taken up",
		Route: "POST work-items/{id}/consume", Command: consumeCommand,
		Roles: Reviewers, May: audit.Effects{audit.Consumes},
	})
	Land = Define(&Verbs, land, Row{
		Name: "land", Summary: "Move a branch, and consume the items that this puts on it",
		Roles: Reviewers, May: audit.Effects{audit.Consumes},
	})
	Hold = Define(&Verbs, hold, Row{
		Name: "hold", Summary: "Say why finished work cannot go on, or that it can again", Route: "POST holds",
		Roles: Reviewers, May: audit.Effects{audit.Holds},
	})
	Revoke = Define(&Verbs, revoke, Row{
		Name: "revoke", Summary: "End anybody's claim", Route: "POST claims/{id}/revoke", Command: revokeCommand,
		Roles: Reviewers, May: audit.Effects{audit.Revokes},
	})
	Held     = Define(&Verbs, checkHeld, Row{Name: "held", Route: "GET lease", Summary: "Your live claim and its item"})
	Holdings = Define(&Verbs, listHoldings, Row{
		Name: "holdings", Summary: "Every live claim, and the leases that you have lost", Route: "GET claims",
	})
	Trace = Define(&Verbs, traceCode, Row{
		Name: "trace", Summary: "Find the items behind commits and branches; writes nothing", Route: "POST trace",
	})
	Status = Define(&Verbs, overview, Row{
		Name: "status", Summary: "The board at a glance", Route: "GET status", Command: statusCommand,
	})
	List = Define(&Verbs, listItems, Row{Name: "list", Route: "GET work-items", Command: listCommand, Summary: "List items"})
	Show = Define(&Verbs, showItem, Row{
		Name: "show", Summary: "One item", Route: "GET work-items/{id}", Command: showCommand, Tool: "acop_get_work_item",
	})
	Notes = Define(&Verbs, listNotes, Row{
		Name: "notes", Summary: "An item's blackboard",
		Route: "GET work-items/{id}/notes", Command: notesCommand, Tool: "acop_read_blackboard",
	})
	Log   = Define(&Verbs, history, Row{Name: "log", Route: "GET log", Command: logCommand, Summary: "Who did what"})
	Graph = Define(&Verbs, dependencyGraph, Row{
		Name: "graph", Summary: "Which items wait for which", Route: "GET graph", Command: graphCommand,
	})
	Config = Define(&Verbs, configure, Row{
		Name: "config", Summary: "Change the board's policy", Route: "POST policy", Command: configCommand,
		Roles: LeadsOnly, May: audit.Effects{audit.Configures},
	})
	Policy = Define(&Verbs, showPolicy, Row{Name: "policy", Route: "GET policy", Summary: "The board's policy"})
)
