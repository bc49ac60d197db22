package git

import (
	"context"
	"net/url"
	"strings"
)

// StoredCredential asks git's credential helpers for an HTTP address, and never the user. The password is "" if they
// have none.
func (r *Repo) StoredCredential(ctx context.Context, address *url.URL) (user, password string, err error) {
	// An empty GIT_ASKPASS also overrides core.askPass and SSH_ASKPASS.
	quiet := r.git.WithEnv("GIT_ASKPASS=").WithConfig(Setting{"credential.interactive", "false"})
	answer, err := quiet.Pipe(ctx, strings.NewReader("url="+address.String()+"\n\n"), "credential", "fill")
	if err != nil {
		// git fails alike for a helper that has nothing and for one that is broken.
		return "", "", ctx.Err()
	}
	for line := range strings.Lines(string(answer)) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); key {
		case "username":
			user = value
		case "password":
			password = value
		}
	}
	return user, password, nil
}
