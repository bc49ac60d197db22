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
	CreateToken = engine.Define(&Verbs, createToken, engine.Row{Name: "token", Route: "POST tokens", Roles: engine.LeadsOnly, May: audit.Effects{audit.IssuesTokens, audit.RevokesTokens}, Command: createTokenCommand, Summary: "Register a token by its hash"})
	Tokens      = engine.Define(&Verbs, listTokens, engine.Row{Name: "tokens", Route: "GET tokens", Command: tokensCommand, Summary: "List tokens"})
	RevokeToken = engine.Define(&Verbs, revokeToken, engine.Row{Name: "token", Route: "POST tokens/{id}/revoke", Roles: engine.LeadsOnly, May: audit.Effects{audit.IssuesTokens, audit.RevokesTokens}, Command: revokeTokenCommand, Summary: "Revoke a token, or all of an agent's"})
	Roster      = engine.Define(&Verbs, listAgents, engine.Row{Name: "roster", Route: "GET agents", Command: rosterCommand, Summary: "The roster of a signed board"})
	AddAgent    = engine.Define(&Verbs, addAgent, engine.Row{Name: "agents", Roles: engine.LeadsOnly, May: audit.Effects{audit.ChangesRoster, audit.RevokesTokens}, Command: addAgentCommand, Summary: "Put an agent on the roster"})
	RotateKey   = engine.Define(&Verbs, rotateKey, engine.Row{Name: "agents", Roles: engine.LeadsOnly, May: audit.Effects{audit.ChangesRoster, audit.RevokesTokens}, Command: rotateKeyCommand, Summary: "Replace an agent's keys"})
	RemoveAgent = engine.Define(&Verbs, removeAgent, engine.Row{Name: "agents", Roles: engine.LeadsOnly, May: audit.Effects{audit.ChangesRoster, audit.RevokesTokens}, Command: removeAgentCommand, Summary: "Retire an agent's keys"})
	Verify      = engine.Define(&Verbs, verify, engine.Row{Name: "verify", Command: verifyCommand, Summary: "Check every commit"})
	Upgrade     = engine.Define(&Verbs, upgrade, engine.Row{Name: "upgrade", Roles: engine.LeadsOnly, May: audit.Effects{audit.Upgrades}, Command: upgradeCommand, Summary: "Move the board to the newest format"})
	Recover     = engine.Define(&Verbs, recoverBoard, engine.Row{Name: "recover", Roles: engine.LeadsOnly, Command: recoverCommand, Summary: "Restore a damaged board"})
)

// Extension makes the verbs known to the invariants, with the two that write before a board is open.
var Extension = engine.Extension{Verbs: &Verbs, Invariants: audit.Extension{Verbs: []audit.Verb{
	{Name: "init", May: audit.Effects{audit.Configures, audit.StartsRoster, audit.RevokesTokens}},
	{Name: board.MoveVerb, May: audit.Effects{audit.Moves}},
}}}
