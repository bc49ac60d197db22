package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// A borrower is a repository that reads the objects, the configuration and the hooks of a clone, its lender. Its index,
// branches, stash, sparse patterns and new objects are its own, and so is any configuration that is written in it.
// Its git directory lies inside the lender's, so includeIf matches as it does there, and commits outlive the files.
const borrowersDir = "acop-checkouts"

// Borrower returns the borrower of a name, whose files are in dir. It need not exist yet.
func (r *Repo) Borrower(name, dir string) *Repo {
	gitDir := filepath.Join(r.CommonDir, borrowersDir, name)
	return &Repo{
		Root: dir, GitDir: gitDir, CommonDir: gitDir, Shallow: r.Shallow,
		objectsDir: filepath.Join(gitDir, "objects"), objectFormat: r.objectFormat, config: r.config, lender: r,
		git: NewRunner(dir).WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir), memo: &memo{},
	}
}

// Borrowers lists the names of the repository's borrowers.
func (r *Repo) Borrowers() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(r.CommonDir, borrowersDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// IsBorrower reports whether acop made this repository for one piece of work.
func (r *Repo) IsBorrower() bool { return filepath.Base(filepath.Dir(r.CommonDir)) == borrowersDir }

// CloneDir is the git directory of the user's clone. Its worktrees and its borrowers all have the same.
func (r *Repo) CloneDir() string {
	if r.IsBorrower() {
		return filepath.Dir(filepath.Dir(r.CommonDir))
	}
	return r.CommonDir
}

// Clone returns a borrower's lender, and any other repository itself.
func (r *Repo) Clone(ctx context.Context) (*Repo, error) {
	switch {
	case !r.IsBorrower():
		return r, nil
	case r.lender != nil:
		return r.lender, nil
	}
	// The worktree that made the borrower may be gone, or the clone may have moved.
	if dir := r.Config("acop.lender"); isDir(dir) {
		if lender, err := Discover(ctx, dir); err != nil || lender.CommonDir == r.CloneDir() {
			return lender, err
		}
	}
	return Discover(ctx, strings.TrimSuffix(r.CloneDir(), string(filepath.Separator)+".git"))
}

// Create writes a borrower's git directory, with the lender's tags and remote branches, some further refs, and HEAD on
// a branch that does not exist yet. It writes the files itself: git init could neither borrow nor include.
func (r *Repo) Create(ctx context.Context, branch string, more map[string]string) error {
	refs, err := r.lentRefs(ctx, branch)
	if err != nil {
		return err
	}
	maps.Copy(refs, more)
	var packed strings.Builder
	for ref, id := range refs {
		fmt.Fprintln(&packed, id, ref)
	}
	for _, dir := range []string{"objects/info", "objects/pack", "refs/heads", "refs/tags", "info"} {
		if err := os.MkdirAll(filepath.Join(r.GitDir, dir), 0o777); err != nil {
			return err
		}
	}
	lent, err := filepath.Rel(r.objectsDir, r.lender.objectsDir)
	if err != nil {
		return err
	}
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/" + branch + "\n",
		"config":                  r.borrowedConfig(r.linkHooks()),
		"packed-refs":             packed.String(),
		"objects/info/alternates": filepath.ToSlash(lent) + "\n",
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(r.GitDir, name), []byte(content), 0o666); err != nil {
			return err
		}
	}
	return r.copyFromLender("info/exclude", "info/attributes", "shallow")
}

// lentRefs returns the refs that let a borrower name what the lender can. A branch that the remote has is where the
// remote has it. Any other is a person's: it can be read by its name, and is no branch of the borrower.
func (r *Repo) lentRefs(ctx context.Context, own string) (map[string]string, error) {
	refs, err := r.lender.Refs(ctx, "refs/tags/", "refs/remotes/", "refs/heads/")
	if err != nil {
		return nil, err
	}
	lent := map[string]string{}
	for ref, id := range refs {
		name, isBranch := strings.CutPrefix(ref, "refs/heads/")
		first, _, _ := strings.Cut(name, "/")
		switch remote := refs["refs/remotes/"+r.Remote()+"/"+name]; {
		case !isBranch:
			lent[ref] = id
		case first == "work" || strings.HasPrefix(own, first+"/") || first == "clone" || slices.Contains(r.Remotes(), first):
		case remote != "":
			lent[ref] = remote
		default:
			lent["refs/remotes/"+name] = id
		}
	}
	return lent, nil
}

// DropBrokenRefs forgets the refs that a borrower was lent, and whose objects a gc in the lender has removed since.
func (r *Repo) DropBrokenRefs(ctx context.Context) error {
	file := filepath.Join(r.GitDir, "packed-refs")
	packed, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	lines := slices.DeleteFunc(strings.Split(string(packed), "\n"), func(line string) bool {
		return line == "" || line[0] == '#' || line[0] == '^'
	})
	if len(lines) == 0 {
		return nil
	}
	out, err := r.WithoutFiles().pipe(ctx, strings.NewReader(strings.Join(lines, "\n")+"\n"),
		"cat-file", "--batch-check=%(objectname) %(rest)")
	if err != nil {
		return err
	}
	whole := slices.DeleteFunc(slices.Collect(strings.Lines(string(out))), func(line string) bool {
		return strings.HasSuffix(line, " missing\n")
	})
	if len(whole) == len(lines) {
		return nil
	}
	return maybe.WriteFile(file, []byte(strings.Join(whole, "")), 0o666)
}

