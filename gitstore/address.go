package gitstore

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"acop/internal/secret"
	"acop/internal/text"
)

func newRemoteOwner(s *Store) (owner, error) {
	o := remoteOwner{Store: s, url: s.repo.CommonDir}
	settings := []setting{
		{"push.negotiate", "false"}, {"push.pushOption", ""}, {"pack.useBitmaps", "false"},
		{"fetch.writeCommitGraph", "false"}, {"color.ui", "never"},
	}
	theirs, ours := "remote."+s.options.Remote+".", "remote."+boardRemote+"."
	if s.options.Remote != "" {
		urls := s.repo.urls(theirs + "url")
		if len(urls) == 0 {
			return nil, failure(NoRepository, "this repository has no remote named %s", s.options.Remote)
		}
		o.url = urls[0]
		for _, key := range []string{"receivepack", "uploadpack", "proxy", "proxyauthmethod", "vcs"} {
			if values := s.repo.configAll(theirs + key); len(values) > 0 {
				settings = append(settings, setting{ours + key, values[0]})
			}
		}
	}
	o.git = s.home.git.withConfig(append(settings, setting{ours + "url", o.url})...)
	routes, from := s.repo.pushRoutes(theirs+"pushurl", o.url), s.repo.expand(o.url)
	for _, route := range routes {
		if s.repo.sameAddress(from, route.url) {
			return o.through(route), nil
		}
	}
	return splitOwner{o, routes}, nil
}

func (o remoteOwner) address() string {
	if o.options.Remote == "" {
		return ""
	}
	return secret.Redact(o.url)
}

// urls reads a list in which, as in git, an empty value starts afresh.
func (r *Repo) urls(key string) (urls []string) {
	for _, value := range r.configAll(key) {
		if urls = append(urls, value); value == "" {
			urls = nil
		}
	}
	return urls
}

func (r *Repo) expand(address string) string {
	address, _ = r.rewrite(address, ".insteadof")
	return address
}

// rewrite applies the longest matching url.BASE.insteadOf or pushInsteadOf.
func (r *Repo) rewrite(address, suffix string) (rewritten, base string) {
	rewritten, longest := address, -1
	for _, s := range r.config {
		rest, isURL := strings.CutPrefix(s.key, "url.")
		name, isRule := strings.CutSuffix(rest, suffix)
		if tail, matches := strings.CutPrefix(address, s.value); isURL && isRule && matches && len(s.value) > longest {
			rewritten, base, longest = name+tail, name, len(s.value)
		}
	}
	return rewritten, base
}

var scpSyntax = regexp.MustCompile(`^([^/:]{2,}):(.*)$`)

// parseAddress drops what may be a secret. A directory comes back as its real path, with no scheme.
func (r *Repo) parseAddress(address string) url.URL {
	if scp := scpSyntax.FindStringSubmatch(address); scp != nil && !strings.Contains(address, "://") {
		address = "ssh://" + scp[1] + "/" + scp[2]
		if !strings.HasPrefix(scp[2], "/") {
			address = "ssh://" + scp[1] + "/~/" + scp[2]
		}
	}
	if strings.Contains(address, "://") {
		u, err := url.Parse(address)
		switch {
		case err != nil || u.Opaque != "":
			return url.URL{Scheme: "unknown", Host: text.Digest(address, 16)}
		case u.Scheme == "ssh" && u.User != nil:
			return url.URL{Scheme: u.Scheme, User: url.User(u.User.Username()), Host: strings.ToLower(u.Host), Path: u.Path}
		case u.Scheme != "file":
			return url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: u.Path}
		}
		address = u.Path
	}
	if !filepath.IsAbs(address) {
		address = r.git.dir + string(filepath.Separator) + address
	}
	for _, suffix := range []string{"/.git", "", ".git"} {
		if dir, err := filepath.EvalSymlinks(address + suffix); err == nil {
			return url.URL{Path: dir}
		}
	}
	return url.URL{Path: address}
}

// sshHosts are the other names under which hosts document their SSH service.
var sshHosts = map[string]string{"ssh.github.com:443": "github.com", "altssh.gitlab.com:443": "gitlab.com"}

// sameAddress reports whether two URLs are one repository on their face. Otherwise they still may be.
func (r *Repo) sameAddress(one, other string) bool {
	if one == other {
		return true
	}
	a, b := r.parseAddress(one), r.parseAddress(other)
	name := func(u url.URL) string {
		host := strings.TrimSuffix(u.Host, map[string]string{"ssh": ":22", "https": ":443", "http": ":80"}[u.Scheme])
		if known := sshHosts[u.Host]; known != "" {
			host = known
		}
		return host + "/" + strings.TrimSuffix(strings.Trim(strings.TrimPrefix(u.Path, "/~/"), "/"), ".git")
	}
	// Over SSH alone, the user and the suffix may choose another directory.
	return a.String() == b.String() || (a.Scheme != b.Scheme && a.Host != "" && name(a) == name(b))
}

// Address is where a remote is fetched from, in a form that others may see: it holds no credentials.
func (r *Repo) Address(remote string) string {
	urls := r.urls("remote." + remote + ".url")
	if len(urls) == 0 {
		return r.CommonDir
	}
	address := r.expand(urls[0])
	switch u := r.parseAddress(address); {
	case u.Scheme == "":
		return u.Path
	case strings.Contains(address, "://"):
		return secret.Redact(u.String())
	}
	return secret.Redact(address)
}

// RemoteAt returns the name of a remote that has the address, or "". The preferred one goes first.
func (r *Repo) RemoteAt(address, preferred string) string {
	remotes := r.Remotes()
	if slices.Contains(remotes, preferred) {
		remotes = slices.Insert(remotes, 0, preferred)
	}
	for _, remote := range remotes {
		if r.sameAddress(address, r.Address(remote)) {
			return remote
		}
	}
	return ""
}
