package publish_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func TestTheCommitAndTheCompletionShareOnePush(t *testing.T) {
	ann := newTeam(t)
	commit := ann.work("a", "a")
	pushes := ann.pushes()
	ann.equal(ann.done(true).Ref, "refs/acop/work/a")
	ann.equal(pushes(), "state work\n")
	ann.published("refs/acop/work/a", commit)
}

func TestTheSettingSaysWhereWorkGoes(t *testing.T) {
	ann := newTeam(t)
	for setting, want := range map[string]string{"true": "refs/acop/work/true", "branch": "refs/heads/work/branch", "false": ""} {
		ann.write(".acop.yaml", "publish: "+setting+"\n")
		ann.work(setting, "x")
		ann.equal(ann.done(false).Ref, want)
	}
	ann.work("other", "x")
	ann.write(".acop.yaml", "publish: always\n")
	_, err := ann.complete(false)
	ann.refused(err, lease.CodeSchemaViolation, "true, false or branch")
}

func TestAnyCloneGetsTheWorkAndKeepsItsRefs(t *testing.T) {
	ann := newTeam(t)
	readers := []clone{ann.another("full"), ann.another("partial", "--filter=blob:none")}
	ann.work("a", "published")
	works := []publish.Work{ann.done(true)}
	ann.work("b", "by hand")
	ann.git("push", "-q", "origin", "for-b")
	works = append(works, ann.done(false))
	ann.work("c", "nowhere")
	works = append(works, ann.done(false))
	ann.git("checkout", "-q", "main")
	ann.commit("third", "3")
	ann.git("push", "-q", "origin", "main")
	for _, reader := range append(readers, ann.another("shallow", "--depth=1")) {
		refs := reader.git("for-each-ref")
		missing, err := publish.Fetch(t.Context(), reader.board, reader.repo(), works...)
		reader.refused(err, lease.CodeRecordNotFound, "was not published")
		if !slices.Equal(missing, works[2:]) {
			t.Fatalf("%s lacks %v", reader.dir, missing)
		}
		for _, work := range works[:2] {
			reader.equal(reader.git("diff", work.Base, work.Commit), ann.git("diff", work.Base, work.Commit))
		}
		reader.equal(reader.git("for-each-ref"), refs)
		if _, err := os.Stat(filepath.Join(reader.dir, ".git", "FETCH_HEAD")); err == nil {
			t.Error("FETCH_HEAD was written")
		}
	}
}

func TestCodePassesThePrePushHookOnce(t *testing.T) {
	ann := newTeam(t)
	commit := ann.work("a", "a")
	ann.git("config", "core.hooksPath", "hooks")
	ann.write("hooks/pre-push", "#!/bin/sh\necho there is a password in a.txt; exit 1\n")
	_, err := ann.complete(true)
	ann.refused(err, lease.CodeValidationRequired, "there is a password in a.txt")
	ann.published()
	ann.write("hooks/pre-push", "#!/bin/sh\ncut -d' ' -f2 >>seen\n")
	ann.done(true)
	seen, _ := os.ReadFile(filepath.Join(ann.dir, "seen"))
	ann.equal(string(seen), commit+"\n")
	ann.published("refs/acop/work/a", commit)
}

func TestAHolderWhoLosesTheLeaseDuringTheHookMovesNothing(t *testing.T) {
	ann := newTeam(t)
	ann.work("a", "a")
	lead := ann.another("lead")
	ann.write(
		".git/hooks/pre-push",
		"#!/bin/sh\nunset GIT_DIR GIT_WORK_TREE\n'"+fixtures.Binary(t)+"' -C '"+lead.dir+"' revoke a --reason late\n",
	)
	_, err := ann.complete(true)
	ann.refused(err, lease.CodeClaimRevoked, "")
	ann.published()
}

