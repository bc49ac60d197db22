// Package agenthook answers the hooks of coding agents: it primes, renews, stops an edit and reminds.
package agenthook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

const (
	// Timeout bounds each call to the board, well within the time that a client gives a hook.
	Timeout = 8 * time.Second
	// After a failure, the hook stays off the network for this long.
	failurePause = time.Minute
	// A server leaves no state in the clone, so it is asked this often whether a renewal is due.
	pollInterval = 20 * time.Second
	// A lease that ended longer ago than this is no news.
	recentLoss = time.Hour
)

// Hook answers one event.
type Hook struct {
	Repo *git.Repo
	// Open returns the board, which replaces any that it returned before. Offline, it reads the last state seen.
	Open func(ctx context.Context, offline bool) (engine.Service, error)
	// Prime returns the text of acop prime.
	Prime func(context.Context, engine.Service) (string, error)
	Now   time.Time
	// Served is set where the board is behind a server.
	Served bool
	// Supervised is set under run, ship and review, which renew and complete by themselves. Brief is their ACOP_BRIEF.
	Supervised bool
	Brief      string
}

// Answer returns the reply to an event. It is valid even with an error, which must not stop the agent.
func (h *Hook) Answer(ctx context.Context, e Event) (Reply, error) {
	var message string
	var err error
	switch e.Name {
	case "SessionStart", "sessionStart":
		message, err = h.start(ctx)
	case "PreToolUse", "BeforeTool", "preToolUse":
		message, err = h.edit(ctx, e)
	case "PostToolUse", "AfterTool", "postToolUse":
		message, err = h.renew(ctx)
	case "Stop", "AfterAgent", "stop":
		message, err = h.remind(ctx, e)
	}
	h.noteFailure(err)
	return e.reply(message), err
}

func (h *Hook) noteFailure(err error) {
	if lease.HasCode(err, lease.CodeUnavailable) || engine.OutOfReach(err) {
		h.remember(func(m *memory) { m.Failed = h.Now })
	}
}

func (h *Hook) paused() bool { return h.Now.Sub(h.recall().Failed).Abs() < failurePause }

// holdings is the owner's state if that is wanted and in reach, else the last one seen, else empty.
func (h *Hook) holdings(ctx context.Context, fresh bool) (*verbs.HoldingsResult, error) {
	if h.Served && h.paused() {
		return &verbs.HoldingsResult{}, nil
	}
	fresh = fresh && !h.paused()
	board, err := h.Open(ctx, !fresh)
	if err != nil {
		return nil, err
	}
	holdings, err := verbs.Holdings.Call(ctx, board, verbs.HoldingsRequest{})
	if err == nil && fresh && holdings.Stale {
		h.remember(func(m *memory) { m.Failed = h.Now })
	}
	return holdings, err
}

func (h *Hook) start(ctx context.Context) (string, error) {
	if h.Supervised {
		if h.Brief == "" {
			return "", nil
		}
		return "acop started you on one item, and keeps its lease. Claim nothing else. Your task is in the file " +
			h.Brief, nil
	}
	board, err := h.Open(ctx, h.paused())
	if err != nil {
		return "", err
	}
	return h.Prime(ctx, board)
}

// edit objects to a change under somebody else's live claim.
func (h *Hook) edit(ctx context.Context, e Event) (string, error) {
	var holdings *verbs.HoldingsResult
	for _, file := range e.files() {
		if !filepath.IsAbs(file) {
			file = filepath.Join(e.Dir, file)
		}
		tree, path := h.locate(ctx, file)
		if tree == nil {
			continue
		}
		if holdings == nil {
			var err error
			holdings, err = h.holdings(ctx, true)
			if err != nil {
				return "", err
			}
		}
		for _, grant := range holdings.Live {
			// An agent that works in another worktree may have claimed under that worktree's name.
			worker := grant.Claim.Worker
			own := worker == holdings.Agent || (tree.GitDir != h.Repo.GitDir && worker == settings.Agent(tree, ""))
			if !own && grant.Touched([]string{path}) >= 0 {
				return fmt.Sprintf(
					"acop: %s. You are %s. Leave this file alone, or write to its holder: acop post %s TEXT",
					text.Line(grant.Conflict("this edit", path, holdings.Now).Message), text.Line(holdings.Agent),
					text.ShellWord(grant.Claim.WorkItemID)), nil
			}
		}
	}
	return "", nil
}

