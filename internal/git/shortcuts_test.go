package git_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRefsAgreeWithGitAsTheyArePackedAndMoved(t *testing.T) {
	p := newProject(t)
	p.git("tag", "--annotate", "--message", "One", "v1")
	p.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
	must(t, os.WriteFile(filepath.Join(p.CommonDir, "refs/heads/other.lock"), []byte(p.root), 0o600))
	names := []string{"refs/heads/work/a", "refs/heads/work/ab", "refs/heads/worker", "refs/acop/start/a"}
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 16 {
		switch name := names[random.IntN(len(names))]; step % 4 {
		case 2:
			p.git("pack-refs", "--all")
		case 3:
			p.git("update-ref", "-d", name)
		default:
			p.git("update-ref", name, []string{p.root, p.left, p.right}[random.IntN(3)])
		}
		for _, patterns := range [][]string{
			{"refs/heads/work", "refs/acop/start/"}, {"refs/heads/work/a", "refs/remotes/origin/HEAD"},
			{"refs/tags/", "refs/remotes/", "refs/heads/"},
		} {
			want := map[string]string{}
			listed := p.git(append([]string{"for-each-ref", "--format=%(refname) %(objectname)"}, patterns...)...)
			for line := range strings.Lines(listed) {
				name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
				want[name] = id
			}
			got, err := p.Refs(t.Context(), patterns...)
			if err != nil || !maps.Equal(got, want) {
				t.Fatalf("step %d, %v: got %v (%v), want %v", step, patterns, got, err, want)
			}
		}
	}
}

func TestAnswersAboutANameFollowIt(t *testing.T) {
	p := newProject(t)
	for _, content := range []string{"one\n", "two\n"} {
		p.commit("Change", "dir/file", content)
		got, _, err := p.ReadFile(t.Context(), "HEAD", "dir/file")
		if err != nil || string(got) != content {
			t.Errorf("got %q (%v), want %q", got, err, content)
		}
	}
}

type failingWriter struct{ error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.error }

func TestAPatchThatCannotBeWrittenIsAnError(t *testing.T) {
	p := newProject(t)
	var whole bytes.Buffer
	must(t, p.WritePatch(t.Context(), &whole, p.root, p.left))
	if !strings.HasSuffix(whole.String(), "-root\n+left\n") {
		t.Errorf("got %q", &whole)
	}
	full := fmt.Errorf("no space left: %w", os.ErrInvalid)
	if err := p.WritePatch(t.Context(), failingWriter{full}, p.root, p.left); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}
