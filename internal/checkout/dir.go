// Package checkout is a piece of work in a directory: where it starts, what it changed, its checks and its checkpoints.
//
// The change is a fact. [Clone.Enter] makes a directory from a commit, the start. [Dir.Finish] takes the files that are
// there at the end, whatever happened to branches, commits and messages in between. The directory is a repository of
// its own, so nothing of the person's clone can become work. [Branches] decides the target branch, and [Find] whether
// a change has landed. The CLI, MCP and the runner all complete through [Workspace.Complete].
package checkout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"acop/internal/filelock"
	"acop/internal/git"
	"acop/internal/machine"
	"acop/internal/process/started"
	"acop/internal/settings"
)

const (
	stateFile = "acop-checkout.json"
	lockDir   = "acop-lock"
)

// Dir is a directory that acop made, with git state of its own.
type Dir struct {
	Path string
	// Branch is the branch that acop puts there, or "" for none.
	Branch string
	// Base is what ACOP_BASE says in a temporary directory, if not its own commit.
	Base string
	// Notes say what whoever works here has to know, such as whose work it carries on.
	Notes []string
	// Warnings name what went wrong without making the directory useless.
	Warnings []string

	name  string
	repo  *git.Repo
	clone *git.Repo
	state state
	lock  *filelock.Lock
	slot  *machine.Slot
	// wasLinked says that an older acop has worked here, in a worktree of the clone.
	wasLinked bool
	// unticked is set while work is finished again, without its ticks in the plan.
	unticked bool
	// setUpOn is the finished commit on which set-up has run.
	setUpOn string
	// seal is set if the files may become a spare. It is in no file, where a command could change it.
	seal *seal
}

