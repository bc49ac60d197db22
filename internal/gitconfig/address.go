package gitconfig

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"acop/internal/secret"
	"acop/internal/text"
)

// URLs reads a list in which, as in git, an empty value starts afresh.
func (c Config) URLs(key string) (urls []string) {
	for _, value := range c.All(key) {
		if urls = append(urls, value); value == "" {
			urls = nil
		}
	}
	return urls
}

// Expand applies url.BASE.insteadOf, as git does before it fetches.
func (c Config) Expand(address string) string {
	address, _ = c.rewrite(address, ".insteadof")
	return address
}

// rewrite applies the longest matching url.BASE.insteadOf or pushInsteadOf.
func (c Config) rewrite(address, suffix string) (rewritten, base string) {
	rewritten, longest := address, -1
	for _, s := range c.Entries {
		rest, isURL := strings.CutPrefix(s.Key, "url.")
		name, isRule := strings.CutSuffix(rest, suffix)
		if tail, matches := strings.CutPrefix(address, s.Value); isURL && isRule && matches && len(s.Value) > longest {
			rewritten, base, longest = name+tail, name, len(s.Value)
		}
	}
	return rewritten, base
}

var scpSyntax = regexp.MustCompile(`^([^/:]{2,}):(.*)$`)

// ParseAddress drops what may be a secret. A directory comes back as its real path, with no scheme.
func (c Config) ParseAddress(address string) url.URL {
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
			return url.URL{
				Scheme: u.Scheme,
				User:   url.User(u.User.Username()),
				Host:   strings.ToLower(u.Host),
				Path:   u.Path,
			}
		case u.Scheme != "file":
			return url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: u.Path}
		}
		address = u.Path
	}
	if !filepath.IsAbs(address) {
		address = c.dir + string(filepath.Separator) + address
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

// SameAddress reports whether two URLs are one repository on their face. Otherwise they still may be.
func (c Config) SameAddress(one, other string) bool {
	if one == other {
		return true
	}
	a, b := c.ParseAddress(one), c.ParseAddress(other)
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
func (c Config) Address(remote string) string {
	urls := c.URLs("remote." + remote + ".url")
	if len(urls) == 0 {
		return c.commonDir
	}
	address := c.Expand(urls[0])
	switch u := c.ParseAddress(address); {
	case u.Scheme == "":
		return u.Path
	case strings.Contains(address, "://"):
		return secret.Redact(u.String())
	}
	return secret.Redact(address)
}

// RemoteAt returns the name of a remote that has the address, or "". The preferred one goes first.
func (c Config) RemoteAt(address, preferred string) string {
	remotes := c.Remotes()
	if slices.Contains(remotes, preferred) {
		remotes = slices.Insert(remotes, 0, preferred)
	}
	for _, remote := range remotes {
		if c.SameAddress(address, c.Address(remote)) {
			return remote
		}
	}
	return ""
}

// PushRoute is one place that git would push to, and the setting that says so.
type PushRoute struct {
	URL, Setting string
	// PushURL is the value of pushurl, before git rewrites it.
	PushURL string
}

// PushRoutes follows git: a pushurl is subject to insteadOf alone, and without one pushInsteadOf comes first.
// A remote's further URLs never count, since a board has one owner.
func (c Config) PushRoutes(key, fetchURL string) (routes []PushRoute) {
	for _, pushURL := range c.URLs(key) {
		routes = append(routes, PushRoute{c.Expand(pushURL), key, pushURL})
	}
	if len(routes) > 0 {
		return routes
	}
	if rewritten, base := c.rewrite(fetchURL, ".pushinsteadof"); rewritten != fetchURL || base != "" {
		return []PushRoute{{URL: rewritten, Setting: "url." + base + ".pushInsteadOf"}}
	}
	return []PushRoute{{URL: c.Expand(fetchURL)}}
}
