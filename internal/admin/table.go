// Package admin is the verbs that set a board up, move it, check it and repair it, and say who may use it.
package admin

import (
	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/engine"
)

// Verbs is the table of administration.
var Verbs engine.Table

// The verbs. Init and Doctor have no row, since they run before a board is open.
var (
	CreateToken = engine.Define(&Verbs, createToken, engine.Row{
		Name: "token", Summary: "Register a token by its hash", Route: "POST tokens", Command: createTokenCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{audit.IssuesTokens, audit.RevokesTokens},
	})
	Tokens = engine.Define(&Verbs, listTokens, engine.Row{
		Name: "tokens", Summary: "List tokens", Route: "GET tokens", Command: tokensCommand,
	})
	RevokeToken = engine.Define(&Verbs, revokeToken, engine.Row{
		Name: "token", Summary: "Revoke a token, or all of an agent's",
		Route: "POST tokens/{id}/revoke", Command: revokeTokenCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{audit.IssuesTokens, audit.RevokesTokens},
	})
	Roster = engine.Define(&Verbs, listAgents, engine.Row{
		Name: "roster", Summary: "The roster of a signed board", Route: "GET agents", Command: rosterCommand,
	})
	AddAgent = engine.Define(&Verbs, addAgent, engine.Row{
		Name: "agents", Summary: "Put an agent on the roster", Command: addAgentCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{audit.ChangesRoster, audit.RevokesTokens},
	})
	RotateKey = engine.Define(&Verbs, rotateKey, engine.Row{
		Name: "agents", Summary: "Replace an agent's keys", Command: rotateKeyCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{audit.ChangesRoster, audit.RevokesTokens},
	})
	RemoveAgent = engine.Define(&Verbs, removeAgent, engine.Row{
		Name: "agents", Summary: "Retire an agent's keys", Command: removeAgentCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{audit.ChangesRoster, audit.RevokesTokens},
	})
	Verify = engine.Define(&Verbs, verify, engine.Row{
		Name: "verify", Command: verifyCommand, Summary: "Check every commit",
	})
	Upgrade = engine.Define(&Verbs, upgrade, engine.Row{
		Name: "upgrade", Summary: "Move the board to the newest format", Command: upgradeCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{audit.Upgrades},
	})
	Recover = engine.Define(&Verbs, recoverBoard, engine.Row{
		Name: "recover", Summary: "Restore a damaged board", Command: recoverCommand,
		Roles: engine.LeadsOnly,
	})
)

// Extension makes the verbs known to the invariants, with the two that write before a board is open.
var Extension = engine.Extension{Verbs: &Verbs, Invariants: audit.Extension{Verbs: []audit.Verb{
	{Name: "init", May: audit.Effects{audit.Configures, audit.StartsRoster, audit.RevokesTokens}},
	{Name: board.MoveVerb, May: audit.Effects{audit.Moves}},
}}}
