package verbs_test

import (
	"slices"
	"time"

	"acop/lease"
)

// The model restates the protocol without calling the rules under test. Each
// method returns whether the verb must succeed, and if so applies it.

var transitions = map[lease.Status][]lease.Status{
	"requires_attention": {"ready", "blocked", "cancelled", "superseded"},
	"blocked":            {"ready", "cancelled", "superseded"},
	"ready":              {"claimed", "blocked", "cancelled", "superseded"},
	"claimed":            {"in_progress", "ready", "released", "cancelled", "superseded"},
	"in_progress":        {"completed", "ready", "released", "cancelled", "superseded"},
	"completed":          {"accepted", "cancelled", "superseded"},
	"accepted":           {"consumed", "cancelled", "superseded"},
}

// Two areas overlap when their masks share a bit.
var areas = []area{
	{nil, 0},
	{[]string{"src"}, 0b011},
	{[]string{"src/a.go"}, 0b001},
	{[]string{"src/b/**"}, 0b010},
	{[]string{"docs"}, 0b100},
}

type area struct {
	paths []string
	mask  int
}

type modelItem struct {
	id                  string
	status              lease.Status
	area                area
	upstream, successor *modelItem
	waits, blocked      bool
	claim               *modelClaim
	token               int64
	// authors completed it, or an earlier round.
	authors []string
}

type modelClaim struct {
	id, agent string
	item      *modelItem
	expires   time.Time
	ended     lease.ClaimStatus
}

type model struct {
	items  []*modelItem
	claims []*modelClaim
}

func (it *modelItem) is(statuses ...lease.Status) bool { return slices.Contains(statuses, it.status) }

func (it *modelItem) open() bool {
	return it.claim != nil || it.is("ready", "blocked", "requires_attention")
}

func (it *modelItem) move(to lease.Status) bool {
	legal := slices.Contains(transitions[it.status], to)
	if legal {
		it.status = to
	}
	return legal
}

func (it *modelItem) updateStatus() {
	if it.is("blocked") {
		it.move("ready")
	}
	if it.is("ready") && (it.waits || it.blocked) {
		it.move("blocked")
	}
}

func (it *modelItem) link() {
	for it.upstream != nil && it.upstream.successor != nil {
		it.upstream = it.upstream.successor
	}
	it.waits = it.upstream != nil && !it.upstream.is("accepted", "consumed")
	it.updateStatus()
}

func (it *modelItem) setBlocked(blocked bool) bool {
	onlyWaits := !blocked && !it.blocked && it.waits && !it.is("requires_attention")
	if !it.open() || onlyWaits {
		return false
	}
	if it.blocked = blocked; !blocked && it.is("requires_attention") {
		it.move("ready")
	}
	it.updateStatus()
	return true
}

func (it *modelItem) retire(to lease.Status) bool {
	if !it.move(to) {
		return false
	}
	if it.claim != nil {
		it.claim.ended, it.claim = "revoked", nil
	}
	return true
}

func (c *modelClaim) live() bool { return c.item.claim == c }

func (c *modelClaim) heldBy(agent string) bool { return c.live() && c.agent == agent }

func (c *modelClaim) end(how lease.ClaimStatus) bool {
	if !c.live() {
		return false
	}
	c.ended, c.item.claim = how, nil
	c.item.move("ready")
	c.item.updateStatus()
	return true
}

func (c *modelClaim) complete(agent string) bool {
	it := c.item
	if !c.heldBy(agent) || it.blocked || it.waits {
		return false
	}
	it.move("in_progress")
	c.ended, it.claim, it.authors = "released", nil, append(it.authors, agent)
	return it.move("completed")
}

func (m *model) add(it *modelItem) {
	m.items = append(m.items, it)
	it.link()
}

func (m *model) claimable(it *modelItem) bool {
	return it.is("ready") && !slices.ContainsFunc(m.items, func(other *modelItem) bool {
		return other.claim != nil && other.area.mask&it.area.mask != 0
	})
}

func (m *model) grant(it *modelItem, id, agent string, expires time.Time) {
	it.move("claimed")
	it.token++
	it.claim = &modelClaim{id: id, agent: agent, item: it, expires: expires}
	m.claims = append(m.claims, it.claim)
}

func (m *model) relink(upstream *modelItem) {
	for _, it := range m.items {
		if it.upstream == upstream {
			it.link()
		}
	}
}

func (m *model) accept(it *modelItem, agent string) bool {
	if slices.Contains(it.authors, agent) || !it.move("accepted") {
		return false
	}
	m.relink(it)
	return true
}

func (m *model) handOver(it *modelItem, successorID string) {
	it.successor = &modelItem{
		id:       successorID,
		status:   "ready",
		area:     it.area,
		upstream: it.upstream,
		blocked:  it.blocked,
		authors:  it.authors,
	}
	m.add(it.successor)
	m.relink(it)
}

func (m *model) expire(now time.Time) {
	for _, c := range m.claims {
		if !now.Before(c.expires) {
			c.end("expired")
		}
	}
}
