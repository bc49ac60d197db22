package connect

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"acop/internal/git"
	"acop/internal/process/started"
	"acop/lease"
)

// findToken returns a user only with a password of git's, which may be no token.
func findToken(ctx context.Context, repo *git.Repo, at remote) (user, token string, err error) {
	if token = cmp.Or(variable("ACOP_HOST_TOKEN"), at.tokenInEnvironment()); token != "" {
		return "", token, nil
	}
	if token = at.tokenOfTool(ctx); token != "" {
		return "", token, nil
	}
	if password, _ := at.web.User.Password(); password != "" {
		return at.web.User.Username(), password, nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestAsk)
	defer cancel()
	user, token, err = repo.StoredCredential(ctx, at.web)
	if token != "" {
		return user, token, nil
	}
	missing := lease.Errorf(lease.CodeUnauthenticated, "there is no token for %s", at.web.Host)
	if err != nil {
		missing.Message += ", and git's credential helper did not answer: " + err.Error()
	}
	return "", "", missing.Hint("set ACOP_HOST_TOKEN, or run %s", at.loginCommand())
}

func (r remote) loginCommand() string {
	switch r.kind {
	case kindGitHub:
		return "gh auth login --hostname " + r.web.Host
	case kindGitLab:
		return "glab auth login --hostname " + r.web.Host
	}
	return "tea login add"
}

// variable returns the first of some variables that is set.
func variable(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// tokenInEnvironment passes over a variable that is meant for another host.
func (r remote) tokenInEnvironment() string {
	meantFor := func(site string, names ...string) string {
		if site != "" && !r.isAt(site) {
			return ""
		}
		return variable(names...)
	}
	switch r.kind {
	case kindGitLab:
		site := variable("GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL")
		return meantFor(site, "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN")
	case kindGitea:
		return meantFor(variable("GITEA_SERVER_URL"), "GITEA_TOKEN", "GITEA_SERVER_TOKEN", "FORGEJO_TOKEN")
	}
	// In a workflow, GITHUB_TOKEN is of the server that runs it.
	workflow := meantFor(cmp.Or(variable("GITHUB_SERVER_URL"), "github.com"), "GITHUB_TOKEN")
	if r.web.Host == "github.com" {
		return cmp.Or(variable("GH_TOKEN"), workflow)
	}
	return cmp.Or(meantFor(variable("GH_HOST"), "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"), workflow)
}

// isAt reports whether a URL, or a bare host, is the remote's host and port.
func (r remote) isAt(site string) bool {
	if !strings.Contains(site, "://") {
		site = r.web.Scheme + "://" + site
	}
	other, err := url.Parse(site)
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return err == nil && strings.EqualFold(other.Hostname(), r.web.Hostname()) && port(other) == port(r.web)
}

// tokenOfTool is what the host's own command has stored for this host.
func (r remote) tokenOfTool(ctx context.Context) string {
	var token string
	switch r.kind {
	case kindGitHub:
		token = ask(ctx, "gh", "auth", "token", "--hostname="+r.web.Host)
	case kindGitLab:
		token = ask(ctx, "glab", "config", "get", "token", "--host="+r.web.Host)
	default:
		token = r.tokenOfTea()
	}
	// Anything else is a notice.
	if len(strings.Fields(token)) != 1 {
		return ""
	}
	return token
}

const longestAsk = 20 * time.Second

// ask returns what a program prints, or "" if it is missing or fails. The program gets no host's token from the
// environment, which it would give back for any host.
func ask(ctx context.Context, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, longestAsk)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = append(started.Anonymous(os.Environ()), "OAUTH_TOKEN="), time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// tokenOfTea reads tea's file, since tea has no command that prints a token. A file that cannot be read has none.
func (r remote) tokenOfTea() string {
	dir := variable("XDG_CONFIG_HOME")
	if dir == "" {
		dir, _ = os.UserConfigDir()
	}
	if !filepath.IsAbs(dir) {
		return ""
	}
	content, err := os.ReadFile(filepath.Join(dir, "tea", "config.yml"))
	var config struct {
		Logins []struct {
			URL, Token string
			Default    bool
		}
	}
	if err != nil || yaml.Unmarshal(content, &config) != nil {
		return ""
	}
	token := ""
	for _, login := range config.Logins {
		if r.isAt(login.URL) && (token == "" || login.Default) {
			token = login.Token
		}
	}
	return token
}
