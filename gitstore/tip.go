package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"acop/internal/filelock"
	"acop/internal/git"
)

// A fetch with a depth makes a repository shallow. So a store that keeps only the tip has a repository
// of its own, the tip home, inside its usual home. Neither is ever emptied: on a switch, the one that
// was in use hands the last commit seen to the other, which thus still notices a rewind.

const (
	tipHomeName = "acop-tip.git"
	// inUseName marks a store's directory in the tip home while it has the newer copy. It holds the name of the usual
	// home's ref.
	inUseName = "in-use"
	// wholeDepth is a depth that no history reaches.
	wholeDepth = 1 << 30
)

// openTip opens the store in the tip home, starting from what the usual one has seen.
func openTip(ctx context.Context, repo *git.Repo, options Options, usual *home) (*Store, error) {
	dir := filepath.Join(usual.gitDir, tipHomeName)
	if _, err := os.Stat(dir); err != nil {
		if err := createBare(ctx, repo, dir, func(draft string) {
			if info, err := os.Stat(usual.gitDir); err == nil {
				_ = os.Chmod(draft, info.Mode()) // Whoever may use the clone may use this.
			}
			if shared := repo.Config("core.sharedrepository"); shared != "" {
				_ = gitAside(ctx, repo, draft, "--git-dir=.", "init", "--quiet", "--template=", "--shared="+shared)
			}
		}); err != nil {
			return nil, failure(Local, "cannot create %s: %v", dir, err)
		}
	}
	tipHome := privateHome(repo, dir)
	tipHome.usual = usual
	s, err := openAt(repo, options, tipHome)
	if err != nil || tipInUse(usual, options) {
		return s, err
	}
	if err := s.enterTipHome(ctx); err != nil {
		s.objects.packed.stop()
		return nil, failure(Local, "cannot start to keep only the board's tip: %v", err)
	}
	return s, nil
}

// switchHomes runs move with the store in the usual home, in one process at a time.
func (s *Store) switchHomes(ctx context.Context, move func(usual *Store) error) error {
	lock, err := filelock.Acquire(ctx, filepath.Join(s.dir, "switch"), "lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	usual, err := openAt(s.repo, s.options, s.home.usual)
	if err != nil {
		return err
	}
	defer func() { _ = usual.Close() }()
	return move(usual)
}

func (s *Store) enterTipHome(ctx context.Context) error {
	return s.switchHomes(ctx, func(usual *Store) error {
		if tipInUse(usual.home, s.options) {
			return nil
		}
		if err := s.adopt(ctx, usual, "--depth=1"); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(s.dir, inUseName), []byte(usual.localRef), 0o666)
	})
}

func tipInUse(usual *home, options Options) bool {
	_, err := os.Stat(filepath.Join(storeDir(filepath.Join(usual.gitDir, tipHomeName), options), inUseName))
	return err == nil
}

// InTipHome reports whether the store is kept apart, as [Options.TipOnly] asks. It stays so
// after that option is dropped, until the whole history has reached the clone.
func (s *Store) InTipHome() bool { return s.home.usual != nil }

func (s *Store) leavesTipHome() bool { return s.InTipHome() && !s.options.TipOnly }

// prepareToLeave fetches the history that the usual home will need. The caller holds the transfer lock.
func (s *Store) prepareToLeave(ctx context.Context, tip Hash) error {
	if !s.leavesTipHome() {
		return nil
	}
	if _, err := s.home.usual.git.Run(ctx, "rev-parse", "--verify", "--quiet", s.usualHomeRef()); err == nil {
		return nil // The tip home started from that commit.
	}
	return s.fill(ctx, tip)
}

func (s *Store) usualHomeRef() string {
	ref, _ := os.ReadFile(filepath.Join(s.dir, inUseName))
	return string(ref)
}

// leaveTipHome may fail without harm: the store then stays where it is, and the next Close tries again.
func (s *Store) leaveTipHome() {
	ctx := context.Background()
	_ = s.switchHomes(ctx, func(usual *Store) error {
		if err := usual.adopt(ctx, s); err != nil {
			return err
		}
		// The board may have moved meanwhile, and the usual name goes with it.
		if s.holder() == s.key() && usual.localRef != usual.usualRef() && !usual.ownsBoard() {
			usual.takeUsualRef(ctx, usual.holder())
		}
		return os.Remove(filepath.Join(s.dir, inUseName))
	})
}