func TestALargeUploadGoesFirst(t *testing.T) {
	ann := newTeam(t)
	commit := ann.work("a", noise(2<<20))
	pushes := ann.pushes()
	ann.done(true)
	if !strings.HasSuffix(pushes(), "sent\nstate work\nsent\n") {
		t.Errorf("the pushes were %q", pushes())
	}
	ann.published("refs/acop/work/a", commit)
}

func TestLFSContentIsPublished(t *testing.T) {
	fixtures.Need(t, "git-lfs")
	ann := newTeam(t)
	ann.git("remote", "set-url", "origin", "file://"+ann.remote)
	ann.git("lfs", "install", "--local")
	ann.work("a", "a")
	ann.commit(".gitattributes", "*.bin filter=lfs -text\n")
	ann.commit("model.bin", "weights")
	work := ann.done(true)
	bob := ann.another("bob")
	bob.git("remote", "set-url", "origin", "file://"+ann.remote)
	bob.git("lfs", "install", "--local")
	bob.ok(publish.Fetch(t.Context(), bob.board, bob.repo(), work))
	if stored := bob.git("show", work.Commit+":model.bin"); !strings.Contains(stored, "oid sha256:") {
		t.Fatalf("git holds %q, and no pointer", stored)
	}
	bob.git("checkout", "-q", work.Commit)
	content, _ := os.ReadFile(filepath.Join(bob.dir, "model.bin"))
	bob.equal(string(content), "weights")
}

func TestARefusedRefLeavesTheClaimHeld(t *testing.T) {
	ann := newTeam(t)
	ann.work("a", "a")
	ann.write(
		filepath.Join(ann.remote, "hooks", "update"),
		"#!/bin/sh\ncase $1 in */work/*) echo no code today; exit 1; esac\n",
	)
	_, err := ann.complete(true)
	ann.refused(err, lease.CodeForbidden, "no code today")
	ann.equal(ann.done(false).Ref, "")
}

func TestRefsLastUntilTheWorkIsConsumedOrCancelled(t *testing.T) {
	ann := newTeam(t)
	bob := ann.another("bob")
	first := ann.work("a", "a")
	ann.done(true)
	bob.ok(verbs.Reject.Call(t.Context(), bob.board, verbs.RejectRequest{ID: "a", Reason: "Again"}))
	ann.published("refs/acop/work/a", first)
	ann.ok(verbs.Claim.Call(t.Context(), ann.board, verbs.ClaimRequest{Next: true}))
	ann.commit("a.txt", "better")
	second := ann.done(true)
	bob.equal(fixtures.Acop(t, bob.dir, "accept", second.ID).Stderr, "")
	ann.published("refs/acop/work/a", first, second.Ref, second.Commit)
	bob.ok(verbs.Consume.Call(t.Context(), bob.board, verbs.ConsumeRequest{ID: second.ID, LandedIn: second.Commit}))
	ann.published()

	kept := ann.work("b", "b")
	ann.done(true)
	ann.write(filepath.Join(ann.remote, "hooks", "update"), "#!/bin/sh\ncase $1 in */work/*) exit 1; esac\n")
	result, err := verbs.Cancel.Call(t.Context(), bob.board, verbs.ItemRequest{ID: "b"})
	bob.ok(result, err)
	if len(result.Warnings) != 1 {
		t.Errorf("the warnings are %v", result.Warnings)
	}
	ann.published("refs/acop/work/b", kept)
}

func TestABranchThatSomebodyAddedToStays(t *testing.T) {
	ann := newTeam(t)
	ann.write(".acop.yaml", "publish: branch\n")
	for _, id := range []string{"a", "b"} {
		ann.work(id, id)
		ann.done(false)
	}
	added := ann.commit("more", "more")
	ann.git("push", "-q", "origin", "HEAD:work/b")
	for _, id := range []string{"a", "b"} {
		ann.ok(verbs.Cancel.Call(t.Context(), ann.board, verbs.ItemRequest{ID: id}))
	}
	ann.published("refs/heads/work/b", added)
}

