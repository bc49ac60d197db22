package gitstore

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/text"
)

// A clone keeps a copy of each store's ref. The first store gets the usual local name, such as refs/acop/state,
// and is called its holder. Any other has a ref of its own below this prefix.
const ownRefPrefix = "refs/acop/boards/"

func (s *Store) key() string { return s.options.key() }

func (o Options) key() string { return o.Remote + " " + o.Ref }

func ownRef(key string) string { return ownRefPrefix + text.Digest(key, 8) }

func (s *Store) usualRef() string { return s.options.usualRef() }

func (o Options) usualRef() string {
	if o.Remote == "" || strings.HasPrefix(o.Ref, "refs/acop/") {
		return o.Ref
	}
	return "refs/acop/state"
}

// holderFile holds the key of the store that has the usual name. It is no cache, so it lies outside the directory of
// those.
func (s *Store) holderFile(gitDir string) string {
	return filepath.Join(gitDir, "acop-holder-"+text.Digest(s.usualRef(), 8))
}

func (s *Store) holder() string {
	key, err := os.ReadFile(s.holderFile(s.home.gitDir))
	if err != nil {
		key, _ = os.ReadFile(s.holderFile(s.repo.CommonDir))
	}
	return string(key)
}

// hold records this store as the holder. With os.Link, only the first of several that race does.
func (s *Store) hold(place func(draft, path string) error) {
	draft, err := os.CreateTemp(s.dir, "new-")
	if err != nil {
		return
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(s.key())
	if _ = draft.Chmod(0o644); draft.Close() == nil && err == nil {
		// Some file systems have no hard links.
		if err := place(draft.Name(), s.holderFile(s.home.gitDir)); err != nil && !os.IsExist(err) {
			_ = os.Rename(draft.Name(), s.holderFile(s.home.gitDir))
		}
	}
}

func (s *Store) chooseLocalRef() (string, error) {
	holder := s.holder()
	remote, ref, _ := strings.Cut(holder, " ")
	switch {
	case s.options.Remote == "":
		return s.usualRef(), nil
	case s.ownsBoard():
		return ownRef(s.key()), nil
	case holder == s.key():
		return s.usualRef(), nil
	case holder == "":
		if taken, err := s.usedByAnother(); err != nil {
			return "", err
		} else if !taken {
			s.hold(os.Link)
		}
	case ref == s.options.Ref && !slices.Contains(s.repo.Remotes(), remote):
		s.hold(os.Rename) // The remote was renamed.
	}
	if s.holder() == s.key() {
		return s.usualRef(), nil
	}
	return ownRef(s.key()), nil
}

// ownsBoard reports whether the usual ref may be a board itself, and no copy.
func (s *Store) ownsBoard() bool { return s.repo.Config("acop.local") == "true" }

// usedByAnother works out whose copy is under the usual name where no holder is recorded, as in a clone of an older
// acop.
func (s *Store) usedByAnother() (bool, error) {
	if own, err := s.objects.resolve(ownRef(s.key())); own != "" || err != nil {
		return true, err
	}
	tip, err := s.objects.resolve(s.usualRef())
	if tip == "" {
		return false, err
	}
	taken := false
	for _, gitDir := range []string{s.home.gitDir, s.repo.CommonDir} {
		stores, _ := os.ReadDir(filepath.Join(gitDir, "acop"))
		for _, store := range stores {
			if seen, confirmed := lastSeenIn(filepath.Join(gitDir, "acop", store.Name())); seen == tip && confirmed {
				if taken = true; store.Name() == filepath.Base(s.dir) {
					return false, nil
				}
			}
		}
	}
	return taken, nil
}

// lastSeenIn reads the tip that an older acop saved in a store's directory, and whether that store's owner has ever
// answered.
func lastSeenIn(dir string) (tip Hash, confirmed bool) {
	var st struct {
		Confirmed Hash
		Fresh     int64
	}
	data, _ := os.ReadFile(filepath.Join(dir, "state"))
	_, body, _ := bytes.Cut(data, []byte(" "))
	_ = json.NewDecoder(bytes.NewReader(body)).Decode(&st)
	return st.Confirmed, st.Fresh != 0
}

// Inherit takes over the usual local name if this store's history continues the one that is kept there,
// as it does after another clone has moved the board to this store's ref. It compares them only once.
func (s *Store) Inherit() {
	if s.localRef == s.usualRef() || s.ownsBoard() {
		return
	}
	ctx, looked := context.Background(), filepath.Join(s.dir, "compared")
	if _, err := os.Stat(looked); err == nil {
		return
	}
	ours, _ := s.objects.resolve(s.localRef)
	theirs, _ := s.objects.resolve(s.usualRef())
	if ours == "" || os.WriteFile(looked, nil, 0o666) != nil {
		return
	}
	// The commit that closed the old place did not come along.
	if lost, err := s.Exclusive(ctx, theirs, ours); err == nil && len(lost) <= 1 {
		if all, _ := s.Exclusive(ctx, theirs, ""); len(all) > len(lost) || theirs == "" {
			s.takeUsualRef(ctx, s.holder())
		}
	}
}

// Succeed takes over the usual local name from the place that the board has left.
func (s *Store) Succeed(ctx context.Context, remote, ref string) {
	if key := remote + " " + ref; s.localRef != s.usualRef() && (remote == "" || s.holder() == key) {
		s.takeUsualRef(ctx, key)
	}
}

// takeUsualRef may fail without harm: each store then keeps the ref that it had.
func (s *Store) takeUsualRef(ctx context.Context, from string) {
	ours, _ := s.objects.resolve(s.localRef)
	script := "update " + s.usualRef() + " " + string(ours) + "\ndelete " + s.localRef + "\n"
	if theirs, _ := s.objects.resolve(s.usualRef()); theirs != "" {
		script += "update " + ownRef(from) + " " + string(theirs) + "\n"
	}
	if _, err := s.home.git.Pipe(ctx, strings.NewReader(script), "update-ref", "--stdin"); err == nil {
		s.hold(os.Rename)
	}
}
