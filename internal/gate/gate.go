// Package gate decides whether code may merge: only if its items are accepted,
// and it is the accepted change and nothing else.
package gate

import (
	"context"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

// Gate is a repository, and the way to its board.
type Gate struct {
	// Repo may be nil when no range is asked about.
	Repo *git.Repo
	// Open opens the board that the settings in a commit name. An empty commit means the working tree's.
	Open     func(ctx context.Context, settingsFrom string) (engine.Service, error)
	Progress func(line string)
}

// Request is what to judge. Without a range it asks only whether the items are accepted.
type Request struct {
	IDs []string `arg:"ID"`
	Range
	// RunChecks runs the base's checks for which an item has no recorded run.
	RunChecks bool `flag:"run-checks" help:"run the base's checks where an item has no recorded run of them"`
}

// Result is a pass. A refusal is an error with the code gate_blocked and every reason.
type Result struct {
	engine.Reply
	Passed bool `json:"passed"`
	// Board is "open" or "signed".
	Board string `json:"board"`
	Base  string `json:"base,omitempty"`
	Head  string `json:"head,omitempty"`
	Items []Item `json:"work_items"`
	// Exempt lists the changed files that needed no item.
	Exempt []string `json:"exempt_paths"`
}

// Item is one accepted item behind a pass.
type Item struct {
	ID         string       `json:"work_item_id"`
	Title      string       `json:"title,omitempty"`
	Status     lease.Status `json:"status"`
	Worker     string       `json:"worker_agent_uid"`
	AcceptedBy string       `json:"accepting_agent_uid"`
	Commit     string       `json:"commit,omitempty"`
}

// Run judges the request. It needs read access only, and never answers from a stale board.
func (g Gate) Run(ctx context.Context, req Request) (*Result, error) {
	defer g.Progress("")
	if req.Base == "" && req.Head == "" {
		return g.runWithoutRange(ctx, req.IDs)
	}
	s, err := g.resolve(ctx, req.Range)
	if err != nil {
		return nil, err
	}
	defer s.merger.Close()
	if err := s.merge(ctx); err != nil {
		return nil, err
	}
	settingsFrom, err := s.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	if s.board, err = g.Open(ctx, settingsFrom); err != nil {
		return nil, err
	}
	found, err := s.judge(ctx, req.IDs, false)
	if err != nil {
		return nil, err
	}
	unchecked, err := s.unchecked(ctx, found.items, req.RunChecks)
	if err != nil {
		return nil, err
	}
	if reasons := slices.Concat(found.reasons, unchecked); len(reasons) > 0 {
		return nil, blocked(found.traced, reasons)
	}
	result := pass(found.traced, found.items)
	result.Base, result.Head, result.Exempt = s.base, s.head, append(result.Exempt, found.exempt...)
	return result, nil
}

func (g Gate) runWithoutRange(ctx context.Context, ids []string) (*Result, error) {
	if len(ids) == 0 {
		return nil, lease.Errorf(lease.CodeUsage,
			"there is nothing to judge: no item was named, and no pull request or merge request was found").
			Hint("acop gate ID, or: acop gate --base origin/main --head HEAD")
	}
	board, err := g.Open(ctx, "")
	if err != nil {
		return nil, err
	}
	traced, err := verbs.Trace.Call(ctx, board, verbs.TraceRequest{IDs: ids})
	if err != nil {
		return nil, err
	}
	items, unknown, _ := (&span{}).itemsOf(traced, ids)
	if reasons := slices.Concat(unknown, unaccepted(items)); len(reasons) > 0 {
		refusal := blocked(traced, reasons)
		if len(unknown) == len(reasons) {
			refusal.Code = lease.CodeNotFound
		}
		return nil, refusal
	}
	return pass(traced, items), nil
}

func pass(traced *verbs.TraceResult, items []*verbs.Traced) *Result {
	result := &Result{Reply: traced.Reply, Passed: true, Board: traced.Board, Items: []Item{}, Exempt: []string{}}
	for _, t := range items {
		item := Item{
			ID: t.Item.ID(), Title: t.Item.WorkItem.Title, Status: t.Item.Status(),
			Worker: t.Item.Completion.Worker, AcceptedBy: t.Item.Acceptance.Agent,
		}
		if change := t.Item.Completion.Change; change != nil {
			item.Commit = change.Commit
		}
		result.Items = append(result.Items, item)
	}
	return result
}

func blocked(traced *verbs.TraceResult, reasons []lease.Reason) *lease.Error {
	first, _, _ := strings.Cut(reasons[0].Message, "\n")
	refusal := lease.Errorf(lease.CodeGateBlocked, "the gate is closed: %s", first)
	if len(reasons) > 1 {
		refusal = lease.Errorf(lease.CodeGateBlocked, "the gate is closed, for %d reasons", len(reasons))
	}
	refusal.Details.Reasons, refusal.Details.Hint, refusal.Details.Board = reasons, reasons[0].Hint, traced.Board
	return refusal
}

// exempts never lets a pattern cover the settings file by accident.
func exempts(file *settings.File, path string) bool {
	if path == settings.FileName {
		return slices.Contains(file.Gate.Exempt, path)
	}
	return lease.Covers(file.Gate.Exempt, path)
}