// adopt makes the last commit that another home has seen this one's, with its proof.
func (s *Store) adopt(ctx context.Context, from *Store, flags ...string) error {
	theirs, err := from.loadState()
	if err != nil || theirs.Confirmed == "" {
		return err
	}
	ours, err := s.loadState()
	if err != nil || ours.Confirmed == theirs.Confirmed {
		return err
	}
	if ours.Confirmed != "" {
		if _, ahead, _ := s.Between(ctx, theirs.Confirmed, ours.Confirmed); ahead {
			return nil
		}
		flags = nil // A depth would cut off the history that is here.
	}
	if err := s.copyFrom(ctx, from.home, string(theirs.Confirmed), flags...); err != nil {
		return err
	}
	// A recovery in the other home may have dropped commits.
	if dropped, err := s.Exclusive(ctx, ours.Confirmed, theirs.Confirmed); err != nil {
		return err
	} else if len(dropped) > 0 {
		if _, err := s.home.git.Run(ctx, "update-ref", droppedRef(ours.Confirmed), string(ours.Confirmed)); err != nil {
			return err
		}
	}
	takenOver, err := s.withState(ctx, func(st *state) error {
		st.forgetDead()
		if st.Confirmed == theirs.Confirmed {
			return nil
		}
		if st.Transferring || len(st.Pending) > 0 || st.Confirmed != ours.Confirmed {
			return failure(Busy, "another acop process is using the board in %s; run the command again", s.home.gitDir)
		}
		// This is no news from the owner, so it answers no waiting read.
		st.Confirmed, st.Proof, st.SeenAt, st.Doubt = theirs.Confirmed, theirs.Proof, theirs.SeenAt, nil
		s.mirror(st.Confirmed)
		return nil
	})
	if takenOver {
		return s.lockTimedOut()
	}
	return err
}

// copyFrom fetches a commit from another home. Without a depth, git refuses one that would make this home shallow.
func (s *Store) copyFrom(ctx context.Context, from *home, source string, flags ...string) error {
	ref := incomingPrefix + "copy-" + strconv.Itoa(os.Getpid())
	defer func() { _, _ = s.home.git.Run(context.WithoutCancel(ctx), "update-ref", "-d", ref) }()
	args := append([]string{
		"fetch",
		"--quiet",
		"--no-tags",
		"--no-prune",
		"--no-write-fetch-head",
		"--no-recurse-submodules",
		"--no-auto-gc",
		onlyBoardRefs,
	}, flags...)
	runner := s.home.git.WithConfig(
		git.Setting{Key: "protocol.version", Value: "2"},
		git.Setting{Key: "protocol.file.allow", Value: "always"},
	)
	if _, err := runner.Run(ctx, append(args, "--", from.gitDir, "+"+source+":"+ref)...); err != nil {
		return err
	}
	// That refusal is only a warning.
	_, err := s.home.git.Run(ctx, "rev-parse", "--verify", ref)
	return err
}

// fillFromClone adds the history that the clone had before it kept only the tip, which a rewound owner has lost.
func (s *Store) fillFromClone(ctx context.Context) {
	if s.InTipHome() {
		_ = s.copyFrom(
			ctx,
			s.home.usual,
			s.usualHomeRef(),
			"--depth="+strconv.Itoa(wholeDepth),
		) // It may have had none.
	}
}

// fetchTip fetches the owner's tip with as much history as this store keeps. The caller holds the transfer lock.
func (s *Store) fetchTip(ctx context.Context, known Hash, also ...string) (Hash, error) {
	depth, began := 0, time.Now()
	if known == "" && s.startsShallow() {
		depth = 1
	}
	tip, err := s.owner.fetch(ctx, known, depth, also...)
	if err != nil {
		return "", err
	}
	if known == "" {
		s.noteFirstFetch(ctx, tip, time.Since(began))
	}
	return tip, s.prepareToLeave(ctx, tip)
}

// A first fetch that takes this long, for this many commits, would have been much shorter for the tip alone.
const (
	longFetch   = 5 * time.Second
	manyCommits = 1000
)

func (s *Store) noteFirstFetch(ctx context.Context, tip Hash, took time.Duration) {
	if tip == "" || took < longFetch || s.options.Remote == "" || s.startsShallow() {
		return
	}
	if old, _ := s.home.git.Run(
		ctx,
		"rev-list",
		"--max-count=1",
		"--skip="+strconv.Itoa(manyCommits),
		string(tip),
		"--",
	); old != "" {
		s.longFirstFetch.Store(int64(took))
	}
}

// LongFirstFetch returns, once, the time of a first fetch that [Options.TipOnly] would have cut short. Otherwise it is
// zero.
func (s *Store) LongFirstFetch() time.Duration { return time.Duration(s.longFirstFetch.Swap(0)) }