// linkHooks reports whether git finds the lender's hooks with no setting, which pre-commit install insists on.
func (r *Repo) linkHooks() (linked bool) {
	for _, name := range []string{"hooks", "acop-hooks"} {
		err := os.Symlink(filepath.Join("..", "..", name), filepath.Join(r.GitDir, name))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return false
		}
	}
	return true
}

func (r *Repo) copyFromLender(names ...string) error {
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(r.lender.CommonDir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(r.GitDir, name), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

var configEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quoteConfig(value string) string { return `"` + configEscaper.Replace(value) + `"` }

func (r *Repo) borrowedConfig(hooksLinked bool) string {
	lender := r.lender
	var config strings.Builder
	set := func(section, key, value string) {
		fmt.Fprintf(&config, "[%s]\n\t%s = %s\n", section, key, quoteConfig(value))
	}
	set("include", "path", "../../config")
	// acop setup hooks keeps this for worktrees. git passes over an include that is not there.
	set("include", "path", "../../acop-hooks/worktrees.config")
	set("core", "repositoryFormatVersion", "1")
	set("extensions", "objectFormat", r.objectFormat)
	if promisor := lender.Config("extensions.partialclone"); promisor != "" {
		set("extensions", "partialClone", promisor)
	}
	set("core", "bare", "false")
	set("core", "sparseCheckout", "false")
	set("core", "logAllRefUpdates", "true")
	set("gc", "auto", "0")
	set("maintenance", "auto", "false")
	set("acop", "lender", cmp.Or(lender.Root, lender.GitDir))
	if !hooksLinked && lender.Config("core.hookspath") == "" {
		set("core", "hooksPath", filepath.Join(lender.CommonDir, "hooks"))
	}
	storage := cmp.Or(lender.Config("lfs.storage"), "lfs")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(lender.CommonDir, storage)
	}
	set("lfs", "storage", storage)
	// A relative URL starts from the lender's directory.
	for _, remote := range lender.Remotes() {
		for _, key := range []string{".url", ".pushurl"} {
			url := lender.Config("remote." + remote + key)
			address := lender.config.ParseAddress(lender.config.Expand(url))
			if strings.HasPrefix(url, ".") && address.Scheme == "" {
				set("url "+quoteConfig(address.Path), "insteadOf", url)
			}
		}
	}
	return config.String()
}

// HasFiles reports whether a borrower's directory is there.
func (r *Repo) HasFiles() bool { return isDir(r.Root) }

// Attach makes a borrower's directory, if need be, and has it lead to the git directory.
func (r *Repo) Attach() error {
	if err := os.MkdirAll(r.Root, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.Root, ".git"), []byte("gitdir: "+filepath.ToSlash(r.GitDir)+"\n"), 0o666)
}

// WithoutFiles returns a borrower for questions about its commits, which need no directory.
func (r *Repo) WithoutFiles() *Repo {
	bare := *r
	bare.git = NewRunner(r.GitDir).WithEnv("GIT_DIR=" + r.GitDir)
	return &bare
}

// HandBack gives the lender every object that a borrower has made or fetched. Objects never change, so links will do.
func (r *Repo) HandBack() error {
	var indexes []string
	err := filepath.WalkDir(r.objectsDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil // A git that is at work has moved its temporary file.
		case err != nil:
			return err
		case entry.Name() == "info" || strings.HasPrefix(entry.Name(), "tmp_objdir"):
			return filepath.SkipDir
		case entry.IsDir() || !isObjectFile(entry.Name()):
			return nil
		case strings.HasSuffix(path, ".idx"):
			// git takes a pack for whole once it has an index.
			indexes = append(indexes, path)
			return nil
		}
		return r.handBackFile(path)
	})
	for _, index := range indexes {
		err = errors.Join(err, r.handBackFile(index))
	}
	return err
}

func isObjectFile(name string) bool {
	if strings.HasPrefix(name, "pack-") {
		extension := filepath.Ext(name)
		return extension == ".pack" || extension == ".idx" || extension == ".promisor"
	}
	return strings.Trim(name, "0123456789abcdef") == ""
}

func (r *Repo) handBackFile(path string) error {
	target := filepath.Join(r.lender.objectsDir, strings.TrimPrefix(path, r.objectsDir))
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	err := os.Link(path, target)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	// Some file systems have no links.
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return maybe.WriteFile(target, data, 0o444)
}

// Exclude has a borrower's git pass over some untracked files, in place of those of an earlier call.
func (r *Repo) Exclude(paths []string) error {
	patterns, err := os.ReadFile(filepath.Join(r.lender.CommonDir, "info", "exclude"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(filepath.Join(r.GitDir, "info", "exclude"), append(patterns, IgnorePatterns(paths)...), 0o666)
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// IgnorePatterns returns lines for an ignore file that match just these paths.
func IgnorePatterns(paths []string) string {
	var patterns strings.Builder
	for _, path := range paths {
		patterns.WriteString("\n/" + patternEscaper.Replace(path))
	}
	return patterns.String() + "\n"
}
