package isolate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/agent/isolate"
	"acop/internal/git"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// files maps a path to its content, to "-> TARGET" for a link, or to "" for no file.
type files map[string]string

func (f files) write(t *testing.T, dir string) {
	t.Helper()
	for name, content := range f {
		file := filepath.Join(dir, name)
		must(t, os.RemoveAll(file))
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(t, os.Symlink(target, file))
		} else if content != "" {
			must(t, os.WriteFile(file, []byte(content), 0o644))
		}
	}
}

func (f files) commit(t *testing.T, dir string) string {
	t.Helper()
	f.write(t, dir)
	fixtures.Git(t, dir, "add", "--all")
	fixtures.Git(t, dir, "commit", "--quiet", "--allow-empty", "--message", "Write")
	return fixtures.Git(t, dir, "rev-parse", "HEAD")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheReviewerLoadsOnlyWhatTheBaseHas(t *testing.T) {
	for name, c := range map[string]struct{ base, change, setUp, want files }{
		"added, edited and deleted": {
			base: files{"AGENTS.md": "old", "a/GEMINI.md": "old", "code": "old"},
			change: files{
				"AGENTS.md": "new", "a/GEMINI.md": "", "code": "new", "a/b/.cursor/rules/x.mdc": "new",
				"a/Claude.md": "new", ".env.example": "new",
			},
			want: files{
				"AGENTS.md": "old", "a/GEMINI.md": "old", "code": "new", "a/b/.cursor/rules/x.mdc": "",
				"a/Claude.md": "", ".env.example": "new",
			},
		},
		"written by set-up": {
			base:  files{".gitignore": ".env\nlib\n", "CLAUDE.md": "old"},
			setUp: files{".env": "new", "CLAUDE.md": "new", "lib/AGENTS.md": "new", "lib/code": "new"},
			want:  files{".env": "", "CLAUDE.md": "old", "lib/AGENTS.md": "", "lib/code": "new"},
		},
		"the change's links": {
			base:   files{".codex/config.toml": "old", "CLAUDE.md": "@docs/rules", "docs/rules": "old"},
			change: files{".codex": "-> x", ".gemini": "-> x", "docs": "-> x", "x/config.toml": "new", "x/rules": "new"},
			want:   files{".codex/config.toml": "old", ".gemini/rules": "", "docs/rules": "old", "x/rules": "new"},
		},
		"the base's links": {
			base: files{
				"AGENTS.md": "-> via/rules", "via": "-> docs", "docs/rules": "old", ".claude": "-> shared",
				"shared/one": "old", "shared/up": "-> ..", "GEMINI.md": "-> GEMINI.md",
			},
			change: files{"docs/rules": "new", "docs/other": "new", "shared/one": "new", "shared/two": "new"},
			want:   files{"AGENTS.md": "old", "docs/other": "new", ".claude/one": "old", ".claude/two": ""},
		},
		"imports": {
			base:   files{"CLAUDE.md": "See @docs/a.md, @later.md and @src.", "docs/a.md": "@b.md", "docs/b.md": "@a.md"},
			change: files{"docs/b.md": "@code", "later.md": "new", "src/code": "new", "code": "new"},
			want:   files{"docs/b.md": "@a.md", "later.md": "", "src/code": "new", "code": "new"},
		},
		"named in settings": {
			base: files{
				"opencode.jsonc":        `{"instructions": ["rules/*.md"], /* c */ "prompt": "{file:./p.txt}"}`,
				".codex/config.toml":    `project_doc_fallback_filenames = ["TEAM.md"]`,
				".gemini/settings.json": `{"hooks": [{"command": "sh \"$DIR\"/hook.sh"}], "allow": ["code"]}`,
				"hook.sh":               "old",
			},
			change: files{"rules/x.md": "new", "p.txt": "new", "a/TEAM.md": "new", "hook.sh": "new", "code": "new"},
			want:   files{"rules/x.md": "", "p.txt": "", "a/TEAM.md": "", "hook.sh": "old", "code": "new"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := fixtures.Repo(t)
			base := c.base.commit(t, dir)
			c.change.commit(t, dir)
			c.setUp.write(t, dir)
			repo, err := git.Discover(t.Context(), dir)
			must(t, err)
			must(t, isolate.Reviewer(t.Context(), repo, base))

			for file, want := range c.want {
				got, err := os.ReadFile(filepath.Join(dir, file))
				if string(got) != want || os.IsNotExist(err) != (want == "") {
					t.Errorf("%s holds %q (%v), want %q", file, got, err, want)
				}
			}
			if got := fixtures.Git(t, dir, "status", "--porcelain", "--untracked-files=no"); got != "" {
				t.Errorf("git sees edits:\n%s", got)
			}
		})
	}
}
