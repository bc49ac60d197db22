//go:build unix

package connect

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/git"
	"acop/internal/process/started"
	"acop/internal/secret"
	"acop/lease"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// tools stand in for the programs that are asked. Like the real gh, this one prefers the environment.
var tools = map[string]string{
	"gh":   `[ -n "$GH_TOKEN" ] && echo "$GH_TOKEN" || { [ "$3" = --hostname=github.stored.test ] && echo from-gh; }`,
	"glab": `[ "$4" = --host=gitlab.stored.test ] && echo from-glab`,
	"ssh":  `[ "$3" = work ] && echo hostname github.com || echo "hostname $3"`,
	"ask":  `echo from-a-prompt`,
}

func TestTheHostAndItsToken(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for name, script := range tools {
		write(name, "#!/bin/sh\n"+script+"\n")
	}
	if err := os.Mkdir(filepath.Join(dir, "tea"), 0o755); err != nil {
		t.Fatal(err)
	}
	write("tea/config.yml", "logins:\n- url: https://gitea.stored.test\n  token: from-tea\n")
	kept := started.Anonymous(os.Environ())
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.Contains(kept, entry) || strings.HasSuffix(name, "_SERVER_URL") || strings.HasSuffix(name, "_HOST") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("GIT_ASKPASS", filepath.Join(dir, "ask"))
	under := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/lab/api/v4/version" && r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer under.Close()

	const own, public = "ACOP_HOST_TOKEN=own-1234", "GH_TOKEN=public-1 GITHUB_TOKEN=public-2"
	for _, c := range []struct{ url, kind, env, want string }{
		{"https://github.com/a/b.git", "", own + " " + public, "github https://github.com a/b own-1234"},
		{"git@github.com:a/b.git", "", public, "github https://github.com a/b public-1"},
		{"ssh://git@ssh.github.com:443/a/b", "", public, "github https://github.com a/b public-1"},
		{"http://github.com/a/b/", "", public, "github https://github.com a/b public-1"},
		{"work:a/b", "", public, "github https://github.com a/b public-1"},
		{"https://github.com.example.test/a/b", "", public, "set ACOP_HOST_TOKEN"},
		{"https://github.corp.test/a/b", "", "GH_ENTERPRISE_TOKEN=corp-123", "github https://github.corp.test a/b corp-123"},
		{"https://github.corp.test/a/b", "", "GH_ENTERPRISE_TOKEN=corp-123 GH_HOST=other.test", "set ACOP_HOST_TOKEN"},
		{"https://github.com/a/b", "", "GITHUB_TOKEN=corp-123 GITHUB_SERVER_URL=https://corp.test", "set ACOP_HOST_TOKEN"},
		{"https://github.stored.test/a/b", "", public, "github https://github.stored.test a/b from-gh"},
		{"git@gitlab.com:a/b/c.git", "", "GITLAB_TOKEN=lab-1234", "gitlab https://gitlab.com a/b/c lab-1234"},
		{"git@gitlab.corp.test:a/b", "", "GITLAB_TOKEN=lab-1234 GITLAB_HOST=gitlab.com", "glab auth login"},
		{"https://gitlab.stored.test/a/b", "", "", "gitlab https://gitlab.stored.test a/b from-glab"},
		{under.URL + "/lab/a/b/c.git", "gitlab", own, "gitlab " + under.URL + "/lab a/b/c own-1234"},
		{"ssh://git@codeberg.org:22/a/b", "", "GITEA_TOKEN=tea-1234", "gitea https://codeberg.org a/b tea-1234"},
		{"https://gitea.stored.test/a/b", "", "", "gitea https://gitea.stored.test a/b from-tea"},
		{"http://u:in%2Furl@code.test:81/git/a/b", "gitea", public, "gitea http://code.test:81/git a/b in/url"},
		{"https://helped.test/a/b", "forgejo", "", "gitea https://helped.test a/b from-helper"},
		{"https://code.test/a/b", "", own, "git config acop.host"},
		{"https://code.test/a/b", "svn", own, `acop.host is "svn"`},
		{"https://github.com/a", "", own, "is not that of a repository"},
		{dir, "gitea", own, "git remote set-url origin"},
	} {
		t.Run(c.want, func(t *testing.T) {
			for entry := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			clone := fixtures.Repo(t)
			fixtures.Git(t, clone, "remote", "add", "origin", c.url)
			fixtures.Git(t, clone, "config", "acop.host", c.kind)
			fixtures.Git(t, clone, "config", "credential.https://helped.test.helper",
				"!echo username=u; echo password=from-helper; :")
			repo, err := git.Discover(t.Context(), clone)
			if err != nil {
				t.Fatal(err)
			}
			kind, address, err := resolve(t.Context(), repo)
			got := strings.Join([]string{kind, address.Site, address.Repository, address.Token}, " ")
			if err != nil {
				got = err.Error() + "; " + lease.AsError(err).Details.Hint
			} else if secret.Redact(address.Token) == address.Token {
				t.Error("the token is not masked")
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%s gives %s", c.url, got)
			}
		})
	}
}
