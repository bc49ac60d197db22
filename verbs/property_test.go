package verbs_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

var (
	seeds = flag.Uint64("seeds", 2, "how many random histories TestRandomVerbsFollowTheModel plays")
	steps = flag.Int("steps", 120, "how long each of those histories is")
)

func TestRandomVerbsFollowTheModel(t *testing.T) {
	fixtures.Slow(t, "it makes thousands of records")
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			g := &game{world: newLocalWorld(t), rand: rand.New(rand.NewPCG(seed, 0))}
			defer func() {
				if t.Failed() {
					t.Log("the history was:\n" + strings.Join(g.trace, "\n"))
				}
			}()
			for range 4 {
				g.createItem()
			}
			for range *steps {
				g.step()
				g.compare()
				if t.Failed() {
					return
				}
			}
			g.checkStoredClaims()
			if len(g.claims) < 5 || len(g.refusals) < 5 {
				t.Errorf("%d claims and %d refusals prove too little", len(g.claims), len(g.refusals))
			}
			files := g.history()
			t.Run("schemas", func(t *testing.T) {
				schemas := fixtures.LoadSchemas(t)
				checkStored(t, schemas, files)
				for _, err := range g.refusals {
					checkFailure(t, schemas, err)
				}
			})
		})
	}
}

// game plays the same verbs on a board and on the model.
type game struct {
	*world
	model
	rand     *rand.Rand
	trace    []string
	refusals []error
}

// pick mostly returns a likely element, so that histories get somewhere.
func pick[T any](g *game, from []T, likely func(T) bool) T {
	if good := slices.DeleteFunc(
		slices.Clone(from),
		func(e T) bool { return !likely(e) },
	); len(good) > 0 &&
		g.rand.IntN(5) > 0 {
		from = good
	}
	return from[g.rand.IntN(len(from))]
}

func (g *game) item(likely ...lease.Status) *modelItem {
	return pick(g, g.items, func(it *modelItem) bool { return it.is(likely...) })
}

func (g *game) agent(likely string) *engine.Board {
	return pick(
		g,
		[]*engine.Board{g.ada, g.bob, g.lead},
		func(b *engine.Board) bool { return likely == "" || b.Agent() == likely },
	)
}

// expect fails unless the board and the model agree on whether a verb succeeds.
func (g *game) expect(action string, allowed bool, err error) bool {
	g.t.Helper()
	g.trace = append(g.trace, fmt.Sprintf("%s: %v", action, err))
	if allowed != (err == nil) {
		g.t.Fatalf("%s: the model says allowed = %v, and the board says %v", action, allowed, err)
	}
	if err != nil {
		if exit := lease.AsError(err).Code.ExitStatus(); !slices.Contains([]int{3, 4, 5, 7, 10}, exit) {
			g.t.Fatalf("%s: %v is a failure, not a refusal", action, err)
		}
		g.refusals = append(g.refusals, err)
	}
	return allowed
}

func (g *game) step() {
	switch n := g.rand.IntN(20); {
	case n < 2:
		g.createItem()
	case n < 4:
		d := time.Duration(1+g.rand.IntN(4)) * 10 * time.Second
		g.trace = append(g.trace, "wait "+d.String())
		g.clock.Advance(d)
		g.expire(g.clock.Now())
	case n < 9 || len(g.claims) == 0:
		g.takeClaim()
	case n < 15:
		g.useClaim()
	default:
		g.changeItem()
	}
}

func (g *game) createItem() {
	it := &modelItem{id: fmt.Sprint("item", len(g.items)), status: "ready", area: areas[g.rand.IntN(len(areas))]}
	d := draft(it.id, paths(it.area.paths...))
	switch n := g.rand.IntN(8); {
	case n == 0:
		it.status, d.WorkItem.Status = "requires_attention", "requires_attention"
	case n < 3 && len(g.items) > 0:
		it.upstream = g.item("claimed", "in_progress", "completed")
		d.After = []string{it.upstream.id}
	}
	g.add(it)
	g.expect(
		fmt.Sprint("create ", it.id, it.area.paths, d.After),
		true,
		try(verbs.Create.Call(g.t.Context(), g.lead, d)).err,
	)
}

func (g *game) takeClaim() {
	agent, it := g.agent(""), g.item("ready")
	request, allowed := verbs.ClaimRequest{ID: it.id, TTLSeconds: 60}, g.claimable(it)
	if g.rand.IntN(3) == 0 {
		request.ID, request.Next, allowed = "", true, slices.ContainsFunc(g.items, g.claimable)
	}
	result, err := verbs.Claim.Call(g.t.Context(), agent, request)
	if !g.expect(fmt.Sprintf("%s claims %q", agent.Agent(), request.ID), allowed, err) {
		return
	}
	it = g.find(result.Claim.WorkItemID)
	equal(g.t, it.id+" was claimable", g.claimable(it), true)
	g.grant(it, result.Claim.ID, agent.Agent(), g.clock.Now().Add(time.Minute))
	equal(g.t, "fencing token", result.FencingToken, it.token)
}

