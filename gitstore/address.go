package gitstore

import (
	"context"
	"net/url"
	"os"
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

// pushRoute is one place that git would push to, and the setting that says so.
type pushRoute struct {
	url, setting string
	// pushURL is the value of pushurl, before git rewrites it.
	pushURL string
}

// pushRoutes follows git: a pushurl is subject to insteadOf alone, and without one pushInsteadOf comes first.
// A remote's further URLs never count, since a board has one owner.
func (r *Repo) pushRoutes(key, fetchURL string) (routes []pushRoute) {
	for _, pushURL := range r.urls(key) {
		routes = append(routes, pushRoute{r.expand(pushURL), key, pushURL})
	}
	if len(routes) > 0 {
		return routes
	}
	if rewritten, base := r.rewrite(fetchURL, ".pushinsteadof"); rewritten != fetchURL || base != "" {
		return []pushRoute{{url: rewritten, setting: "url." + base + ".pushInsteadOf"}}
	}
	return []pushRoute{{url: r.expand(fetchURL)}}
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

func (o remoteOwner) through(route pushRoute) remoteOwner {
	if route.pushURL != "" {
		o.git = o.git.withConfig(setting{"remote." + boardRemote + ".pushurl", route.pushURL})
	}
	return o
}

// splitOwner is a remote whose push URLs do not show that they lead where its fetch URL does.
type splitOwner struct {
	remoteOwner
	routes []pushRoute
}

func (o splitOwner) push(ctx context.Context, expected, tip Hash) pushResult {
	proven, err := o.prove(ctx)
	if err != nil {
		return pushResult{err: err}
	}
	return proven.push(ctx, expected, tip)
}

// prove finds a route whose pushes show up at the fetch URL. It asks the remote once for each pair of URLs.
func (o splitOwner) prove(ctx context.Context) (remoteOwner, error) {
	from := o.repo.parseAddress(o.repo.expand(o.url))
	proof := func(route pushRoute) string {
		to := o.repo.parseAddress(route.url)
		return filepath.Join(o.dir, "same-"+text.Digest(from.String()+" "+to.String(), 16))
	}
	for _, route := range o.routes {
		if _, err := os.Stat(proof(route)); err == nil {
			return o.through(route), nil
		}
	}
	var refusal *Error
	for _, route := range o.routes {
		var arrived bool
		var err error
		// Two real paths are two repositories.
		if from.Scheme != "" || o.repo.parseAddress(route.url).Scheme != "" {
			arrived, err = o.through(route).probe(ctx, o.remoteOwner)
		}
		if arrived {
			_ = os.WriteFile(proof(route), nil, 0o666) // Without it, the next push asks again.
			return o.through(route), nil
		}
		if refusal == nil || err != nil {
			refusal = o.misrouted(route, err)
		}
	}
	return o.remoteOwner, refusal
}

func (o splitOwner) misrouted(route pushRoute, cause error) *Error {
	setting, from := secret.Redact(route.setting), o.repo.Address(o.options.Remote)
	refusal := failure(Refused, "git config %s sends pushes to %s, which is not the repository that the board is fetched from, %s",
		setting, secret.Redact(route.url), from)
	if cause != nil {
		refusal = asFailure(cause)
		refusal.Message = "cannot establish that git config " + setting + " sends pushes to " + from + ": " + refusal.Message
		if refusal.Kind != Refused {
			return refusal
		}
	}
	refusal.Fix = "remove " + setting + ", or give the board a remote that pushes where it fetches: git remote add board " +
		text.ShellWord(from) + " && git config remote.board.pushurl " + text.ShellWord(from) + " && git config acop.remote board"
	return refusal
}