// state is what acop remembers of a directory. It is a file in its git directory, which outlives the directory.
type state struct {
	// Item is the round that is worked on here.
	Item   string `json:"work_item_id,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Target is the branch that the work is for, and Main the main one.
	Target string `json:"target,omitempty"`
	Main   string `json:"main,omitempty"`
	// Remote is where those branches are, or "" for the clone itself.
	Remote string `json:"remote,omitempty"`
	// Start is the commit above which the item's own change begins.
	Start string `json:"start,omitempty"`
	// Head is the newest commit that acop has put here or measured. All between Start and it is the item's own.
	Head string `json:"head,omitempty"`
	// Filling is set while the files are on their way to a layout, which a kill may interrupt.
	Filling *layout `json:"filling,omitempty"`
	// Partial is set while files come from a spare or go to one. After a kill, none of them counts.
	Partial bool `json:"partial,omitempty"`
	// Conflicts lists the files in which acop has left a conflict.
	Conflicts []string `json:"conflicts,omitempty"`
	// Setup is the set-up command that has passed here.
	Setup string `json:"setup,omitempty"`
	// SetupInputs is what it found of the work; see [setupInputs].
	SetupInputs string `json:"setup_inputs,omitempty"`
	// Generated holds what set-up and checks have written, by path.
	Generated map[string]generated `json:"generated,omitempty"`
	// Included holds the paths of the copies that .worktreeinclude asks for. They are generated, whoever edits them.
	Included map[string]bool `json:"included,omitempty"`
	// Place is the slot that the directory had last.
	Place place `json:"place,omitzero"`
	// SetupEdits holds what each run of set-up did to tracked files, by path and oldest first.
	SetupEdits map[string][]setupEdit `json:"setup_edits,omitempty"`
	// Ignored lists the ignored files and directories that set-up has made.
	Ignored []string `json:"ignored,omitempty"`
	// Named is the item's paths. A tracked file among them is its work, whoever rewrites it.
	Named []string `json:"named,omitempty"`
	// Precious lists ignored files that may be all that the work left.
	Precious []string `json:"precious,omitempty"`
	// Writing is how the files were before the set-up or the check that is running.
	Writing *uncommitted `json:"writing,omitempty"`
	// Seen lists commits whose files have become part of a change under another ID.
	Seen []string `json:"seen,omitempty"`
	// Kept lists the commits of this repository that are under refs/acop/kept/ already.
	Kept []string `json:"kept,omitempty"`
	// Pushed is the last commit that went past the guard, once that has been reported.
	Pushed string `json:"pushed,omitempty"`
	// Scratch is the path of a temporary directory.
	Scratch string `json:"scratch,omitempty"`
	// Discard is the number of the last pause --discard after which this directory has started again.
	Discard int `json:"discard,omitempty"`
	// Finished is set once a command has done the work.
	Finished *finished `json:"finished,omitempty"`
	// Run is set while a runner has the directory.
	Run *Run `json:"run,omitempty"`
	// Job is what the command in a runner's or a temporary directory may judge.
	Job started.Job `json:"job,omitzero"`
}

// Run is the terms of the runner that has a directory. A command that completes its item itself does so on them.
type Run struct {
	ClaimID string `json:"claim_id"`
	Push    bool   `json:"push,omitempty"`
	// Evidence lists the requirements that the command's success asserts.
	Evidence  []string      `json:"evidence,omitempty"`
	Setup     string        `json:"setup,omitempty"`
	TimeLimit time.Duration `json:"time_limit,omitempty"`
	// Checks are those of the runner's own settings, which the branch may not have yet.
	Checks map[string]settings.Check `json:"own_checks,omitempty"`
	// Landing runs the checks that landing will run too, whether or not the item requires them.
	Landing bool `json:"landing,omitempty"`
	// CommitMessage is the template of acop's own commits.
	CommitMessage string `json:"commit_message,omitempty"`
}

// home is beside the repository, where no build or search of it looks.
func home(clone *git.Repo) string {
	return strings.TrimSuffix(clone.CommonDir, string(filepath.Separator)+".git") + ".worktrees"
}

// newDir names a directory, and touches nothing.
func newDir(clone *git.Repo, name, path, branch string) *Dir {
	return &Dir{Path: path, Branch: branch, name: name, repo: clone.Borrower(name, path), clone: clone}
}

func workDir(clone *git.Repo, name string) *Dir {
	return newDir(clone, name, filepath.Join(home(clone), name), "work/"+name)
}

func reviewDir(clone *git.Repo, name string) *Dir {
	return newDir(clone, name+".review", filepath.Join(home(clone), name+".review"), "review/"+name)
}

// DirOf returns the directory that a repository is, or nil if acop did not make it.
func DirOf(ctx context.Context, repo *git.Repo) (*Dir, error) {
	if repo == nil || !repo.IsBorrower() || repo.Root == "" {
		return nil, nil
	}
	clone, err := repo.Clone(ctx)
	if err != nil {
		return nil, err
	}
	d := newDir(clone, filepath.Base(repo.GitDir), repo.Root, "")
	if err := d.load(); err != nil {
		return nil, err
	}
	d.Branch = d.state.Branch
	return d, nil
}

// Repo is the directory's own repository.
func (d *Dir) Repo() *git.Repo { return d.repo }

// Start is the commit above which the item's own change begins.
func (d *Dir) Start() string { return d.state.Start }

// exists reports whether the repository was ever made. Its files may be gone.
func (d *Dir) exists() bool { return d.state.Start != "" || d.state.Filling != nil }

// load reads the state anew. A command that runs acop in the directory changes it too.
func (d *Dir) load() error {
	d.state = state{}
	data, err := os.ReadFile(filepath.Join(d.repo.GitDir, stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &d.state); err != nil {
		return fmt.Errorf("%s is damaged: %w", filepath.Join(d.repo.GitDir, stateFile), err)
	}
	return nil
}

func (d *Dir) save() error {
	d.state.Branch = d.Branch
	data, err := json.Marshal(d.state)
	if err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(d.repo.GitDir, stateFile), data, 0o600)
}

// acquire waits until no other process has the directory, and reads its state.
func (d *Dir) acquire(ctx context.Context, limit time.Duration) (err error) {
	d.lock, err = filelock.AcquireWithin(ctx, limit, filepath.Join(d.repo.GitDir, lockDir), "lock")
	if err != nil {
		return err
	}
	return d.load()
}

// tryAcquire is acquire, but reports false in place of waiting.
func (d *Dir) tryAcquire() (bool, error) {
	locks, err := filelock.Current(filepath.Join(d.repo.GitDir, lockDir))
	if err != nil {
		return false, err
	}
	d.lock, err = locks.TryLock("lock")
	if d.lock == nil {
		return false, err
	}
	return true, d.load()
}

// Close lets others have the directory.
func (d *Dir) Close() {
	d.slot.Release()
	d.slot = nil
	d.lock.Release()
	d.lock = nil
}

func (d *Dir) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *Dir) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}
