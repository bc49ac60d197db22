package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"acop/gitstore"
	"acop/internal/admin/setup"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/signing"
	"acop/lease"
)

// DoctorResult is what was checked, in order. A check that needs a failed one is left out.
type DoctorResult struct {
	engine.Reply
	// Board is "open" or "signed", once the board has been read.
	Board  string      `json:"board,omitempty"`
	Checks []Diagnosis `json:"checks"`
}

// Diagnosis is one check. Its status is "ok", "warning" or "failed".
type Diagnosis struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
	code   lease.Code
}

// Failure returns the failed checks as one error with the first one's code, or nil.
func (r *DoctorResult) Failure() error {
	var failure *lease.Error
	for _, check := range r.Checks {
		if check.Status != "failed" {
			continue
		}
		if failure == nil {
			failure = lease.Errorf(check.code, "the %s check failed", check.Name).Hint("%s", check.Fix)
		}
		failure.Details.Reasons = append(failure.Details.Reasons, lease.Reason{
			Code: check.Name, Message: check.Detail, Hint: check.Fix,
		})
	}
	if failure == nil {
		return nil
	}
	return failure
}

// passes records a check, and reports whether it passed.
func (r *DoctorResult) passes(name, detail string, err error) bool {
	check := Diagnosis{Name: name, Status: "ok", Detail: detail}
	if err != nil {
		cause := lease.AsError(engine.Explain(err))
		check = Diagnosis{
			Name: name, Status: "failed", Detail: cause.Message, Fix: cause.Details.Hint, code: cause.Code,
		}
		// The usual hints for these two point here.
		switch cause.Code {
		case lease.CodeUnavailable:
			check.Fix = "check the network, and the URL in: git remote -v"
		case lease.CodeUnauthenticated:
			check.Fix = "set up a credential helper, or load your key with ssh-add, " +
				"until git fetch works without a prompt"
		}
	}
	r.Checks = append(r.Checks, check)
	return err == nil
}

// Doctor checks git, the caller's identity, the remote, push permission, the clock, the guard and the fleet's
// commands. It writes nothing.
func Doctor(ctx context.Context, options engine.Options, extensions engine.Extensions) *DoctorResult {
	r := &DoctorResult{Reply: engine.Reply{ProtocolVersion: lease.Version}}
	ctx, cancel := deadline.After(ctx, cmp.Or(options.Timeout, engine.DefaultTimeout))
	defer cancel()
	repo, err := git.Discover(ctx, options.Dir)
	var version string
	if err == nil {
		version, err = repo.Version(ctx)
	}
	if !r.passes("git", version, err) {
		return r
	}
	b, err := engine.Open(ctx, options, extensions)
	if err != nil {
		r.passes("settings", "", err)
		return r
	}
	defer func() { _ = b.Close() }()
	if address, err := repo.Email("NAME"); address != "" || err != nil {
		r.passes("email", address, err)
	}
	examine(ctx, b, r)
	examineGuard(context.WithoutCancel(ctx), repo, r)
	examineFleet(context.WithoutCancel(ctx), repo, r)
	return r
}

// examineGuard has nothing to say in a clone that never had the guard.
func examineGuard(ctx context.Context, repo *git.Repo, r *DoctorResult) {
	switch installed, missing, err := setup.MissingHooks(ctx, repo); {
	case installed && len(missing) > 0:
		r.Checks = append(r.Checks, Diagnosis{
			Name: "guard", Status: "warning", Detail: "was installed, but is gone from " + strings.Join(missing, ", "),
			Fix: "acop setup hooks",
		})
	case installed || err != nil:
		r.passes("guard", "runs in this worktree's hooks", err)
	}
}

func examine(ctx context.Context, b *engine.Board, r *DoctorResult) {
	tree, err := b.Store().Read(ctx)
	if !r.passes("remote", cmp.Or(b.Store().URL(), "none; this repository owns the board"), err) {
		return
	}
	v, err := b.ViewAt(ctx, tree, b.Now())
	if err == nil {
		defer v.Close()
		err = firstDamage(v)
	}
	if !r.passes("board", fmt.Sprintf("%s, at %.12s", b.Location(), tree.Commit()), err) {
		return
	}
	examineIdentity(b, v, r)
	ownerTime, err := b.Store().TryPush(ctx, tree.Commit())
	r.passes("push", "the owner takes your credentials, in a dry run that tries no hook and no rule", err)
	examineBranch(ctx, b, v, r)
	r.Checks = append(r.Checks, checkClock(b, tree.Commit(), ownerTime))
}

func examineIdentity(b *engine.Board, v *engine.View, r *DoctorResult) {
	r.Board = v.Kind()
	switch {
	case v.Members == nil:
		r.passes("signing", "this is an open board: whoever can push may act under any name", nil)
		r.passes("identity", b.Agent()+", "+settings.AgentSource(b.Here(), b.Options().Agent), nil)
		return
	case b.Location().Trust == "":
		r.Checks = append(r.Checks, Diagnosis{
			Name: "signing", Status: "warning", Detail: engine.Unpinned, Fix: engine.PinHint,
		})
	default:
		r.passes("signing", fmt.Sprintf("this is a signed board, proved from %.12s", b.Location().Trust), nil)
	}
	key, member, err := b.Signer(v.Members, false)
	if lease.HasCode(err, lease.CodeUnauthenticated) {
		refusal := lease.AsError(err)
		r.Checks = append(r.Checks, Diagnosis{
			Name: "identity", Status: "warning", Detail: "you can only read: " + refusal.Message,
			Fix: refusal.Details.Hint,
		})
		return
	}
	if err != nil {
		r.passes("identity", "", err)
		return
	}
	r.passes("identity",
		fmt.Sprintf("%s %v, by the key %s", member.Name, member.Roles, signing.Fingerprint(key.Public)), nil)
}

func firstDamage(v *engine.View) error {
	damaged, err := v.Damaged()
	if len(damaged) > 0 {
		return damaged[0]
	}
	if _, err := v.Policy(); err != nil {
		return err
	}
	if _, err := v.ActiveGrants(); err != nil {
		return err
	}
	return err
}

const (
	toleratedSkew   = time.Minute
	commitsCompared = 50
)

// checkClock compares the clock with the owner's or, where that is unknown, with recent writers'.
func checkClock(b *engine.Board, tip gitstore.Hash, ownerTime time.Time) Diagnosis {
	now := b.Now()
	skewed := func(format string, args ...any) Diagnosis {
		return Diagnosis{
			Name: "clock", Status: "warning", Detail: fmt.Sprintf(format, args...),
			Fix: "turn on time synchronisation (NTP) where the clock is wrong; until then leases end early or late",
		}
	}
	if skew := now.Sub(ownerTime).Abs(); !ownerTime.IsZero() {
		if skew > toleratedSkew {
			return skewed("this clock differs from the remote's by %s", skew.Round(time.Second))
		}
		return Diagnosis{Name: "clock", Status: "ok", Detail: "agrees with the remote's"}
	}
	later, compared := board.Record{Agent: "this machine", At: now}, 0
	for commit, err := range b.Store().History(tip) {
		compared++
		if err != nil || compared > commitsCompared {
			break
		}
		earlier := board.ParseRecord(commit)
		if lead := earlier.At.Sub(later.At); lead > toleratedSkew {
			return skewed("the clock of %s is at least %s ahead of that of %s",
				earlier.Agent, lead.Round(time.Second), later.Agent)
		}
		later = earlier
	}
	return Diagnosis{Name: "clock", Status: "ok", Detail: "no recent write is dated out of order"}
}
