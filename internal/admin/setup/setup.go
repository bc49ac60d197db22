// Package setup adds acop to the files of git and of coding agents, and takes it out again.
package setup

import (
	"context"
	"slices"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/lease"
)

// Result lists the files that were looked at.
type Result struct {
	engine.Reply
	Files []File `json:"files"`
}

// File is one file and what became of it: "created", "updated", "removed" or "unchanged".
type File struct {
	Path    string `json:"path"`
	Outcome string `json:"outcome"`
}

const hooksTarget = "hooks"

// Targets returns the names that Run accepts.
func Targets() (names []string) {
	for _, c := range clients {
		names = append(names, c.name)
	}
	return append(names, hooksTarget)
}

// Run installs or uninstalls the targets; with none, every client that the project
// may use. It plans every change first, so that a bad file stops them all.
func Run(ctx context.Context, repo *git.Repo, targets []string, uninstall bool) (*Result, error) {
	changes, err := planShared(repo.Root, sharedFiles(repo.Root, targets, uninstall), uninstall)
	if err != nil {
		return nil, err
	}
	var hooks *hookPlan
	if slices.Contains(targets, hooksTarget) {
		hooks, err = planHooks(ctx, repo, uninstall)
		if err != nil {
			return nil, err
		}
		changes = append(changes, hooks.changes...)
	}
	result := &Result{Reply: engine.Reply{ProtocolVersion: lease.Version}, Files: []File{}}
	if !uninstall {
		result.Warnings = codexWarnings(repo.Root, changes)
	}
	for _, c := range changes {
		if err := result.apply(c); err != nil {
			return nil, err
		}
	}
	if hooks != nil {
		if err := hooks.finish(ctx, result); err != nil {
			return nil, err
		}
	}
	return result, nil
}
