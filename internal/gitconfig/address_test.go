package gitconfig

import "testing"

func TestAddressesThatNeedNoTrialPush(t *testing.T) {
	const fetch = "https://ann:secret@GitHub.com/team/app"
	for push, same := range map[string]bool{
		"git@github.com:team/app.git":               true,
		"ssh://git@github.com:22/team/app/":         true,
		"ssh://git@ssh.github.com:443/team/app.git": true,
		"https://github.com/team/app":               true,
		"git@github.com:ann/app.git":                false,
		"git@github.com:team/app2":                  false,
		"git@work:team/app.git":                     false,
		"ssh://git@github.com:2222/team/app":        false,
		"https://example.com/team/app":              false,
		"/team/app":                                 false,
	} {
		if got := new(Config).SameAddress(fetch, push); got != same {
			t.Errorf("%s: same is %v", push, got)
		}
	}
	if new(Config).SameAddress("ann@host:app", "bob@host:app") {
		t.Error("two users' home directories count as one")
	}
}
