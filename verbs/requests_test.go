package verbs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/gitstore"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// leave stores a request as a clone does that is then killed. The format is spelled out, since other versions of acop
// read it.
func (w *world) leave(id, body string) {
	w.t.Helper()
	base := fixtures.Git(w.t, w.owner, "rev-parse", boardRef)
	header := fmt.Sprintf(
		`{"ID":%q,"Lifetime":%d,"Since":%q,"Base":%q,"Made":%s}`,
		id,
		time.Minute,
		base,
		base,
		encode(w.t, time.Now()),
	)
	commit := fixtures.Git(w.t, w.owner, "commit-tree", "-m", header, "-m", body, fixtures.Git(w.t, w.owner, "mktree"))
	fixtures.Git(w.t, w.owner, "update-ref", gitstore.RequestPrefix+text.Digest(boardRef, 8)+"/"+id, commit)
}

func (w *world) body(verb, request string) string {
	return fmt.Sprintf(`{"verb":%q,"request":%s,"agent":"cy","at_utc":%s}`, verb, request, encode(w.t, w.clock.Now()))
}

func (w *world) requests() string {
	return fixtures.Git(w.t, w.owner, "for-each-ref", gitstore.RequestPrefix)
}

// behind gives bob a tip that is out of date, so that his next write fetches the requests.
func (w *world) behind() {
	w.t.Helper()
	try(verbs.Status.Call(w.t.Context(), w.bob, verbs.StatusRequest{})).ok(w.t)
	w.plan(draft("filler"))
}

func TestOthersRequestsAreDecidedByTheSameRules(t *testing.T) {
	w := newWorld(t)
	w.plan(draft("free"), draft("held"), draft("untouched"))
	w.claim(w.ada, "held").ok(t)
	w.behind()
	w.leave("taken", w.body("claim", `{"work_item_id":"held"}`))
	w.leave("garbled", "{")
	w.leave("stays", w.body("cancel", `{"work_item_id":"untouched"}`))
	w.leave("newer", w.body("claim", `{"work_item_id":"untouched","exclusive":true}`))
	w.leave("nameless", strings.Replace(w.body("claim", `{"work_item_id":"untouched"}`), "cy", "", 1))
	publishes := w.body("complete", `{"ref":"held","publish":"ref","change":{"commit":"`+strings.Repeat("a", 40)+`"}}`)
	w.leave("publishes", strings.Replace(publishes, `"cy"`, `"ada"`, 1))
	// This caller's clock is behind, and its lease counts from there.
	w.clock.Advance(-10 * time.Second)
	w.leave("good", w.body("claim", `{"work_item_id":"free","requested_ttl_seconds":60}`))
	w.clock.Advance(10 * time.Second)

	try(verbs.Import.Call(t.Context(), w.bob, verbs.ImportRequest{Drafts: []lease.Draft{draft("own")}})).ok(t)
	equal(t, "requests", w.requests(), "")
	w.wantStatus("untouched", lease.Ready)
	w.wantStatus("held", lease.Claimed)
	conflict := w.claim(w.bob, "free").refused(t, lease.CodeClaimConflict)
	equal(t, "holder", conflict.Details.Holder, "cy")
	equal(t, "end of the lease", conflict.Details.ExpiresAt, w.clock.Now().Add(50*time.Second))
}

func TestVerbsThatTravelGetTheirReplies(t *testing.T) {
	fixtures.Need(t, "sh")
	w := newWorld(t)
	w.behind()
	hooks := t.TempDir()
	seen := filepath.Join(hooks, "seen")
	hook := "#!/bin/sh\ngrep '^0* .* " + gitstore.RequestPrefix + "' |\n" +
		"while read old new ref; do git cat-file -p $new >>'" + seen + "'; done\n"
	equal(t, "error", os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte(hook), 0o700), nil)
	fixtures.Git(t, w.owner, "config", "core.hooksPath", hooks)
	// Another clone's request makes a crowd. After the first write bob fetches first, or already knows of one.
	travels := func(verb string) func() {
		w.leave("before-"+verb, w.body("post", `{"work_item_id":"filler","summary":"hello"}`))
		_ = os.Remove(seen)
		return func() {
			t.Helper()
			contains(t, string(try(os.ReadFile(seen)).ok(t)), `"verb":"`+verb+`"`)
			equal(t, "requests", w.requests(), "")
		}
	}

	check := travels("create")
	urgent := draft("", func(d *lease.Draft) { d.WorkItem.Title, d.WorkItem.Priority = "New", "urgent" })
	created := try(verbs.Create.Call(t.Context(), w.bob, urgent)).ok(t)
	check()
	id := created.WorkItem.ID

	check = travels("claim")
	claimed := w.next(w.bob).ok(t)
	check()
	equal(t, "claimed item", claimed.Claim.WorkItemID, id)

	before := string(try(os.ReadFile(seen)).ok(t))
	try(
		verbs.Create.Call(t.Context(), w.bob.As(engine.Caller{Agent: "bob", IdempotencyKey: "mine"}), draft("keyed")),
	).ok(t)
	equal(t, "requests seen after a write with a key", string(try(os.ReadFile(seen)).ok(t)), before)

	check = travels("renew")
	w.clock.Advance(time.Second)
	equal(t, "renewed lease", w.renew(w.bob, id).ok(t).Claim.ExpiresAt, claimed.Claim.ExpiresAt.Add(time.Second))
	check()

	check = travels("complete")
	equal(t, "completed claim", w.complete(w.bob, id).ok(t).Completion.ClaimID, claimed.Claim.ID)
	check()
}

func TestARetryIsNotFollowedByItsRequest(t *testing.T) {
	w := newWorld(t)
	w.plan(draft("api"), draft("web"))
	base := fixtures.Git(t, w.owner, "rev-parse", boardRef)
	request := w.body("claim", `{"next":true}`)
	w.leave("lost", request)
	w.next(w.bob.As(engine.Caller{Agent: "cy", IdempotencyKey: "acop-retry-lost-" + base[:12]})).ok(t)
	equal(t, "requests", w.requests(), "")

	// The push that stores a request can also arrive after the retry.
	tip := fixtures.Git(t, w.owner, "rev-parse", boardRef)
	fixtures.Git(t, w.owner, "update-ref", boardRef, base)
	w.leave("lost", request)
	fixtures.Git(t, w.owner, "update-ref", boardRef, tip)
	w.plan(draft("later"))
	equal(t, "requests", w.requests(), "")
	w.wantStatus("api", lease.Claimed)
	w.wantStatus("web", lease.Ready)
}