// locate returns the worktree of this repository that a file is or would be in, if any, and its path there.
func (h *Hook) locate(ctx context.Context, file string) (*git.Repo, string) {
	file = withoutLinks(file)
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
			continue
		}
		path, err := filepath.Rel(dir, file)
		if err != nil {
			break
		}
		if dir == withoutLinks(h.Repo.Root) {
			return h.Repo, filepath.ToSlash(path)
		}
		if tree, err := git.Discover(ctx, dir); err == nil &&
			withoutLinks(tree.CloneDir()) == withoutLinks(h.Repo.CloneDir()) {
			return tree, filepath.ToSlash(path)
		}
	}
	return nil, ""
}

// withoutLinks follows the symbolic links in as much of a path as exists.
func withoutLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(withoutLinks(dir), filepath.Base(path))
	}
	return path
}

// renew extends each lease that is half gone, and tells once of one that is lost.
func (h *Hook) renew(ctx context.Context) (string, error) {
	if h.Supervised || (h.Served && h.Now.Sub(h.recall().Polled).Abs() < pollInterval) {
		return "", nil
	}
	if h.Served {
		h.remember(func(m *memory) { m.Polled = h.Now })
	}
	holdings, err := h.holdings(ctx, false)
	if err != nil {
		return "", err
	}
	var news []string
	lost := func(grant *lease.Grant) {
		if h.firstTime("lost " + grant.Claim.ID) {
			item := text.ShellWord(grant.Claim.WorkItemID)
			news = append(news,
				fmt.Sprintf("acop: your lease on %s is gone. Stop editing, unless acop claim %[1]s succeeds.", item))
		}
	}
	for _, grant := range holdings.Lost {
		if holdings.Now.Sub(grant.EndedAt) < recentLoss {
			lost(grant)
		}
	}
	for _, grant := range holdings.Live {
		if grant.Claim.Worker != holdings.Agent || !due(grant, holdings.Now) || h.paused() {
			continue
		}
		board, err := h.Open(ctx, false)
		if err == nil {
			_, err = verbs.Renew.Call(ctx, board, verbs.RenewRequest{ClaimRef: engine.ClaimRef{Ref: grant.Claim.ID}})
		}
		if err != nil && lease.AsError(err).Code.ExitStatus() == leaseGone {
			lost(grant)
		} else if err != nil {
			h.remember(func(m *memory) { m.Failed = h.Now })
			return strings.Join(news, "\n"), err
		}
	}
	return strings.Join(news, "\n"), nil
}

// leaseGone is the exit status of every error that means so.
const leaseGone = 4

// due goes by the claim's own TTL, so a renewal never shortens a lease that was extended by hand.
func due(grant *lease.Grant, now time.Time) bool {
	return grant.Claim.ExpiresAt.Sub(now) <= time.Duration(grant.Intent.TTLSeconds)*time.Second/2
}

// remind keeps the agent from stopping, once for each open claim in a session.
func (h *Hook) remind(ctx context.Context, e Event) (string, error) {
	if h.Supervised || e.Continued || e.Loops > 0 || (e.Status != "" && e.Status != "completed") {
		return "", nil
	}
	holdings, err := h.holdings(ctx, false)
	if err != nil {
		return "", err
	}
	var items []string
	for _, grant := range holdings.Live {
		if grant.Claim.Worker == holdings.Agent && h.firstTime("open "+grant.Claim.ID+" "+e.Session) {
			items = append(items, text.ShellWord(grant.Claim.WorkItemID))
		}
	}
	if len(items) == 0 {
		return "", nil
	}
	return "acop: you still hold " + strings.Join(items,
			", ") + `. If the work is done, commit it and run acop complete. ` +
			`If you give it up, run acop release --reason "why". ` +
			`If you are only waiting for the user, say so and stop.`,
		nil
}
