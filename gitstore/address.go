package gitstore

import (
	"slices"
	"strings"

	"acop/internal/secret"
)

func newRemoteOwner(s *Store) (owner, error) {
	o := remoteOwner{Store: s, url: s.repo.CommonDir}
	settings := []setting{
		{"push.negotiate", "false"}, {"push.pushOption", ""}, {"pack.useBitmaps", "false"},
		{"fetch.writeCommitGraph", "false"}, {"color.ui", "never"},
	}
	if s.options.Remote != "" {
		theirs, ours := "remote."+s.options.Remote+".", "remote."+boardRemote+"."
		urls := s.repo.configAll(theirs + "url")
		if len(urls) == 0 {
			return nil, failure(NoRepository, "this repository has no remote named %s", s.options.Remote)
		}
		o.url = urls[0]
		if pushURL := samePlace(o.url, s.repo.configAll(theirs+"pushurl")); pushURL != "" {
			settings = append(settings, setting{ours + "pushurl", pushURL})
		}
		for _, key := range []string{"receivepack", "uploadpack", "proxy", "proxyauthmethod", "vcs"} {
			if values := s.repo.configAll(theirs + key); len(values) > 0 {
				settings = append(settings, setting{ours + key, values[0]})
			}
		}
	}
	o.git = s.home.git.withConfig(append(settings, setting{"remote." + boardRemote + ".url", o.url})...)
	return o, nil
}

// samePlace picks the one push URL that is another way to the fetch URL's
// repository. Pushing to a fork or a mirror would make a second owner.
func samePlace(url string, pushURLs []string) string {
	if slices.Contains(pushURLs, url) {
		return url
	}
	name := func(url string) []string {
		parts := strings.FieldsFunc(strings.ToLower(url), func(r rune) bool { return r == '/' || r == ':' })
		if len(parts) > 0 {
			parts[len(parts)-1] = strings.TrimSuffix(parts[len(parts)-1], ".git")
		}
		return parts[max(0, len(parts)-2):]
	}
	if len(pushURLs) == 1 && slices.Equal(name(url), name(pushURLs[0])) {
		return pushURLs[0]
	}
	return ""
}

func (o remoteOwner) address() string {
	if o.options.Remote == "" {
		return ""
	}
	return secret.Redact(o.url)
}
