package verbs

import (
	"acop/internal/audit"
	"acop/internal/engine"
	"acop/lease"
)

// Verbs is the table of the core's verbs.
var Verbs engine.Table

// Extension plugs them into the engine.
var Extension = engine.Extension{Verbs: &Verbs}

// The core's verbs.
var (
	Create = engine.Define(&Verbs, create, engine.Row{
		Name:    "create",
		Summary: "Create or update an item; every field is optional",
		Route:   "POST work-items",
		Command: createCommand,
		Roles:   engine.Producers,
		May:     audit.Effects{audit.Plans, audit.Posts, audit.CopiesNotes},
		Travel:  engine.Travels,
	})
	Import = engine.Define(&Verbs, importDrafts, engine.Row{
		Name:    "import",
		Summary: "Create or update many items in one commit",
		Route:   "POST import",
		Command: importCommand,
		Roles:   engine.Producers,
		May: audit.Effects{
			audit.Plans, audit.Posts, audit.CopiesNotes, audit.ImportsDone, audit.Supersedes, audit.FollowsPlan,
		},
	})
	Export = engine.Define(&Verbs, exportItems, engine.Row{
		Name: "export", Summary: "Items as ACOP documents", Route: "GET export", Command: exportCommand,
	})
	Edit = engine.Define(&Verbs, edit, engine.Row{
		Name: "edit", Summary: "Change an item", Route: "POST work-items/{id}/edit", Command: editCommand,
		Roles: engine.Producers, May: audit.Effects{audit.Plans},
	})
	Block = engine.Define(&Verbs, block, engine.Row{
		Name: "block", Summary: "Raise a blocker", Route: "POST work-items/{id}/block", Command: blockCommand,
		Roles: engine.Everybody, May: audit.Effects{audit.Blocks},
	})
	Unblock = engine.Define(&Verbs, unblock, engine.Row{
		Name: "unblock", Summary: "Resolve blockers", Route: "POST work-items/{id}/unblock", Command: unblockCommand,
		Roles: engine.Planners, May: audit.Effects{audit.Unblocks, audit.Posts},
	})
	Answer = engine.Define(&Verbs, answer, engine.Row{
		Name:    "answer",
		Summary: "Answer a question",
		Route:   "POST work-items/{id}/answer",
		Command: answerCommand,
		Tool:    "acop_answer",
		Roles:   engine.Planners,
		May:     audit.Effects{audit.Unblocks, audit.Posts},
	})
	Cancel = engine.Define(&Verbs, cancel, engine.Row{
		Name: "cancel", Summary: "Abandon an item", Route: "POST work-items/{id}/cancel", Command: cancelCommand,
		Roles: engine.Producers, May: audit.Effects{audit.Cancels, audit.Revokes},
	})
	Supersede = engine.Define(&Verbs, supersede, engine.Row{
		Name:    "supersede",
		Summary: "Replace an item",
		Route:   "POST work-items/{id}/supersede",
		Command: supersedeCommand,
		Roles:   engine.Producers,
		May:     audit.Effects{audit.Supersedes, audit.Revokes},
	})
	Claim = engine.Define(&Verbs, claim, engine.Row{
		Name: "claim", Summary: "Claim an item, or the next one", Route: "POST lease/claim", Command: claimCommand,
		Roles: engine.Workers, May: audit.Effects{audit.Claims}, Travel: engine.Travels,
	})
	Renew = engine.Define(&Verbs, renew, engine.Row{
		Name: "renew", Summary: "Renew your lease", Route: "POST lease/renew", Command: renewCommand,
		Roles: engine.Workers, May: audit.Effects{audit.Renews, audit.Reports}, Travel: engine.TravelsUrgently,
	})
	Heartbeat = engine.Define(&Verbs, heartbeat, engine.Row{
		Name: "heartbeat", Summary: "Report progress", Route: "POST lease/heartbeat", Command: heartbeatCommand,
		Roles: engine.Workers, May: audit.Effects{audit.Reports}, Travel: engine.Travels,
	})
	Release = engine.Define(&Verbs, release, engine.Row{
		Name: "release", Summary: "Give up your claim", Route: "POST lease/release", Command: releaseCommand,
		Roles: engine.Workers, May: audit.Effects{audit.Releases, audit.Posts, audit.Blocks}, Travel: engine.Travels,
	})
	Retry = engine.Define(&Verbs, retry, engine.Row{
		Name: "retry", Summary: "Record a failed attempt, and keep the claim for the next", Route: "POST lease/retry",
		Roles: engine.Workers, May: audit.Effects{audit.Retries, audit.Reports, audit.Posts},
	})
	Pay = engine.Define(&Verbs, pay, engine.Row{
		Name: "pay", Summary: "Record what a run used after its lease has ended", Route: "POST work-items/{id}/pay",
		Roles: []lease.Role{lease.RoleWorker, lease.RoleReviewer}, May: audit.Effects{audit.Pays},
	})
	Blame = engine.Define(&Verbs, blame, engine.Row{
		Name: "blame", Summary: "Make your pending failure count against an item", Route: "POST work-items/{id}/blame",
		Roles: []lease.Role{lease.RoleWorker, lease.RoleReviewer},
		May:   audit.Effects{audit.Blames, audit.Posts, audit.Blocks},
	})
	Complete = engine.Define(&Verbs, complete, engine.Row{
		Name: "complete", Summary: "Complete your claim, with its commit and checks",
		Route: "POST lease/complete", Command: completeCommand,
		Roles: engine.Workers, May: audit.Effects{audit.Completes, audit.Releases}, Travel: engine.Travels,
	})
	Post = engine.Define(&Verbs, post, engine.Row{
		Name: "post", Summary: "Post a note", Route: "POST blackboard", Command: postCommand,
		Roles: engine.Everybody, May: audit.Effects{audit.Posts}, Travel: engine.Travels,
	})
	Ask = engine.Define(&Verbs, ask, engine.Row{
		Name: "ask", Summary: "Ask a person", Route: "POST work-items/{id}/ask", Command: askCommand, Tool: "acop_ask",
		Roles: engine.Everybody, May: audit.Effects{audit.Blocks, audit.Posts, audit.Releases},
	})
	Tell = engine.Define(&Verbs, tell, engine.Row{
		Name: "tell", Summary: "Say something to an item's agent", Route: "POST work-items/{id}/tell",
		Command: tellCommand, Roles: engine.Planners, May: audit.Effects{audit.Tells, audit.Posts},
	})
	Pause = engine.Define(&Verbs, pause, engine.Row{
		Name: "pause", Summary: "Stop and hold items, or hold the board", Route: "POST pause", Command: pauseCommand,
		Roles: engine.Planners, May: audit.Effects{audit.Pauses},
	})
	Resume = engine.Define(&Verbs, resume, engine.Row{
		Name: "resume", Summary: "End a pause", Route: "POST resume", Command: resumeCommand,
		Roles: engine.Planners, May: audit.Effects{audit.Pauses},
	})
	Orders = engine.Define(&Verbs, listOrders, engine.Row{
		Name: "orders", Summary: "Which of these items are paused, and what they were told", Route: "GET orders",
	})
	Review = engine.Define(&Verbs, review, engine.Row{
		Name: "review", Summary: "Take, renew or release the lease on a review",
		Route: "POST lease/review", Command: reviewCommandLine, Tool: "acop_review",
		Roles: engine.Reviewers, May: audit.Effects{audit.Reviews, audit.Posts},
	})
	Reviews = engine.Define(
		&Verbs,
		listReviews,
		engine.Row{Name: "reviews", Summary: "Which reviews wait, and who holds which", Route: "GET reviews"},
	)
	Accept = engine.Define(&Verbs, accept, engine.Row{
		Name: "accept", Summary: "Accept completed work", Route: "POST work-items/{id}/accept", Command: acceptCommand,
		Roles: engine.Reviewers, May: audit.Effects{audit.Accepts},
	})
	Reject = engine.Define(&Verbs, reject, engine.Row{
		Name: "reject", Summary: "Send work back", Route: "POST work-items/{id}/reject", Command: rejectCommand,
		Roles: engine.Reviewers, May: audit.Effects{audit.Rejects, audit.Posts},
	})
	Revert = engine.Define(&Verbs, revert, engine.Row{
		Name: "revert", Summary: "Take back a landed item", Route: "POST work-items/{id}/revert",
		Command: revertCommand,
		Roles:   engine.Planners, May: audit.Effects{audit.Plans, audit.Reverts},
	})
	Consume = engine.Define(&Verbs, consume, engine.Row{
		Name: "consume", Summary: "Record that accepted work was taken up",
		Route: "POST work-items/{id}/consume", Command: consumeCommand,
		Roles: engine.Reviewers, May: audit.Effects{audit.Consumes},
	})
	Land = engine.Define(&Verbs, land, engine.Row{
		Name: "land", Summary: "Move a branch, and consume the items that this puts on it",
		Roles: engine.Reviewers, May: audit.Effects{audit.Consumes, audit.Lands},
	})
	Track = engine.Define(&Verbs, track, engine.Row{
		Name: "track", Summary: "Record where pull requests stand, with the push or the round that follows from it",
		Roles: engine.Reviewers, May: audit.Effects{audit.Tracks, audit.Rejects, audit.Posts},
	})
	Watch = engine.Define(&Verbs, watch, engine.Row{
		Name: "watcher", Summary: "Take, renew or release the lease for acting on the host",
		Roles: engine.Reviewers, May: audit.Effects{audit.Watches},
	})
	Hold = engine.Define(&Verbs, hold, engine.Row{
		Name: "hold", Summary: "Say why finished work cannot go on, or that it can again", Route: "POST holds",
		Roles: engine.Reviewers, May: audit.Effects{audit.Holds},
	})
	Revoke = engine.Define(&Verbs, revoke, engine.Row{
		Name: "revoke", Summary: "End anybody's claim", Route: "POST claims/{id}/revoke", Command: revokeCommand,
		Roles: engine.Reviewers, May: audit.Effects{audit.Revokes},
	})
	Held = engine.Define(
		&Verbs,
		checkHeld,
		engine.Row{Name: "held", Route: "GET lease", Summary: "Your live claim and its item"},
	)
	Holdings = engine.Define(&Verbs, listHoldings, engine.Row{
		Name: "holdings", Summary: "Every live claim, and the leases that you have lost", Route: "GET claims",
	})
	Trace = engine.Define(&Verbs, traceCode, engine.Row{
		Name: "trace", Summary: "Find the items behind commits and branches; writes nothing", Route: "POST trace",
	})
	Status = engine.Define(&Verbs, overview, engine.Row{
		Name: "status", Summary: "The board at a glance", Route: "GET status", Command: statusCommand,
	})
	List = engine.Define(
		&Verbs,
		listItems,
		engine.Row{Name: "list", Route: "GET work-items", Command: listCommand, Summary: "List items"},
	)
	Show = engine.Define(&Verbs, showItem, engine.Row{
		Name:    "show",
		Summary: "One item",
		Route:   "GET work-items/{id}",
		Command: showCommand,
		Tool:    "acop_get_work_item",
	})
	Notes = engine.Define(&Verbs, listNotes, engine.Row{
		Name: "notes", Summary: "An item's blackboard",
		Route: "GET work-items/{id}/notes", Command: notesCommand, Tool: "acop_read_blackboard",
	})
	Log = engine.Define(
		&Verbs,
		history,
		engine.Row{Name: "log", Route: "GET log", Command: logCommand, Summary: "Who did what"},
	)
	Graph = engine.Define(&Verbs, dependencyGraph, engine.Row{
		Name: "graph", Summary: "Which items wait for which", Route: "GET graph", Command: graphCommand,
	})
	Config = engine.Define(&Verbs, configure, engine.Row{
		Name: "config", Summary: "Change the board's policy", Route: "POST policy", Command: configCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{audit.Configures},
	})
	Policy = engine.Define(
		&Verbs,
		showPolicy,
		engine.Row{Name: "policy", Route: "GET policy", Summary: "The board's policy"},
	)
)
