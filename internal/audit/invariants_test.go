package audit_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/gitstore"
	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// mutation changes the last real commit of a verb: the verb that it names, or a file that it or the board has.
// An empty pattern removes the file. A path that ends in a slash stands for a file below it, a changed one if there is any.
type mutation struct{ of, verb, path, pattern, with string }

func mutations() map[string]mutation {
	item, active, ended, note := board.ItemPath, board.ActiveDir+"/", board.EndedDir+"/", board.EntriesDir+"/"
	fact := func(of, id, field string) mutation {
		return mutation{of, "", item(id), `"acop": \{`, `"acop": {` + field + `,`}
	}
	const blocker = `"blockers": [{"blocker_code": "x.a.b", "severity": "low", "summary": "s"}], "acop": {`
	return map[string]mutation{
		"creation-verb": {of: "import", verb: "post"}, "successor-copy": {of: "import", verb: "reject"},
		"status-verb": {of: "accept", verb: "post"}, "claim-verb": {of: "claim", verb: "post"},
		"renewal-verb": {of: "renew", verb: "heartbeat"}, "progress-verb": {of: "heartbeat", verb: "post"},
		"release-by-holder": {of: "complete", verb: "post"}, "revocation-verb": {of: "revoke", verb: "post"},
		"entry-verb": {of: "post", verb: "edit"}, "block-verb": {of: "block", verb: "post"},
		"unblock-verb": {of: "unblock", verb: "post"}, "token-verb": {of: "token", verb: "post"},
		"policy-verb": {of: "config", verb: "post"},

		"item-fresh":           fact("import", "waiting", `"fencing_token": 3`),
		"import-verb":          {"import", "create", item("waiting"), `"acop": \{`, `"acop": {"imported": true,`},
		"first-status":         {"import", "", item("free"), `"ready"`, `"released"`},
		"item-kept":            {"post", "", item("free"), "", ""},
		"item-final":           {"config", "", item("free"), `"medium"`, `"low"`},
		"claim-ended":          {"complete", "", ended, "", ""},
		"claim-exists":         {"claim", "", active, "", ""},
		"fencing-token":        fact("post", "waiting", `"fencing_token": 3`),
		"past-claims":          fact("post", "waiting", `"past_claims": [{}]`),
		"status-table":         {"post", "", item("done"), `"status": "completed"`, `"status": "ready"`},
		"completion-by-holder": {"complete", "", item("done"), `"ann"`, `"eve"`},
		"completion-due":       {"complete", "", item("done"), `"acop": \{`, `"validation_requirements": [{"requirement_id": "r"}], "acop": {`},
		"completion-final":     {"post", "", item("done"), `"completed_at_utc": "2026`, `"completed_at_utc": "2025`},
		"acceptance-allowed":   {"accept", "", item("done"), `"bob"`, `"ann"`},
		"gates-kept":           {"accept", "", item("done"), `"bob"`, `"ANN"`},
		"acceptance-own":       {"accept", "", item("done"), `"bob"`, `"eve"`},
		"acceptance-final":     {"config", "", item("done"), `"bob"`, `"eve"`},
		"edit-verb":            {"post", "", item("free"), `"medium"`, `"low"`},
		"terms-fixed":          {"post", "edit", item("held"), `"src"`, `"."`},
		"block-open":           {"post", "edit", item("done"), `"acop": \{`, blocker},
		"review-not-deferred":  fact("post", "waiting", `"review_at_acceptance": true`),
		"origin-fixed":         fact("post", "waiting", `"supersedes": "free"`),
		"successor-status":     fact("post", "waiting", `"superseded_by": "free"`),
		"upstream-kept":        {"post", "", item("waiting"), `"done"`, `"free"`},
		"no-cycle":             {"post", "edit", item("waiting"), `"done"`, `"waiting"`},
		"upstream-awaited":     {"post", "", item("waiting"), `_id": "done"`, `_id": "free"`},
		"awaited-upstream":     {"post", "edit", item("waiting"), `"after": \[[^\]]*\]`, `"after": []`},

		"claim-sole":      {"claim", "", active, `"done"`, `"held"`},
		"claim-exclusive": {"claim", "", active, `"docs"`, `"src/x"`},
		"claim-as-item":   {"claim", "", active, `"docs"`, `"other"`},
		"claim-terms":     {"renew", "", active, `"src"`, `"other"`},
		"claim-own":       {"claim", "", active, `"ann"`, `"eve"`},
		"lease-length":    {"claim", "", active, `"expires_at_utc": "2026`, `"expires_at_utc": "2027`},
		"lease-date":      {"claim", "", active, `"granted_at_utc": "2026`, `"granted_at_utc": "2025`},
		"claim-kept":      {"renew", "", active, "", ""},
		"end-of-grant":    {"complete", "", ended, `"docs"`, `"other"`},
		"end-complete":    {"complete", "", item("done"), "", ""},
		"expiry-due":      {"revoke", "", ended, `"revoked"`, `"expired"`},

		"entry-appended":  {"post", "", note, `"held"`, `"free"`},
		"entry-author":    {"post", "", note, `"ann"`, `"eve"`},
		"entry-final":     {"config", "", note, "careful", "fine"},
		"entry-kept":      {"config", "", note, "", ""},
		"end-final":       {"config", "", ended, `"ann"`, `"eve"`},
		"end-kept":        {"config", "", ended, "", ""},
		"token-final":     {"config", "", board.TokensDir + "/", `"worker"`, `"lead"`},
		"token-kept":      {"config", "", board.TokensDir + "/", "", ""},
		"receipt-own":     {"token", "", board.ReceiptsDir + "/", `"verb": "token"`, `"verb": "post"`},
		"receipt-final":   {"config", "", board.ReceiptsDir + "/", `"verb": "token"`, `"verb": "post"`},
		"receipt-kept":    {"config", "", board.ReceiptsDir + "/", "", ""},
		"policy-kept":     {"post", "", board.PolicyFile, "", ""},
		"format-kept":     {"post", "", board.FormatFile, "", ""},
		"format-readable": {"post", "", board.FormatFile, `"format_version": \d+`, `"format_version": 99`},
		"format-rises":    {"post", "", board.FormatFile, `"format_version": \d+`, `"format_version": 1`},
	}
}

