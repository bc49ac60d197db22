//go:build unix

package checkout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/checkout"
)

// manyFiles is enough for spares. The file a/kept sorts first, so git writes it well before the checkout ends.
const manyFiles = `
	mkdir a b c d e many; echo kept >a/kept; echo bee >b/f; echo cee >c/f; echo dee >d/f; echo eee >e/f
	for i in $(seq 600); do echo $i >many/$i; done
	git add .; git commit -qm Grow; git push -q origin main
	git config checkout.workers 1
`

// describe lists every name with its type and mode, every content, and git's state.
const describe = `{ find . -path ./.git -o -exec ls -ld {} + | awk '{print $1, $NF}' | sort
	find . -type f ! -path ./.git -exec cksum {} + | sort
	git status --porcelain --ignored; git ls-files -v; git stash list; git config --local -l; git for-each-ref
} >"$ROOT/$OUT"`

func newLargeSite(t *testing.T) site {
	s := newSite(t, manyFiles)
	t.Cleanup(func() {
		for _, spare := range s.spares() {
			s.ok(nil, os.RemoveAll(spare))
		}
	})
	return s
}

func (s site) spares() (found []string) {
	for _, slot := range checkout.SpareSlots(s.board.Repo()) {
		if _, err := os.Stat(slot); err == nil {
			found = append(found, slot)
		}
	}
	return found
}

func (s site) scratch() *checkout.Dir {
	s.Helper()
	d, err := checkout.Scratch(s.Context(), s.board.Repo(), s.git("rev-parse", "HEAD"))
	s.ok(d, err)
	s.Cleanup(d.Discard)
	return d
}

// written tells one writing of a/kept from another. Its inode would not, since those are used again.
func (s site) written(d *checkout.Dir) string {
	info, err := os.Stat(filepath.Join(d.Path, "a", "kept"))
	s.ok(info, err)
	return info.ModTime().String()
}

func TestASpareIsAsGoodAsNew(t *testing.T) {
	s := newLargeSite(t)
	s.sh(s.clone, `git checkout -qb other; git rm -q many/1; echo new >many/2; git commit -qam Other`)
	used := s.scratch()
	s.sh(s.clone, `git checkout -q main`)
	fresh := s.scratch()
	s.sh(fresh.Path, "OUT=fresh; "+describe)
	before := s.written(used)
	s.sh(used.Path, `
		cp -p many/3 "$ROOT/time"; echo 4 >many/3; touch -r "$ROOT/time" many/3
		git update-index --skip-worktree many/4; echo hidden >many/4
		chmod 600 many/5; ln many/6 "$ROOT/link"; rm many/7; mkdir many/7
		echo built >many/x.cache; mkdir empty; git init -q a; echo '* eol=crlf' >many/.gitattributes
		mv b swap; mv c b; mv swap c; chmod 500 d
		mv e "$ROOT/outside"; echo precious >"$ROOT/outside/own"; ln -s "$ROOT/outside" e
		git config core.hooksPath /nowhere; git tag left; rm .git; git init -q`)
	used.Discard()
	s.sh(s.spares()[0], `test ! -e many/x.cache; echo late >many/late; echo late >many/8`)

	again := s.scratch()
	s.is("when the untouched file was written", s.written(again), before)
	s.sh(again.Path, `echo through >"$ROOT/link"; OUT=again; `+describe)
	s.sh(s.root, `diff fresh again >&2; test -s fresh; test -f outside/own`)
}

func TestASpareThatCannotBeTrustedIsDiscarded(t *testing.T) {
	for name, spoil := range map[string]func(s site, spare string){
		"other attributes": func(s site, _ string) { s.sh(s.clone, `save .gitattributes '* eol=crlf'`) },
		"other settings":   func(s site, _ string) { s.git("config", "core.autocrlf", "true") },
		"a damaged seal":   func(s site, spare string) { s.sh(spare, `echo half >.git`) },
		"old age": func(s site, spare string) {
			s.ok(nil, os.Chtimes(spare, time.Time{}, time.Now().Add(-25*time.Hour)))
		},
		"a daemon": func(s site, spare string) {
			daemon := exec.CommandContext(s.Context(), "sleep", "600")
			daemon.Dir = filepath.Join(spare, "many")
			s.ok(nil, daemon.Start())
			s.Cleanup(func() { _ = daemon.Wait() }) // The end of the test kills it.
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLargeSite(t)
			used := s.scratch()
			before := s.written(used)
			used.Discard()
			spoil(s, s.spares()[0])
			again := s.scratch()
			if s.written(again) == before || len(s.spares()) > 0 {
				t.Errorf("the spare was used or kept: %v", s.spares())
			}
			s.is("the status", fixtures.Git(t, again.Path, "status", "--porcelain", "--ignored"), "")
		})
	}
}

func TestSparesAreFewAndNeverShared(t *testing.T) {
	s := newLargeSite(t)
	s.scratch().Discard()
	dirs, head := make([]*checkout.Dir, 6), s.git("rev-parse", "HEAD")
	errs := make([]error, len(dirs))
	var all sync.WaitGroup
	for i := range dirs {
		all.Go(func() { dirs[i], errs[i] = checkout.Scratch(t.Context(), s.board.Repo(), head) })
	}
	all.Wait()
	for i, d := range dirs {
		s.ok(d, errs[i])
		s.is("the status", fixtures.Git(t, d.Path, "status", "--porcelain", "--ignored"), "")
		d.Discard()
	}
	s.is("the number of spares", strconv.Itoa(len(s.spares())), "4")
}

func TestWorktreesGiveAndTakeSpares(t *testing.T) {
	s := newLargeSite(t)
	first := s.start(sowing("beans"), checkout.Run{})
	before := s.written(first.dir)
	first.leaves(`echo beans >many/1; echo beans >row`, "many/1=beans row=beans")
	s.ok(nil, first.dir.Leave(t.Context()))
	second := s.start(sowing("peas"), checkout.Run{})
	s.is("when the untouched file was written", s.written(second.dir), before)
	second.leaves(`echo peas >many/2`, "many/2=peas")
}

func TestFilesThatAKillLeftHalfMovedAreNoWork(t *testing.T) {
	s := newLargeSite(t)
	j := s.start(sowing("beans"), checkout.Run{})
	j.dir.Close()
	s.sh(j.dir.Path, `rm -r many; echo other >of-a-spare.cache`)
	file := filepath.Join(j.dir.Repo().GitDir, "acop-checkout.json")
	state, err := os.ReadFile(file)
	s.ok(state, err)
	tip := strconv.Quote(s.mainTip())
	killed := strings.Replace(string(state), "{", `{"partial":true,"filling":{"start":`+tip+`,"head":`+tip+`},`, 1)
	s.ok(nil, os.WriteFile(file, []byte(strings.Replace(killed, `"claim_id":"`, `"claim_id":"old`, 1)), 0o600))
	s.ok(checkout.Clone{Board: s.board, Repo: s.board.Repo()}.Checkout(t.Context(), "beans"))
	s.is("the status", fixtures.Git(t, j.dir.Path, "status", "--porcelain", "--ignored"), "")
}
