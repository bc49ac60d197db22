package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/lease"
)

const attributeFiles = ":(glob)**/.gitattributes"

// Merged is the outcome of a merge.
type Merged struct {
	// Tree holds conflict markers unless Conflicts is empty.
	Tree      string
	Conflicts []string
}

// Merger runs git's own merge away from every checkout, under the target's .gitattributes.
// It writes objects and nothing else. Keep one for a series of merges, in one goroutine, and Close it.
type Merger struct {
	repo *Repo
	// scratch shares the repository's objects and configuration. Its only files are the attributes of the tree named
	// by attributes.
	scratch         *Repo
	dir, attributes string
	// inCheckout is set for git before 2.38, which can merge only files that are checked out.
	inCheckout bool
	trees      map[string]string
	done       map[[4]string]Merged
}

// Merger returns a new Merger. It costs nothing until it is used.
func (r *Repo) Merger() *Merger {
	return &Merger{repo: r, trees: map[string]string{}, done: map[[4]string]Merged{}}
}

// Close removes the temporary files.
func (m *Merger) Close() { _ = os.RemoveAll(m.dir) }

// Apply merges the change base..commit onto a target, as a cherry-pick does.
// Each is the object ID of a commit or a tree, or "" for the empty tree.
func (m *Merger) Apply(ctx context.Context, base, commit, onto string) (Merged, error) {
	return m.threeWay(ctx, base, onto, commit, onto)
}

// ApplyReversed is Apply with the sides exchanged, as when the target is merged
// into the change. Only a merge driver, such as union, tells the two apart.
func (m *Merger) ApplyReversed(ctx context.Context, base, commit, onto string) (Merged, error) {
	return m.threeWay(ctx, base, commit, onto, onto)
}

// Merge merges one commit into another, from all of their merge bases, as git merge does.
func (m *Merger) Merge(ctx context.Context, commit, into string) (Merged, error) {
	if err := m.open(); err != nil {
		return Merged{}, err
	}
	if _, err := m.useAttributes(ctx, into); err != nil {
		return Merged{}, err
	}
	return m.run(ctx, into, commit, into)
}

// Trees returns the tree of each object ID, or "" where this clone lacks it. Asking for many at once saves later
// merges a process each.
func (m *Merger) Trees(ctx context.Context, ids ...string) (trees []string, err error) {
	if slices.Contains(ids, "") && m.trees[""] == "" {
		if m.trees[""], err = m.repo.EmptyTree(ctx); err != nil {
			return nil, err
		}
	}
	var unknown, queries []string
	for _, id := range ids {
		if m.trees[id] == "" && lease.IsObjectID(id) {
			unknown = append(unknown, id)
			queries = append(queries, id+"^{tree}")
		}
	}
	found, err := m.repo.lookUp(ctx, queries)
	if err != nil {
		return nil, err
	}
	for i, tree := range found {
		if tree != "" {
			m.trees[unknown[i]] = tree
			m.trees[tree] = tree
		}
	}
	for _, id := range ids {
		trees = append(trees, m.trees[id])
	}
	return trees, nil
}