// withoutCase names the invariants for which the table has no case yet. Nothing may join it.
var withoutCase = strings.Fields(`claimed-ready completion-trespass claim-new claim-live entry-unique entry-item
	roster-start roster-keys roster-verb roster-own-key
	roster-kept format-verb file-known`)

func TestInvariantsFire(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t), t.Context()
	must(s.Renew(ctx, verbs.RenewRequest{TTLSeconds: 60}))
	must(s.Heartbeat(ctx, verbs.HeartbeatRequest{}))
	must(s.As(verbs.Caller{Agent: "bob"}).Accept(ctx, verbs.AcceptRequest{ID: "done"}))
	must(s.Revoke(ctx, verbs.RevokeRequest{Ref: "held"}))
	must(s.Block(ctx, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "free"}}))
	must(s.Unblock(ctx, verbs.UnblockRequest{ItemRequest: verbs.ItemRequest{ID: "free"}}))
	must(s.Cancel(ctx, verbs.ItemRequest{ID: "free"}))
	must(s.As(verbs.Caller{Agent: "ann", IdempotencyKey: "k"}).CreateToken(ctx, verbs.TokenRequest{Agent: "eve", SHA256: strings.Repeat("a", 64)}))
	must(s.Config(ctx, verbs.ConfigRequest{DefaultTTLSeconds: new(int64(90))}))
	store := gitstore.Objects(must(gitstore.Discover(ctx, s.dir)))
	defer func() { _ = store.Close() }()
	last := map[string]*gitstore.Commit{}
	for commit, err := range store.History(gitstore.Hash(fixtures.Git(t, s.dir, "rev-parse", "acop/state"))) {
		verb := board.ParseRecord(must(commit, err)).Verb
		last[verb] = cmp.Or(last[verb], commit)
	}
	cases := mutations()
	for _, name := range audit.FileInvariants() {
		m, ok := cases[name]
		if !ok {
			if !slices.Contains(withoutCase, name) {
				t.Errorf("%s has no case that makes it fire", name)
			}
			continue
		}
		if broken := (mutation{}).apply(store, last[m.of]); len(broken) > 0 {
			t.Errorf("the real %s breaks %v", m.of, broken)
		}
		if broken := m.apply(store, last[m.of]); !slices.Contains(broken, name) {
			t.Errorf("the case for %s breaks %v", name, broken)
		}
	}
}

// apply makes the commit's changes again, mutated, and returns the invariants that this breaks.
func (m mutation) apply(store *gitstore.Store, commit *gitstore.Commit) []string {
	files, tree := board.New("", nil), must(store.At(commit.Hash))
	step := &audit.Step{Record: board.ParseRecord(commit)}
	step.Before, step.After = files.Unchecked(must(store.At(commit.Parent))), files.Unchecked(must(store.At(commit.Parent)))
	step.Verb = cmp.Or(m.verb, step.Verb)
	path := m.path
	if dir, ok := strings.CutSuffix(path, "/"); ok {
		path = must(tree.Diff("", dir))[0].Path
	}
	for _, change := range must(tree.Diff(step.Before.Root(), "")) {
		if change.New == "" {
			must(0, step.After.Delete(change.Path))
			continue
		}
		must(0, step.After.Put(change.Path, must(tree.Blob(change.New))))
		if m.path != "" && strings.HasPrefix(change.Path, m.path) {
			path = change.Path
		}
	}
	if m.pattern != "" {
		must(0, step.After.Put(path, regexp.MustCompile(m.pattern).ReplaceAll(must(step.After.Read(path)), []byte(m.with))))
	} else if path != "" {
		must(0, step.After.Delete(path))
	}
	return must(table.Extensions.Trust("", func(string) {}).Broken(step))
}

func TestReleasedAuthorizeAgreesWithTheRows(t *testing.T) {
	for _, row := range table.Verbs {
		for _, role := range append(lease.Roles(), lease.RoleRelay) {
			want := role == lease.RoleLead || slices.Contains(row.Roles, role)
			if got := lease.Authorize("ann", []lease.Role{role}, row.Name) == nil; row.Roles != nil && got != want {
				t.Errorf("%s as %s: lease.Authorize allows it: %v, the row: %v", row.Name, role, got, want)
			}
		}
	}
}

func TestBlockAfterCancelledUpstreamVerifies(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t), t.Context()
	must(s.As(verbs.Caller{Agent: "bob"}).Accept(ctx, verbs.AcceptRequest{ID: "done"}))
	must(s.Cancel(ctx, verbs.ItemRequest{ID: "done"}))
	must(s.Block(ctx, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "waiting"}}))
	must(s.Verify(ctx, verbs.VerifyRequest{}))
}
