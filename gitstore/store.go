package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"acop/internal/git"
	"acop/internal/text"
)

// Options says which ref a store is, and who owns it.
type Options struct {
	// Remote is the name of the owner. Empty means the repository itself.
	Remote string
	Ref    string
	// PushInterval is the least time between two pushes of this store.
	PushInterval time.Duration
	// Inspector, if set, must pass every commit that the store fetches.
	Inspector Inspector
	// Delegate, if set, lets clones that write at the same time share pushes.
	Delegate Delegate
	// Progress, if set, is told about long transfers. An empty line means that one is over.
	Progress func(line string)
	// TipOnly leaves the history at the remote until it is needed, and keeps the ref in a repository apart from the
	// user's.
	TipOnly bool
}

// Store is files in a ref. It is safe for concurrent use. Its writes share
// pushes with each other and with the other processes of the repository.
type Store struct {
	options Options
	repo    *git.Repo
	home    *home
	objects *objects
	owner   owner
	// localRef mirrors the last commit seen, for plain git and against git gc.
	localRef string
	dir      string

	mu      sync.Mutex
	queue   []*request
	driving bool
	// arrived wakes a driver that is waiting for its turn to push.
	arrived  chan struct{}
	lastPush time.Time
	// generation is that of the shared state in which the newest transfer began.
	generation atomic.Int64
	// longFirstFetch is a duration.
	longFirstFetch atomic.Int64
}

// CheckRef refuses a name that a remote would not take as a store's ref.
func CheckRef(ref string) error {
	if !strings.HasPrefix(ref, "refs/") || strings.Count(ref, "/") < 2 || strings.HasPrefix(ref, incomingPrefix) ||
		strings.HasPrefix(
			ref,
			ownRefPrefix,
		) || strings.HasPrefix(ref, RequestPrefix) || plumbing.ReferenceName(ref).Validate() != nil {
		return failure(Local, "%q is not a full ref name such as refs/acop/state or refs/heads/acop-state", ref)
	}
	return nil
}

// Open prepares a store. It does not touch the network.
func Open(ctx context.Context, repo *git.Repo, options Options) (*Store, error) {
	if err := CheckRef(options.Ref); err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	home, err := findHome(ctx, repo, options.usualRef())
	if err != nil {
		return nil, err
	}
	// A shallow clone starts from the tip anyway.
	options.TipOnly = options.TipOnly && options.Remote != "" && (!repo.Shallow || tipInUse(home, options))
	if options.TipOnly || tipInUse(home, options) {
		return openTip(ctx, repo, options, home)
	}
	return openAt(repo, options, home)
}

// storeDir differs by owner, since processes share pushes only with those that mean the same one.
func storeDir(gitDir string, options Options) string {
	return filepath.Join(gitDir, "acop", text.Digest(options.key(), 8))
}

func openAt(repo *git.Repo, options Options, home *home) (_ *Store, err error) {
	s := &Store{options: options, repo: repo, home: home, arrived: make(chan struct{}, 1)}
	isOwner := options.Remote == "" && !s.home.private
	s.objects = newObjects(repo, s.home, isOwner)
	if isOwner {
		s.owner = localOwner{s}
	} else if s.owner, err = newRemoteOwner(s); err != nil {
		return nil, err
	}
	s.dir = storeDir(home.gitDir, options)
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return nil, failure(Local, "cannot create %s: %v", s.dir, err)
	}
	if s.localRef, err = s.chooseLocalRef(); err != nil {
		s.objects.packed.stop()
		return nil, err
	}
	return s, nil
}

// Objects returns a store that only reads the commits which the repository has,
// those of a push in quarantine included. It has no ref, and writes no file.
func Objects(repo *git.Repo) *Store {
	home := &home{git: repo.Runner(), gitDir: repo.CommonDir, objectsDir: repo.ObjectsDir()}
	return &Store{repo: repo, home: home, objects: newObjects(repo, home, false)}
}

// Close stops the store's helper process.
func (s *Store) Close() error {
	if s.leavesTipHome() {
		s.leaveTipHome()
	}
	s.objects.packed.stop()
	return nil
}

// Warm starts the reader of packed objects, so that a decision need not wait for that while it holds up the other
// processes.
func (s *Store) Warm() { s.objects.packed.warm() }

// Dir is a directory for this store's caches, shared by the repository's worktrees.
func (s *Store) Dir() string { return s.dir }

// URL is the owner's address without credentials, or "" for the repository itself.
func (s *Store) URL() string { return s.owner.address() }

// At returns the files at a commit.
func (s *Store) At(commit Hash) (*Tree, error) { return s.objects.treeAt(commit) }

// Read returns the owner's files, no older than any write acknowledged before the call.
func (s *Store) Read(ctx context.Context) (*Tree, error) {
	defer s.followTransfers(ctx)()
	r := &request{ctx: ctx}
	if err := s.submit(r); err != nil {
		return nil, err
	}
	return s.At(r.answer)
}

// LastSeen returns the files that the owner last confirmed, and when.
func (s *Store) LastSeen() (*Tree, time.Time, error) {
	st, err := s.loadState()
	if err != nil {
		return nil, time.Time{}, err
	}
	if st.Confirmed != "" && !s.trusts(st) {
		if _, err := s.inspect(context.Background(), Arrival{Tip: st.Confirmed}); err != nil {
			return nil, time.Time{}, err
		}
	}
	tree, err := s.At(st.Confirmed)
	return tree, st.SeenAt, err
}

// Update runs decide on the newest tree known and commits its changes. If the
// owner has moved on, decide runs again on the new tree, so it must not keep
// anything from an earlier run. A nil commit means that there is nothing to write.
//
// Update returns once the owner has the commit, and says which run's commit
// that was: after a lost reply it need not be the last. It returns decide's
// error, or a nil commit, only from a last run on a tree that the owner has
// confirmed since the call began. If the write was decided as a [Request], the commit is from history, and of no run.
func (s *Store) Update(ctx context.Context, decide func(*Tree) (*Commit, error)) (accepted *Commit, err error) {
	defer s.followTransfers(ctx)()
	kept := keptCode{s, map[Hash]string{}}
	defer kept.release()
	r := &request{ctx: ctx, decide: func(tree *Tree) (*Commit, error) {
		commit, err := decide(tree)
		if commit == nil || err != nil {
			return nil, err
		}
		// A git that is cut short would make a sound update look wrong.
		ctx := context.WithoutCancel(ctx)
		if err := s.checkUpdates(ctx, commit.Refs); err != nil {
			return nil, err
		}
		return commit, kept.keep(ctx, commit.Refs)
	}}
	err = s.submit(r)
	return r.accepted, err
}

func (s *Store) startsShallow() bool {
	return (s.repo.Shallow || s.options.TipOnly) && s.options.Remote != ""
}

func (s *Store) place() string {
	if s.options.Remote == "" {
		return "this repository"
	}
	return s.options.Remote
}