func TestCommitsTravelThroughAServerAsBundles(t *testing.T) {
	hub := newTeam(t)
	ada, bob := hub.another("ada"), hub.another("bob", "--depth=1").through(hub, "bob")
	hub.equal(fixtures.Acop(t, hub.dir, "create", "A", "--id", "a").Stderr, "")
	ada = ada.through(hub, "ada")
	commit := ada.take("a", "from ada")

	send := func(c clone, bundle string) error {
		req := publish.UploadRequest{
			ClaimRef: engine.ClaimRef{Ref: "a"},
			History:  []string{commit},
			Bundle:   []byte(bundle),
		}
		_, err := publish.Upload.Call(t.Context(), c.board, req)
		return err
	}
	ada.git("bundle", "create", "-q", ".git/own", "origin/main..HEAD")
	own, _ := os.ReadFile(filepath.Join(ada.dir, ".git", "own"))
	bob.refused(send(bob, string(own)), lease.CodeUnauthorizedWorker, "")
	ada.refused(send(ada, "a letter"), lease.CodeSchemaViolation, "not a git bundle")
	ada.refused(send(ada, string(own[:len(own)-30])), lease.CodeSchemaViolation, "damaged")
	ada.refused(send(ada, strings.Repeat("x", publish.MaxBundleBytes+1)), lease.CodeLimit, "32 MiB")
	ada.write(".git/hooks/pre-push", "#!/bin/sh\necho not today >&2; exit 1\n")
	_, err := ada.complete(true)
	ada.refused(err, lease.CodeValidationRequired, "not today")
	hub.published()

	ada.write(".git/hooks/pre-push", "#!/bin/sh\n")
	work := ada.done(true)
	hub.published("refs/acop/work/a", commit)
	bob.ok(publish.Fetch(t.Context(), bob.board, bob.repo(), work))
	bob.equal(bob.git("show", commit+":a.txt"), "from ada")
	bob.git("fsck", "--connectivity-only", commit)
}

func TestAServerKeepsItsOwnCommitsPrivate(t *testing.T) {
	hub := newTeam(t)
	ada := hub.another("ada").through(hub, "ada")
	main := hub.git("rev-parse", "HEAD")
	private := hub.commit("draft", "private")
	ctx := t.Context()
	for id, change := range map[string]*lease.Change{"tip": {Commit: private}, "base": {Commit: main, Base: private}} {
		hub.equal(fixtures.Acop(t, hub.dir, "create", id, "--id", id).Stderr, "")
		ada.ok(verbs.Claim.Call(ctx, ada.board, verbs.ClaimRequest{ID: id}))
		ada.ok(verbs.Complete.Call(ctx, ada.board, verbs.CompleteRequest{Change: change}))
		got, err := publish.Download.Call(ctx, ada.board, publish.DownloadRequest{IDs: []string{id}})
		if err != nil || got.Bundle != nil {
			t.Errorf("the download of %s gave a bundle, or %v", id, err)
		}
	}

	ada.equal(fixtures.Acop(t, hub.dir, "create", "A", "--id", "a").Stderr, "")
	ada.ok(verbs.Claim.Call(ctx, ada.board, verbs.ClaimRequest{ID: "a"}))
	_, err := verbs.Complete.Call(ctx, ada.board,
		verbs.CompleteRequest{Change: &lease.Change{Commit: private}, Publish: "ref"})
	ada.refused(err, lease.CodeUsage, "not uploaded")

	ada.git("pull", "-q", hub.dir, "main")
	child := ada.commit("child", "child")
	ada.git("bundle", "create", "-q", ".git/child", "HEAD~..HEAD")
	bundle, err := os.ReadFile(filepath.Join(ada.dir, ".git", "child"))
	ada.ok(bundle, err)
	_, err = publish.Upload.Call(ctx, ada.board, publish.UploadRequest{History: []string{child}, Bundle: bundle})
	ada.refused(err, lease.CodeSchemaViolation, "neither published nor uploaded")
	hub.published()

	// Whoever has the commit can send it.
	ada.done(true)
	hub.published("refs/acop/work/a", child)
}