// Overlay returns a tree with some paths set to other versions, whose content need not be here. An empty version
// removes the path.
func (m *Merger) Overlay(ctx context.Context, tree string, files map[string]lease.FileVersion) (string, error) {
	if err := m.open(); err != nil {
		return "", err
	}
	var entries strings.Builder
	for path, version := range files {
		if version == "" {
			version = lease.FileVersion("0 " + strings.Repeat("0", len(tree)))
		}
		fmt.Fprintf(&entries, "%s\t%s\x00", version, path)
	}
	if _, err := m.scratch.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	input := strings.NewReader(entries.String())
	if _, err := m.scratch.pipe(ctx, input, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return m.scratch.run(ctx, "write-tree", "--missing-ok")
}

func (m *Merger) threeWay(ctx context.Context, base, ours, theirs, target string) (Merged, error) {
	ids := []string{base, ours, theirs, target}
	trees, err := m.Trees(ctx, ids...)
	if err != nil {
		return Merged{}, err
	}
	if at := slices.Index(trees, ""); at >= 0 {
		return Merged{}, lease.Errorf(lease.CodeUnavailable, "this clone lacks commit %.12s", ids[at]).Hint("git fetch")
	}
	base, ours, theirs, target = trees[0], trees[1], trees[2], trees[3]
	merged, known := m.done[[4]string(trees)]
	switch {
	case known:
		return merged, nil
	case base == ours:
		return Merged{Tree: theirs}, nil
	case base == theirs || ours == theirs:
		return Merged{Tree: ours}, nil
	}
	if err := m.open(); err != nil {
		return Merged{}, err
	}
	commits, err := m.siblings(ctx, base, ours, theirs)
	if err != nil {
		return Merged{}, err
	}
	merged, err = m.run(ctx, commits[1], commits[2], target)
	if err != nil {
		return Merged{}, err
	}
	m.done[[4]string(trees)] = merged
	m.trees[merged.Tree] = merged.Tree
	return merged, nil
}

// siblings writes a commit for each tree, the first being the parent of the others. Before 2.40 git takes a merge base
// in no other way.
func (m *Merger) siblings(ctx context.Context, trees ...string) ([]string, error) {
	args := []string{"hash-object", "-w", "-t", "commit", "--no-filters"}
	parent := ""
	for i, tree := range trees {
		commit := fmt.Sprintf("tree %s\n%sauthor acop <> 1 +0000\ncommitter acop <> 1 +0000\n\n", tree, parent)
		if i == 0 {
			parent = "parent " + m.commitID(commit) + "\n"
		}
		file := filepath.Join(m.scratch.GitDir, fmt.Sprint("side-", i))
		// Truncating a file makes some file systems flush it.
		_ = os.Remove(file)
		if err := os.WriteFile(file, []byte(commit), 0o600); err != nil {
			return nil, err
		}
		args = append(args, file)
	}
	out, err := m.scratch.run(ctx, args...)
	return strings.Fields(out), err
}

func (m *Merger) commitID(commit string) string {
	object := fmt.Appendf(nil, "commit %d\x00%s", len(commit), commit)
	if m.scratch.objectFormat == "sha256" {
		return fmt.Sprintf("%x", sha256.Sum256(object))
	}
	return fmt.Sprintf("%x", sha1.Sum(object))
}

func (m *Merger) run(ctx context.Context, ours, theirs, target string) (Merged, error) {
	if m.inCheckout {
		return m.runInCheckout(ctx, ours, theirs, target)
	}
	out, err := m.scratch.run(ctx, "-c", "core.attributesFile="+os.DevNull, "-c", "attr.tree="+target,
		"merge-tree", "--write-tree", "-z", "--name-only", "--messages", ours, theirs)
	if exitStatus(err) == exitUsage {
		m.inCheckout = true
		return m.run(ctx, ours, theirs, target)
	}
	result, messages, _ := strings.Cut(out, "\x00\x00")
	names := splitNUL(result)
	conflicted := exitStatus(err) == exitNo && len(names) > 0
	if err != nil && !conflicted {
		return Merged{}, fmt.Errorf("cannot merge: %w", err)
	}
	if len(names) == 0 {
		return Merged{}, errors.New("cannot merge: git merge-tree printed no tree")
	}
	// Git reports each file whose content it merged. Without one, attributes had no say and need not be looked for.
	if messages != "" {
		changed, err := m.useAttributes(ctx, target)
		if err != nil {
			return Merged{}, err
		}
		if changed {
			return m.run(ctx, ours, theirs, target)
		}
	}
	if conflicted && len(names) == 1 {
		// Some conflicts between renamed directories are about no one file.
		names = append(names, ".")
	}
	return Merged{Tree: names[0], Conflicts: names[1:]}, nil
}

func (m *Merger) runInCheckout(ctx context.Context, ours, theirs, target string) (Merged, error) {
	scratch := m.scratch.withConfig(Setting{"core.attributesFile", os.DevNull}, Setting{"core.sparseCheckout", "false"})
	bases, err := scratch.run(ctx, "merge-base", "--all", ours, theirs)
	if err != nil {
		return Merged{}, err
	}
	if _, err := scratch.run(ctx, "read-tree", "--reset", "-u", ours); err != nil {
		return Merged{}, err
	}
	if _, err := scratch.run(ctx, "clean", "-qfdx"); err != nil {
		return Merged{}, err
	}
	var merged Merged
	args := slices.Concat([]string{"merge-recursive"}, strings.Fields(bases), []string{"--", ours, theirs})
	said, err := scratch.run(ctx, args...)
	if exitStatus(err) == exitNo {
		merged.Conflicts, err = m.stageConflicts(ctx, err)
	}
	if err != nil {
		return Merged{}, fmt.Errorf("cannot merge; git 2.38 or newer may be able to: %w", err)
	}
	merged.Tree, err = scratch.run(ctx, "write-tree")
	if err != nil || !strings.Contains(said, "Auto-merging") {
		return merged, err
	}
	// This older merge checks out the change's attributes before it reads them.
	files, err := scratch.Diff(ctx, target, merged.Tree, false, attributeFiles)
	if err != nil || len(files) == 0 {
		return merged, err
	}
	refusal := lease.Errorf(lease.CodeUsage, "merging a change to %s needs git 2.38 or newer", files[0].Path)
	return merged, refusal.Hint("upgrade git")
}

// stageConflicts adds the unmerged files with their markers, and lists them. Without any, it returns the failure.
func (m *Merger) stageConflicts(ctx context.Context, failure error) ([]string, error) {
	names, err := m.scratch.run(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U")
	if err != nil {
		return nil, err
	}
	if names == "" {
		return nil, failure
	}
	_, err = m.scratch.run(ctx, "add", "--update")
	return slices.Compact(splitNUL(names)), err
}

// open makes a worktree that the repository does not list, so that a crash leaves nothing in it.
func (m *Merger) open() (err error) {
	if m.scratch != nil {
		return nil
	}
	if m.dir, err = os.MkdirTemp("", "acop-merge-"); err != nil {
		return err
	}
	gitDir := filepath.Join(m.dir, ".git")
	err = errors.Join(os.Mkdir(gitDir, 0o700),
		os.WriteFile(filepath.Join(gitDir, "commondir"), []byte(m.repo.CommonDir+"\n"), 0o600),
		os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte("ref: refs/heads/acop/unborn\n"), 0o600))
	if err != nil {
		return err
	}
	// All else is as in the repository, so there is nothing to discover.
	scratch := *m.repo
	scratch.Root, scratch.GitDir, scratch.Head = m.dir, gitDir, ""
	scratch.git = NewRunner(m.dir).WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+m.dir)
	m.scratch = &scratch
	return nil
}

// useAttributes puts the target's .gitattributes files where git reads them, and reports whether any changed.
func (m *Merger) useAttributes(ctx context.Context, target string) (changed bool, err error) {
	if m.attributes == target || m.inCheckout {
		return false, nil
	}
	files, err := m.scratch.Diff(ctx, m.attributes, target, false, attributeFiles)
	if err != nil {
		return false, err
	}
	root, err := os.OpenRoot(m.dir)
	if err != nil {
		return false, err
	}
	defer func() { _ = root.Close() }()
	for _, file := range files {
		if err := root.RemoveAll(file.Path); err != nil {
			return false, err
		}
		mode, id := file.New.Split()
		if !strings.HasPrefix(mode, "100") {
			continue
		}
		data, err := m.repo.Blob(ctx, id)
		if err != nil {
			return false, err
		}
		if err := root.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
			return false, err
		}
		if err := root.WriteFile(file.Path, data, 0o600); err != nil {
			return false, err
		}
	}
	m.attributes = target
	return len(files) > 0, nil
}
