package demo

import (
	"context"
	"slices"
	"time"

	"acop/lease"
)

const (
	lead     = "lead"
	shortTTL = 2 * time.Second
)

func workers() []string { return []string{"ann", "bob", "cleo", "dev"} }

func (s *narrator) play(ctx context.Context) {
	s.section("One command takes a goal to main. Scripts stand in for the agents, with made-up costs.")
	s.say("A review and a conflict will each send an item back.")
	s.ship(ctx)

	s.section("Underneath is a board. On another remote, a lead and four workers use it by hand, each in a clone.")
	s.succeeds(ctx, lead, "init")
	s.succeeds(ctx, lead, "import", planFile)
	s.succeeds(ctx, lead, "graph")

	s.section("All four claim one item at once. The remote lets one of them win.")
	s.race(ctx, workers(), "api")
	losers := slices.DeleteFunc(workers(), func(agent string) bool { return agent == s.winner })
	slow, steady := losers[0], losers[1]

	s.section("Another item is refused too, because its paths overlap that claim.")
	s.refused(ctx, lease.CodeClaimConflict, slow, "claim", "logging")

	s.section("A worker stalls and its lease lapses. Its late work is refused.")
	s.succeeds(ctx, slow, "claim", "docs", "--ttl", shortTTL.String())
	s.wait(ctx, shortTTL)
	s.refused(ctx, lease.CodeLeaseExpired, slow, "complete", "docs")
	s.succeeds(ctx, steady, "claim", "docs")
	s.succeeds(ctx, steady, "heartbeat", "docs", "--summary", "two chapters of five")

	s.section("Completing takes evidence, and accepting takes somebody else.")
	s.refused(ctx, lease.CodeValidationRequired, s.winner, "complete", "api")
	s.succeeds(ctx, s.winner, "complete", "api", "--evidence", "tests")
	s.refused(ctx, lease.CodeForbidden, s.winner, "accept", "api")

	s.section("The lead accepts, which releases the work that was waiting.")
	s.succeeds(ctx, lead, "accept", "api")
	s.succeeds(ctx, s.winner, "claim", "checkout")
	s.succeeds(ctx, lead, "status")
}
