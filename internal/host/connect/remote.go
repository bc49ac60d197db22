package connect

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/host"
	"acop/internal/host/rest"
	"acop/internal/secret"
	"acop/lease"
)

// remote is where a repository's remote is on the web.
type remote struct {
	kind string
	// web has the path that git uses, and the user and the password if the remote's URL has them.
	web *url.URL
}

// publicHosts has the kinds of the well-known hosts, which speak only HTTPS.
var publicHosts = map[string]string{
	"github.com": kindGitHub, "gitlab.com": kindGitLab, "gitea.com": kindGitea, "codeberg.org": kindGitea,
}

// kindNames are the words for a kind, in acop.host and at the start of a host's name.
var kindNames = map[string]string{"github": kindGitHub, "gitlab": kindGitLab, "gitea": kindGitea, "forgejo": kindGitea}

func locate(ctx context.Context, repo *git.Repo) (remote, error) {
	config, name := repo.Configuration(), repo.Remote()
	urls := config.URLs("remote." + name + ".url")
	if len(urls) == 0 {
		return remote{}, lease.Errorf(lease.CodeUsage, "pull requests need a remote on a host, and there is no remote").
			Hint("git remote add origin URL")
	}
	address := config.Expand(urls[0])
	web := config.ParseAddress(address)
	switch web.Scheme {
	case "http", "https":
		if whole, err := url.Parse(address); err == nil {
			web.User = whole.User
		}
	case "ssh", "git+ssh", "ssh+git", "git":
		web = url.URL{Scheme: "https", Host: webName(ctx, web), Path: strings.TrimPrefix(web.Path, "/~/")}
	default:
		return remote{}, lease.Errorf(lease.CodeUsage,
			"pull requests need a remote on GitHub, GitLab or Gitea, and %s is %s", name, config.Address(name)).
			Hint("git remote set-url %s URL", name)
	}
	web.Path = "/" + strings.Trim(web.Path, "/")
	if public := publicName(web.Hostname()); public != "" {
		web.Scheme, web.Host = "https", public
	}
	kind, err := kindOf(repo.Config("acop.host"), web.Hostname())
	return remote{kind: kind, web: &web}, err
}

// publicName is the well-known host that goes by a name, or "".
func publicName(name string) string {
	for _, prefix := range []string{"", "www.", "ssh.", "altssh."} {
		if public, ok := strings.CutPrefix(name, prefix); ok && publicHosts[public] != "" {
			return public
		}
	}
	return ""
}

// webName is the host behind an SSH address, which may be an alias such as github-work. The port is SSH's own.
func webName(ctx context.Context, address url.URL) string {
	name := address.Hostname()
	if publicName(name) == "" {
		for line := range strings.Lines(ask(ctx, "ssh", "-G", "--", name)) {
			target, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(line)), "hostname ")
			// A full name that leads to some other machine is still the one on the site's certificate.
			if ok && (publicName(target) != "" || !strings.Contains(name, ".")) {
				name = target
			}
		}
	}
	if strings.Contains(name, ":") {
		return "[" + name + "]"
	}
	return name
}

func kindOf(configured, name string) (string, error) {
	const fix = "git config acop.host github|gitlab|gitea"
	first, _, _ := strings.Cut(name, ".")
	switch {
	case kindNames[strings.ToLower(configured)] != "":
		return kindNames[strings.ToLower(configured)], nil
	case configured != "":
		return "", lease.Errorf(lease.CodeUsage, "acop.host is %q, which is no kind of host", configured).Hint(fix)
	case publicHosts[name] != "":
		return publicHosts[name], nil
	case strings.HasSuffix(name, ".ghe.com"):
		return kindGitHub, nil
	case kindNames[first] != "":
		return kindNames[first], nil
	}
	return "", lease.Errorf(lease.CodeUsage, "the name %s does not tell what kind of host it is", name).Hint(fix)
}

// split tells the path that the whole site is under from the repository's.
func (r remote) split(ctx context.Context) (site, repository string, err error) {
	parts := strings.Split(strings.TrimSuffix(r.web.Path[1:], ".git"), "/")
	isOdd := func(part string) bool { return part == "" || part == "." || part == ".." }
	if len(parts) < 2 || slices.ContainsFunc(parts, isOdd) || (r.kind == kindGitHub && len(parts) > 2) {
		return "", "", lease.Errorf(lease.CodeUsage, "the remote's path, %s, is not that of a repository on %s",
			secret.Redact(r.web.Path), r.kind).Hint("correct it with git remote set-url, or git config acop.host")
	}
	depth := len(parts) - 2
	if r.kind == kindGitLab {
		if depth, err = r.gitLabDepth(ctx, parts); err != nil {
			return "", "", err
		}
	}
	return r.site(parts[:depth]), strings.Join(parts[depth:], "/"), nil
}

func (r remote) site(under []string) string {
	origin := url.URL{Scheme: r.web.Scheme, Host: r.web.Host}
	return strings.TrimSuffix(origin.JoinPath(under...).String(), "/")
}

// gitLabDepth counts the parts of a path that are the site's. They look just like groups, so it asks where the API is,
// without the token.
func (r remote) gitLabDepth(ctx context.Context, parts []string) (int, error) {
	if len(parts) == 2 || publicHosts[r.web.Host] != "" {
		return 0, nil
	}
	for depth := range len(parts) - 1 {
		api, err := rest.New(r.site(parts[:depth])+"/api/v4", "", "")
		if err != nil {
			return 0, err
		}
		err = api.Get(ctx, "/version", &struct{}{})
		if err == nil || rest.Refused(err, http.StatusUnauthorized) != nil {
			return depth, nil
		}
		if _, down := errors.AsType[*host.UnavailableError](err); down || ctx.Err() != nil {
			return 0, err
		}
	}
	return 0, nil
}