func (g *game) useClaim() {
	ctx, c := g.t.Context(), pick(g, g.claims, (*modelClaim).live)
	agent := g.agent(c.agent)
	held, on := c.heldBy(agent.Agent()), fmt.Sprintf(" %s on %s by %s", c.id, c.item.id, agent.Agent())
	switch g.rand.IntN(7) {
	case 0:
		if g.expect("renew"+on, held, g.renew(agent, c.id).err) {
			c.expires = g.clock.Now().Add(time.Minute)
		}
	case 1:
		if g.expect(
			"heartbeat"+on,
			held,
			try(verbs.Heartbeat.Call(ctx, agent, verbs.HeartbeatRequest{ClaimRef: ref(c.id)})).err,
		) {
			c.item.move("in_progress")
		}
	case 2:
		repeat := c.ended == lease.ClaimReleased && c.agent == agent.Agent()
		g.expect("release"+on, repeat || (held && c.end(lease.ClaimReleased)), g.release(agent, c.id).err)
	case 3:
		g.expect(
			"revoke"+on,
			c.ended == lease.ClaimRevoked || c.end(lease.ClaimRevoked),
			try(verbs.Revoke.Call(ctx, agent, verbs.RevokeRequest{Ref: c.id})).err,
		)
	default:
		g.expect("complete"+on, c.complete(agent.Agent()), g.complete(agent, c.id).err)
	}
}

func (g *game) changeItem() {
	ctx, agent := g.t.Context(), g.agent("")
	switch g.rand.IntN(10) {
	case 0:
		it := g.item("ready", "claimed", "in_progress")
		g.expect(
			"block "+it.id,
			it.setBlocked(true),
			try(verbs.Block.Call(ctx, agent, verbs.BlockRequest{ItemRequest: named(it.id)})).err,
		)
	case 1, 2:
		it := g.item("blocked", "requires_attention")
		g.expect(
			"unblock "+it.id,
			it.setBlocked(false),
			try(verbs.Unblock.Call(ctx, agent, verbs.UnblockRequest{ItemRequest: named(it.id)})).err,
		)
	case 3:
		it := g.item("blocked", "claimed")
		g.expect("cancel "+it.id, it.retire("cancelled"), try(verbs.Cancel.Call(ctx, agent, named(it.id))).err)
	case 4:
		it := g.item("blocked", "claimed")
		result, err := verbs.Supersede.Call(ctx, agent, verbs.SupersedeRequest{ItemRequest: named(it.id)})
		if g.expect("supersede "+it.id, it.retire("superseded"), err) {
			g.handOver(it, result.Successor.ID)
		}
	case 5:
		it := g.item("completed")
		result, err := verbs.Reject.Call(ctx, agent, verbs.RejectRequest{ID: it.id, Reason: "again"})
		if g.expect("reject "+it.id, it.is("completed", "accepted") && it.retire("superseded"), err) {
			g.handOver(it, result.Successor.ID)
		}
	case 6:
		it := g.item("accepted")
		g.expect(
			"consume "+it.id,
			it.move("consumed"),
			try(verbs.Consume.Call(ctx, agent, verbs.ConsumeRequest{ID: it.id})).err,
		)
	default:
		it := g.item("completed")
		g.expect(agent.Agent()+" accepts "+it.id, g.model.accept(it, agent.Agent()), g.world.accept(agent, it.id).err)
	}
}

func (g *game) find(id string) *modelItem {
	i := slices.IndexFunc(g.items, func(it *modelItem) bool { return it.id == id })
	if i < 0 {
		g.t.Fatalf("the model has no item %s", id)
	}
	return g.items[i]
}

// compare checks every status and every live claim against the model.
func (g *game) compare() {
	list := try(verbs.List.Call(g.t.Context(), g.bob, engine.ListRequest{All: true})).ok(g.t)
	equal(g.t, "items listed and counted", []int{len(list.WorkItems), list.Total}, []int{len(g.items), len(g.items)})
	for _, item := range list.WorkItems {
		equal(g.t, "status of "+item.ID, item.Status, g.find(item.ID).status)
	}
	got, want, owned := map[string]string{}, map[string]string{}, 0
	for _, claim := range list.Claims {
		it := g.find(claim.WorkItemID)
		if got[it.id] != "" || owned&it.area.mask != 0 {
			g.t.Errorf("the claim on %s shares its item or its paths: %+v", it.id, list.Claims)
		}
		owned |= it.area.mask
		got[it.id] = fmt.Sprint(claim.ID, " ", claim.Worker, " ", claim.ExpiresAt)
	}
	for _, c := range g.claims {
		if c.live() {
			want[c.item.id] = fmt.Sprint(c.id, " ", c.agent, " ", c.expires)
		}
	}
	equal(g.t, "live claims", got, want)
}

// checkStoredClaims reads the ref's history: tokens rise, and a claim ends once, as the model says.
func (g *game) checkStoredClaims() {
	latest, tokens := map[string]lease.Grant{}, map[string]int64{}
	for _, grant := range g.storedClaims() {
		claim := grant.Claim
		switch before, known := latest[claim.ID]; {
		case !known && grant.FencingToken <= tokens[claim.WorkItemID]:
			g.t.Errorf("the token of %s did not rise past %d", claim.ID, tokens[claim.WorkItemID])
		case !known:
			tokens[claim.WorkItemID] = grant.FencingToken
		case before.Claim.Status != lease.ClaimActive:
			equal(g.t, "an ended claim", grant, before)
		}
		latest[claim.ID] = grant
	}
	equal(g.t, "stored claims", len(latest), len(g.claims))
	for _, c := range g.claims {
		stored := latest[c.id].Claim.Status
		unrecorded := stored == lease.ClaimActive && (c.live() || c.ended == lease.ClaimExpired)
		if !unrecorded {
			equal(g.t, "how "+c.id+" ended", stored, c.ended)
		}
	}
}
